/* Convolving each channel by itself. */
#ifndef SAEP_KERNELS_DEPTHWISE_H
#define SAEP_KERNELS_DEPTHWISE_H

#include "kernels/elementwise.h"

/* The taps that fall inside the input, for an output point. */
struct taps {
    size_t channels, rows, columns;
    size_t input_row, input_column, weight_row, weight_column; /* steps */
};

/* Output points that have the same taps. `in` and `weights` are those of the first tap. */
struct depthwise_run {
    size_t points;
    const float *in;
    size_t in_step;
    float *out;
    size_t out_step;
    const float *weights, *biases;
    bool relu;
    enum activation hard; /* as in product.h */
};

struct depthwise_kernels {
    void (*convolve)(const struct taps *taps, const struct depthwise_run *run);
    /* Of one point. Adds to both gradients; the input's may be NULL. */
    void (*gradient)(const struct taps *taps, const float *in, const float *weights,
                     const float *gradient, float *in_gradient, float *weight_gradient);
};

ISA_DECLARE(depthwise_kernels);

#endif
