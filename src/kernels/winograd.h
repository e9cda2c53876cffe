/* Winograd's F(4x4, 3x3): a convolution as 36 matrix products, with a quarter of the work. */
#ifndef SAEP_KERNELS_WINOGRAD_H
#define SAEP_KERNELS_WINOGRAD_H

#include "kernels/isa.h"

/* out = A' [(G w G') . (B' in B)] A for each tile of 4 x 4 outputs (Lavin and Gray 2016).
 * Gradients run through the adjoints of the same three transforms. */
enum { WINOGRAD_TILE = 4, WINOGRAD_PLANES = 36, WINOGRAD_TAPS = 9 };

/* At the point (1, 1), which adds to all of a tile's outputs alike. So it takes the biases, and the
 * output's adjoint leaves the sum of the gradients there. */
enum { WINOGRAD_SUM_PLANE = 7 };

/* An odd number of cache lines apart, planes do not evict each other. */
static inline size_t plane_stride(size_t floats) {
    return ((floats + 15) & ~(size_t)15) | 16;
}

/* The tiles along one side. The last may be short. Point 0 serves only a tile's first output and
 * point 5 only its last, so three outputs need points 0 to 4, and two, as the middle ones, 1 to 4.
 */
struct tiling {
    size_t tiles;
    int last; /* outputs: 2 to 4 */
};

/* A pool leaves out an odd row or column. */
static inline struct tiling tiling_of(size_t length, bool pooled) {
    length -= pooled ? length % 2 : 0;
    return (struct tiling){(length + 3) / WINOGRAD_TILE, MAX(2, (int)((length + 3) % 4) + 1)};
}

static inline size_t tiling_points(struct tiling tiling) {
    return 6 * tiling.tiles + (size_t)tiling.last - WINOGRAD_TILE;
}

/* A plane holds its tiles in this order, so that those which need it are consecutive. */
enum tile_shape { TILE_NARROW, TILE_WHOLE, TILE_LOW, TILE_SMALL, TILE_SHAPES };

/* Some consecutive tiles of pictures[][height][width][channels], numbered in reading order, and
 * their transforms planes[36][tile][channels], which have the strides given. `tile_stride` is a
 * multiple of 16. */
struct tiles {
    size_t height, width, channels;
    size_t tile_stride, plane_stride;
    bool pooled;    /* the outputs are max-pooled, as by spatial.h */
    float *winners; /* of that pool; optional for `output` */
    /* Only so many channels from `first_channel` on, which the planes then begin with; 0: all. */
    size_t first_channel, band;
    /* From tiles_advance. */
    struct tiling down, across;
    size_t first, count, starts[TILE_SHAPES];
};

static inline size_t picture_tiles(const struct tiles *tiles) {
    return tiling_of(tiles->height, tiles->pooled).tiles *
           tiling_of(tiles->width, tiles->pooled).tiles;
}

/* Moves on to the next tiles of so many pictures, `most` at a time; false after the last. */
bool tiles_advance(struct tiles *tiles, size_t pictures, size_t most);

/* The tiles that need a plane. The rest of it is neither written nor read. */
struct plane_part {
    size_t first, count;
};

static inline struct plane_part plane_part(const struct tiles *tiles, size_t plane) {
    const size_t row = plane / 6, column = plane % 6;
    const bool not_low = row == 5 || (row == 0 && tiles->down.last == 2);
    const bool not_narrow = column == 5 || (column == 0 && tiles->across.last == 2);
    const size_t first = not_narrow ? tiles->starts[TILE_WHOLE] : 0;
    const size_t end = not_low      ? tiles->starts[TILE_LOW]
                       : not_narrow ? tiles->starts[TILE_SMALL]
                                    : tiles->count;
    return (struct plane_part){first, end - first};
}

static inline size_t plane_start(const struct tiles *tiles, size_t plane, struct plane_part part) {
    return plane * tiles->plane_stride + part.first * tiles->tile_stride;
}

struct winograd_kernels {
    /* planes[36][count] from taps[9][count], and back for gradients. */
    void (*weights)(const float *taps, size_t count, float *planes, size_t plane_stride);
    void (*weights_adjoint)(const float *planes, size_t plane_stride, size_t count, float *taps);
    void (*input)(const struct tiles *tiles, const float *pictures, float *planes);
    /* Adds to `pictures`, since tiles overlap. */
    void (*input_adjoint)(const struct tiles *tiles, const float *planes, float *pictures);
    void (*output)(const struct tiles *tiles, const float *planes, bool relu, float *pictures);
    void (*output_adjoint)(const struct tiles *tiles, const float *pictures, float *planes);
};

ISA_DECLARE(winograd_kernels);

#endif
