/* Kernels for signals, and for distances to prototypes. */
#ifndef SAEP_KERNELS_SIGNAL_H
#define SAEP_KERNELS_SIGNAL_H

#include "kernels/isa.h"

enum { DILATED_TAPS = 9 };

struct signal_kernels {
    /* out[t] = the sum of weights[j] * padded[t + j * dilation] */
    void (*dilate)(const float *padded, size_t dilation, const float weights[DILATED_TAPS],
                   float *out, size_t count);
    /* The sum of gain * value + offset, each clamped to -1 to 1. */
    float (*clamped_sum)(const float *values, size_t count, float gain, float offset);
    /* out[unit] = the sum of |in[i] - prototypes[i][unit]| */
    void (*distances)(const float *in, size_t inputs, const float *prototypes, size_t units,
                      float *out);
};

ISA_DECLARE(signal_kernels);

#endif
