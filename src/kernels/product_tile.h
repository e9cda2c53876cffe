/* For `.simd.c` files: the innermost loops of a product. */
#ifndef SAEP_KERNELS_PRODUCT_TILE_H
#define SAEP_KERNELS_PRODUCT_TILE_H

#include "kernels/activations.h"
#include "kernels/product.h"

/* A tile of c stays in registers for the whole depth: up to 8 rows by 3 vectors. A lone row
 * gets a wider one, to read b in order and keep enough sums going. */
enum { MOST_ROWS = 8, MOST_VECTORS = 3, LONE_VECTORS = 64 / LANES > 8 ? 8 : 64 / LANES };

struct tile {
    int rows, vectors;
    bool ragged; /* the last vector has only `lanes` columns */
    int lanes;
    size_t a_row;
    /* If it prefetches: from where, and how many bytes further with each step. */
    const char *ahead;
    size_t ahead_step;
    bool prefetches;
};

INLINE vec tile_load(struct tile tile, const float *from, int vector) {
    from += (size_t)vector * LANES;
    return tile.ragged && vector == tile.vectors - 1 ? vec_load_part(from, tile.lanes)
                                                     : vec_load(from);
}

INLINE void tile_store(struct tile tile, float *to, int vector, vec value) {
    to += (size_t)vector * LANES;
    if (tile.ragged && vector == tile.vectors - 1)
        vec_store_part(to, value, tile.lanes);
    else
        vec_store(to, value);
}

INLINE void tile_step(struct tile tile, const float *a, const float *b,
                      vec sums[MOST_ROWS][LONE_VECTORS]) {
    vec weights[LONE_VECTORS];
    UNROLL
    for (int v = 0; v < tile.vectors; v++)
        weights[v] = tile_load(tile, b, v);
    UNROLL
    for (int r = 0; r < tile.rows; r++) {
        const vec factor = vec_all(a[r * tile.a_row]);
        UNROLL
        for (int v = 0; v < tile.vectors; v++)
            sums[r][v] = vec_fma(factor, weights[v], sums[r][v]);
    }
}

INLINE void tile_activate(struct tile tile, enum activation activation,
                          vec sums[MOST_ROWS][LONE_VECTORS]) {
    UNROLL
    for (int r = 0; r < tile.rows; r++) {
        UNROLL
        for (int v = 0; v < tile.vectors; v++)
            sums[r][v] = vec_activated(activation, sums[r][v]);
    }
}

INLINE void multiply_tile(const struct product *p, struct tile tile, size_t row, size_t column) {
    const size_t a_row = tile.a_row, a_step = p->a_step, b_row = p->b_row, c_row = p->c_row;
    const float *a = p->a + row * a_row, *b = p->b + column;
    float *c = p->c + row * c_row + column;
    const float *start = p->accumulate ? c : p->bias ? p->bias + column : NULL;
    const size_t start_row = p->accumulate ? c_row : 0;
    vec sums[MOST_ROWS][LONE_VECTORS];
    UNROLL
    for (int r = 0; r < tile.rows; r++) {
        UNROLL
        for (int v = 0; v < tile.vectors; v++)
            sums[r][v] = vec_all(0);
    }
    if (start) {
        UNROLL
        for (int r = 0; r < tile.rows; r++, start += start_row) {
            OPAQUE(start);
            UNROLL
            for (int v = 0; v < tile.vectors; v++)
                sums[r][v] = tile_load(tile, start, v);
        }
    }
    _Pragma("GCC unroll 2") for (size_t left = p->depth; left > 0;
                                 left--, a += a_step, b += b_row) {
        if (tile.prefetches) {
            __builtin_prefetch(tile.ahead, 0, 2);
            tile.ahead += tile.ahead_step;
        }
        tile_step(tile, a, b, sums);
    }
    if (p->relu) {
        tile_activate(tile, ACTIVATION_RELU, sums);
    } else if (p->hard == ACTIVATION_RELU6) {
        tile_activate(tile, ACTIVATION_RELU6, sums);
    } else if (p->hard) {
        tile_activate(tile, ACTIVATION_HARD_SWISH, sums);
    }
    UNROLL
    for (int r = 0; r < tile.rows; r++, c += c_row) {
        OPAQUE(c);
        UNROLL
        for (int v = 0; v < tile.vectors; v++)
            tile_store(tile, c, v, sums[r][v]);
    }
}

#endif
