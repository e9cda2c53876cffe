/* From a table's row to its features' positions, quickly. */
#ifndef SAEP_PREDICT_ENCODER_H
#define SAEP_PREDICT_ENCODER_H

#include "kernels/row.h"
#include "predict/predictor.h"

struct encoder {
    const struct model *model;
    const struct row_kernels *kernels;
    size_t number_count, category_count; /* in a raw row */
    struct encoder_feature *features;
    struct row_knots *numbers; /* of the features that have knots */
    size_t numeric_count;
};

/* `encoder` needs encoder_free either way. */
saep_status encoder_create(const struct model *model, const struct row_kernels *kernels,
                           struct encoder *encoder, saep_error *error);
void encoder_free(struct encoder *encoder);

/* Infinities are missing, as they are to the readers.  */
void encoder_raw(const struct encoder *encoder, const struct raw_rows *rows, size_t row,
                 float *positions);

/* The same for a row of a data set's columns. */
void encoder_columns(const struct encoder *encoder, const struct dataset *dataset, size_t row,
                     float *positions);

#endif
