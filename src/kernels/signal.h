/* Kernels for signals, and for distances to prototypes. */
#ifndef SAEP_KERNELS_SIGNAL_H
#define SAEP_KERNELS_SIGNAL_H

#include "kernels/isa.h"

enum { DILATED_TAPS = 9 };

/* The taps of a depthwise convolution that fall inside the input, for one output point. */
struct taps {
    size_t channels, rows, columns;
    size_t input_row, input_column, weight_row; /* steps; a weight's column is `channels` */
};

struct signal_kernels {
    /* out[t] = the sum of weights[j] * padded[t + j * dilation] */
    void (*dilate)(const float *padded, size_t dilation, const float weights[DILATED_TAPS],
                   float *out, size_t count);
    /* The sum of gain * value + offset, each clamped to -1 to 1. */
    float (*clamped_sum)(const float *values, size_t count, float gain, float offset);
    /* out[unit] = the sum of |in[i] - prototypes[i][unit]| */
    void (*distances)(const float *in, size_t inputs, const float *prototypes, size_t units,
                      float *out);
    void (*depthwise)(const struct taps *taps, const float *in, const float *weights,
                      const float *biases, bool relu, float *out);
    /* Adds to both gradients; the input's may be NULL. */
    void (*depthwise_gradient)(const struct taps *taps, const float *in, const float *weights,
                               const float *gradient, float *in_gradient, float *weight_gradient);
};

ISA_DECLARE(signal_kernels);

#endif
