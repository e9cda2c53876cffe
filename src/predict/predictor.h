/* Predicting with a model. A row's result has the same bits however it is asked for. */
#ifndef SAEP_PREDICT_PREDICTOR_H
#define SAEP_PREDICT_PREDICTOR_H

#include "base/run.h"
#include "data/dataset.h"
#include "model/model.h"

/* It borrows the model, and may be used from many threads at once. Results are probabilities
 * [rows][classes], or values [rows] less the target's origin. */
struct predictor;

saep_status predictor_create(const struct model *model, struct predictor **predictor,
                             saep_error *error);
void predictor_free(struct predictor *predictor);

/* Every row of a data set in the model's schema. Advances the run by one unit a row. */
saep_status predictor_dataset(const struct predictor *predictor, struct run *run,
                              const struct dataset *dataset, float *results, saep_error *error);

/* outputs[member][rows][outputs]: each member's logits or values, before the weights and before the
 * model's scale and shift. */
saep_status predictor_members(const struct predictor *predictor, struct run *run,
                              const struct dataset *dataset, float *outputs, saep_error *error);

/* Rows as the C export takes them. `numbers` has the inputs that are numbers or dates and
 * `categories` the others, each in the schema's order; NaN or NULL is missing. */
struct raw_rows {
    size_t count;
    const float *numbers;          /* [count][number inputs] */
    const char *const *categories; /* [count][category inputs] */
    const uint8_t *pixels;         /* [count][height][width][channels] */
    const double *doubles;         /* optional: in place of `numbers` */
    const float *samples;          /* [count][length][channels] */
};

/* Without a run it works on the calling thread, and allocates at most on a thread's first call. */
saep_status predictor_raw(const struct predictor *predictor, struct run *run,
                          const struct raw_rows *rows, float *results, saep_error *error);

/* A table's row as its features' positions, and the results for positions[rows][features]. Both
 * work on the calling thread. */
void predictor_encode(const struct predictor *predictor, const struct dataset *dataset, size_t row,
                      float *positions);
saep_status predictor_positions(const struct predictor *predictor, const float *positions,
                                size_t rows, float *results, saep_error *error);

#endif
