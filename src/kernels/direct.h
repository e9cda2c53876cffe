/* A 3 x 3 convolution of few channels: too little work for the transforms of winograd.h. */
#ifndef SAEP_KERNELS_DIRECT_H
#define SAEP_KERNELS_DIRECT_H

#include "kernels/isa.h"

enum { DIRECT_CHANNELS = 4 }; /* at most */

/* On input[pictures][height][width][channels], with weights[3][3][channels][units]. */
struct direct {
    size_t pictures, height, width, channels, units;
    const float *input;
    float *scratch; /* direct_scratch floats */
    float *output;
    bool relu;
    bool pooled;    /* the output is max-pooled, as by spatial.h */
    float *winners; /* if pooled; optional for `convolve` */
};

enum { DIRECT_LINES = 17 };

/* The parts of the scratch, for vectors of up to 16 lanes. A line has a border of zeros, and is
 * widened to whole tiles. */
static inline size_t direct_filters(size_t channels, size_t units) {
    return (units + 15) / 16 * 16 * channels * 12;
}

static inline size_t direct_slopes(size_t width) {
    return (width + 3) / 4 * 4 * 4 * 16;
}

static inline size_t direct_line(size_t width, size_t channels) {
    return ((width + 3) / 4 * 4 + 2) * channels;
}

static inline size_t direct_scratch(size_t width, size_t channels, size_t units) {
    return direct_filters(channels, units) + direct_slopes(width) +
           DIRECT_LINES * direct_line(width, channels);
}

struct direct_kernels {
    void (*convolve)(const struct direct *direct, const float *weights, const float *biases);
    /* Adds to both gradients. That of the output goes through the ReLU and the pool here. */
    void (*gradient)(const struct direct *direct, const float *output_gradient,
                     float *weight_gradient, float *bias_gradient);
};

ISA_DECLARE(direct_kernels);

#endif
