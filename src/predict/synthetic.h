/* Models with random weights, and rows for them: for timing this machine, and for tests. */
#ifndef SAEP_PREDICT_SYNTHETIC_H
#define SAEP_PREDICT_SYNTHETIC_H

#include "predict/predictor.h"

struct synthetic_plan {
    const char *layers; /* of one network, as in the file's header: "e4 d64r d2" */
    int networks;       /* each is a member */
    enum precision precision;
    int numbers, categories; /* a table's inputs; */
    struct shape image;      /* or else */
};

/* The last layer's size is the number of classes; 1 means regression. */
saep_status synthetic_model(const struct synthetic_plan *plan, struct model **model,
                            saep_error *error);

/* From any header's metadata. */
saep_status synthetic_from_header(const char *header, uint64_t seed, struct model **model,
                                  saep_error *error);

/* Rows for any model: numbers within its knots, its own levels, pixels that are not 0.
 * They need synthetic_rows_free either way. */
saep_status synthetic_rows(const struct model *model, size_t count, struct raw_rows *rows,
                           saep_error *error);
void synthetic_rows_free(struct raw_rows *rows);

/* Microseconds for one row at a time: the best of the passes that fit in `seconds`. */
saep_status time_single_rows(const struct model *model, const struct raw_rows *rows, double seconds,
                             double *microseconds, saep_error *error);

#endif
