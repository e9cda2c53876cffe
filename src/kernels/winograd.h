/* Winograd's F(4x4, 3x3): a convolution as 36 matrix products, with a quarter of the work. */
#ifndef SAEP_KERNELS_WINOGRAD_H
#define SAEP_KERNELS_WINOGRAD_H

#include "kernels/isa.h"

/* out = A' [(G w G') . (B' in B)] A for each tile of 4 x 4 outputs (Lavin and Gray 2016).
 * Gradients run through the adjoints of the same three transforms. */
enum { WINOGRAD_TILE = 4, WINOGRAD_PLANES = 36, WINOGRAD_TAPS = 9 };

/* At the point (1, 1), where the output's adjoint leaves the sum of a tile's gradients. */
enum { WINOGRAD_SUM_PLANE = 7 };

static inline size_t winograd_tiles(size_t height, size_t width) {
    return ((height + 3) / WINOGRAD_TILE) * ((width + 3) / WINOGRAD_TILE);
}

/* An odd number of cache lines apart, planes do not evict each other. */
static inline size_t plane_stride(size_t floats) {
    return ((floats + 15) & ~(size_t)15) | 16;
}

/* Some consecutive tiles of pictures[][height][width][channels], numbered in reading order, and
 * their transforms planes[36][tile][channels], which have the strides given. `tile_stride` is a
 * multiple of 16. */
struct tiles {
    size_t height, width, channels;
    size_t first, count;
    size_t tile_stride, plane_stride;
    /* For `output` and its adjoint: the pictures are max-pooled, as by spatial.h. */
    bool pooled;
    float *winners; /* optional for `output` */
    /* Only so many channels from `first_channel` on, which the planes then begin with; 0: all. */
    size_t first_channel, band;
};

struct winograd_kernels {
    /* planes[36][count] from taps[9][count], and back for gradients. */
    void (*weights)(const float *taps, size_t count, float *planes, size_t plane_stride);
    void (*weights_adjoint)(const float *planes, size_t plane_stride, size_t count, float *taps);
    void (*input)(const struct tiles *tiles, const float *pictures, float *planes);
    /* Adds to `pictures`, since tiles overlap. */
    void (*input_adjoint)(const struct tiles *tiles, const float *planes, float *pictures);
    void (*output)(const struct tiles *tiles, const float *planes, const float *biases, bool relu,
                   float *pictures);
    void (*output_adjoint)(const struct tiles *tiles, const float *pictures, float *planes);
};

ISA_DECLARE(winograd_kernels);

#endif
