/* What least squares needs, on the product kernels. */
#ifndef SAEP_TRAIN_ALGEBRA_H
#define SAEP_TRAIN_ALGEBRA_H

#include "base/run.h"

struct matrix {
    float *values;
    size_t rows, columns;
};

/* c[rows][columns] = a b, and c[a's columns][columns] = a' b. */
void matrix_multiply(struct matrix a, const float *b, size_t columns, float *c);
void matrix_multiply_transposed(struct matrix a, const float *b, size_t columns, float *c);
/* gram = a a' if `of_rows`, and else a' a. */
saep_status matrix_gram(struct run *run, struct matrix a, bool of_rows, float *gram,
                        saep_error *error);
/* Fills in the lower triangle v[size][size] for which v' v is the inverse of gram + shift I. */
saep_status inverse_factor(struct run *run, const float *gram, size_t size, float shift, float *v,
                           saep_error *error);

#endif
