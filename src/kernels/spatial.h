/* Pooling and batch norm, on pictures with channels last. */
#ifndef SAEP_KERNELS_SPATIAL_H
#define SAEP_KERNELS_SPATIAL_H

#include "kernels/isa.h"

/* Of the input; the output has half its height and width, rounded down. */
struct pooling {
    size_t pictures, height, width, channels;
};

/* What one window of any other pool covers. */
struct patch {
    const float *values;
    size_t rows, columns, channels, line; /* the last from one row to the next */
};

/* y = (x - mean) * scale * gain + shift per channel, on [rows][channels]. */
struct norm {
    size_t rows, channels;
    float *means, *scales; /* measured by `normalise`; scale = 1 / deviation */
    const float *shifts;
    bool relu;
    const float *gains;   /* NULL: all 1 */
    float *gain_gradient; /* with gains: backwards, it is added to */
};

#define NORM_EPSILON 1e-5F

struct spatial_kernels {
    /* `winners`, if given, gets each output's place among its inputs: 0 to 3, in reading order. */
    void (*max_pool)(const struct pooling *pooling, const float *input, float *output,
                     float *winners);
    void (*max_pool_gradient)(const struct pooling *pooling, const float *output_gradient,
                              const float *winners, float *input_gradient);
    void (*largest)(const struct patch *patch, float *output);
    /* Adds each channel's gradient at the first place that has its output. */
    void (*largest_gradient)(const struct patch *patch, const float *output,
                             const float *output_gradient, float *input_gradient);
    void (*normalise)(const struct norm *norm, const float *input, float *output);
    /* Adds to `shift_gradient`, and sets `input_gradient`. */
    void (*normalise_gradient)(const struct norm *norm, const float *input,
                               const float *output_gradient, float *shift_gradient,
                               float *input_gradient);
};

ISA_DECLARE(spatial_kernels);

#endif
