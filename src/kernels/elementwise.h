/* Kernels that treat each value, or each column, by itself. */
#ifndef SAEP_KERNELS_ELEMENTWISE_H
#define SAEP_KERNELS_ELEMENTWISE_H

#include "kernels/isa.h"

/* SiLU is x * sigmoid(x). The hard sigmoid is x / 6 + 1 / 2 within 0 and 1, and the hard swish is x
 * times that. */
enum activation {
    ACTIVATION_NONE,
    ACTIVATION_RELU,
    ACTIVATION_SIGMOID,
    ACTIVATION_SILU,
    ACTIVATION_RELU6,
    ACTIVATION_HARD_SIGMOID,
    ACTIVATION_HARD_SWISH,
    ACTIVATION_COUNT
};

/* An activation, and then dropout: that share of the values is zeroed, and the others are scaled up
 * to make up for it. `slopes`, if given, gets each value's derivative. */
struct nonlinearity {
    enum activation activation;
    float dropout;
    uint32_t key;
    float *slopes;
};

struct elementwise_kernels {
    void (*activate)(const struct nonlinearity *how, float *values, size_t count);
    void (*from_pixels)(const uint8_t *pixels, float *values, size_t count); /* / 255 */
    void (*exponentiate)(float *values, size_t count);
    /* sums = a + factor * b; any two may be the same array */
    void (*add)(const float *a, float factor, const float *b, float *sums, size_t count);
    void (*scale)(const float *values, float factor, float *products, size_t count);
    void (*multiply)(const float *a, const float *b, float *products, size_t count);
    float (*dot)(const float *a, const float *b, size_t count);
    /* ReLU's gradient: values become 0 where `gates` are not positive */
    void (*gate)(const float *gates, float *values, size_t count);
    /* sums[column] += the sum of values[rows][columns] */
    void (*sum_columns)(const float *values, size_t rows, size_t columns, float *sums);
    void (*add_rectified)(const float *a, const float *b, float *sums, size_t count);
    /* Between parts of wider matrices. */
    void (*copy_rows)(const float *from, size_t from_row, size_t rows, size_t columns, float *to,
                      size_t to_row);
};

ISA_DECLARE(elementwise_kernels);

#endif
