/* Matrix products. */
#ifndef SAEP_KERNELS_PRODUCT_H
#define SAEP_KERNELS_PRODUCT_H

#include "kernels/elementwise.h"

/* c[rows][columns] = start + a[rows][depth] * b[depth][columns], summed in order of depth.
 * a(row, k) is a[row * a_row + k * a_step], so a transposed matrix needs no copy. */
struct product {
    size_t rows, columns, depth;
    const float *a;
    size_t a_row, a_step;
    const float *b;
    size_t b_row;
    float *c;
    size_t c_row;
    bool accumulate;      /* start is c */
    const float *bias;    /* else start is bias[column], or 0 without one */
    bool relu;            /* applied to the result */
    enum activation hard; /* or else ReLU6 or hard swish, but not by `multiply_narrow` */
};

struct product_kernels {
    void (*multiply)(const struct product *product);
    /* For up to 15 columns of great depth, with b transposed: b(k, column) is b[column * b_row +
     * k]. `a_step` is 1, and nothing accumulates. Every sixteenth product shares a running sum. */
    void (*multiply_narrow)(const struct product *product);
    /* to[columns][rows] from from[rows][columns] */
    void (*transpose)(const float *from, size_t rows, size_t columns, float *to);
    /* The same from part of a wider matrix. */
    void (*transpose_part)(const float *from, size_t from_row, size_t rows, size_t columns,
                           float *to);
};

ISA_DECLARE(product_kernels);

#endif
