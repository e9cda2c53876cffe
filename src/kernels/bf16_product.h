/* The products of bf16.h, over vectors of 16 lanes and the instructions that bf16.simd.c defines.
 * The tests define those in plain C. A float here may stand for a pair of bfloat16, which are two
 * neighbours in depth. */
#ifndef SAEP_KERNELS_BF16_PRODUCT_H
#define SAEP_KERNELS_BF16_PRODUCT_H

#include "kernels/bf16.h"

/* A square of c is two tiles by two. A part of the depth, and a band of a, are packed at a time. */
enum { TILE = 16, SIDE = 2 * TILE, MOST_PAIRS = 64, BAND = 4 * SIDE };

/* to = from + a[rows][pairs] * b[pairs][SIDE]. All three sizes are multiples of TILE. */
struct square {
    size_t rows, columns, pairs;
    const float *a, *b, *from;
    size_t from_row;
    float *to;
    size_t to_row;
};

INLINE size_t whole_tiles(size_t count) {
    return (count + TILE - 1) / TILE * TILE;
}

/* From a line of `count` values, after which come zeros. */
INLINE vec load_padded(const float *values, size_t start, size_t at, size_t count) {
    return at < count ? vec_load_left(values + start + at, count - at) : vec_all(0);
}

/* to[pairs][SIDE] from from[depth][columns] */
static void pack_across(const float *from, size_t from_row, size_t depth, size_t columns,
                        size_t pairs, float *to) {
    static const uint16_t IN_TURN[] = {0,  16, 1,  17, 2,  18, 3,  19, 4,  20, 5,
                                       21, 6,  22, 7,  23, 8,  24, 9,  25, 10, 26,
                                       11, 27, 12, 28, 13, 29, 14, 30, 15, 31};
    for (size_t k = 0; k < 2 * pairs; k += 2) {
        UNROLL
        for (size_t at = 0; at < SIDE; at += TILE, to += TILE) {
            const vec even = load_padded(from, k * from_row, at, k < depth ? columns : 0);
            const vec odd = load_padded(from, (k + 1) * from_row, at, k + 1 < depth ? columns : 0);
            vec_store(to, permute_halves(IN_TURN, round_to_halves(even, odd)));
        }
    }
}

/* to[whole tiles of rows][pairs] from from[rows][depth] */
static void pack_along(const float *from, size_t from_row, size_t rows, size_t depth, size_t pairs,
                       float *to) {
    for (size_t row = 0; row < whole_tiles(rows); row++) {
        const size_t start = row * from_row, count = row < rows ? depth : 0;
        for (size_t k = 0; k < 2 * pairs; k += SIDE, to += TILE)
            vec_store(to, round_to_halves(load_padded(from, start, k, count),
                                          load_padded(from, start, k + TILE, count)));
    }
}

static void pack_a(const struct product *p, size_t pairs, float *to, float *scratch) {
    if (p->a_step == 1) {
        pack_along(p->a, p->a_row, p->rows, p->depth, pairs, to);
        return;
    }
    for (size_t row = 0; row < p->rows; row += SIDE) {
        pack_across(p->a + row, p->a_step, p->depth, MIN(SIDE, p->rows - row), pairs, scratch);
        ISA_NAME(product_kernels).transpose(scratch, pairs, SIDE, to + row * pairs);
    }
}

INLINE void dot_rows(const struct square *s, size_t row, size_t vectors) {
    vec sums[TILE / 2][2];
    UNROLL
    for (size_t i = 0; i < TILE / 2 * vectors; i++)
        sums[i / vectors][i % vectors] =
            vec_load(s->from + (row + i / vectors) * s->from_row + i % vectors * TILE);
    for (size_t k = 0; k < s->pairs; k++) {
        UNROLL
        for (size_t i = 0; i < TILE / 2 * vectors; i++)
            sums[i / vectors][i % vectors] = dot_pairs(
                sums[i / vectors][i % vectors], vec_all(s->a[(row + i / vectors) * s->pairs + k]),
                vec_load(s->b + k * SIDE + i % vectors * TILE));
    }
    UNROLL
    for (size_t i = 0; i < TILE / 2 * vectors; i++)
        vec_store(s->to + (row + i / vectors) * s->to_row + i % vectors * TILE,
                  sums[i / vectors][i % vectors]);
}

static void square_by_dots(const struct square *given) {
    const struct square s = *given;
    for (size_t row = 0; row < s.rows; row += TILE / 2)
        if (s.columns > TILE)
            dot_rows(&s, row, 2);
        else
            dot_rows(&s, row, 1);
}

/* Tiles 0 to 3 hold the sums, 4 and 5 those of a, and 6 and 7 those of b. */
#define EACH_SUM(MOVE, values, stride)                                                             \
    do {                                                                                           \
        MOVE(0, values, (stride) * sizeof(float));                                                 \
        if (wide)                                                                                  \
            MOVE(1, (values) + TILE, (stride) * sizeof(float));                                    \
        if (tall)                                                                                  \
            MOVE(2, (values) + TILE * (stride), (stride) * sizeof(float));                         \
        if (tall && wide)                                                                          \
            MOVE(3, (values) + TILE * (stride) + TILE, (stride) * sizeof(float));                  \
    } while (0)

static void square_by_tiles(const struct square *s) {
    const bool tall = s->rows > TILE, wide = s->columns > TILE;
    EACH_SUM(TILE_LOAD, s->from, s->from_row);
    for (size_t k = 0; k < s->pairs; k += TILE) {
        TILE_LOAD(4, s->a + k, s->pairs * sizeof(float));
        TILE_LOAD(6, s->b + k * SIDE, SIDE * sizeof(float));
        TILE_MULTIPLY(0, 4, 6);
        if (wide) {
            TILE_LOAD(7, s->b + k * SIDE + TILE, SIDE * sizeof(float));
            TILE_MULTIPLY(1, 4, 7);
        }
        if (tall) {
            TILE_LOAD(5, s->a + TILE * s->pairs + k, s->pairs * sizeof(float));
            TILE_MULTIPLY(2, 5, 6);
        }
        if (tall && wide)
            TILE_MULTIPLY(3, 5, 7);
    }
    EACH_SUM(TILE_STORE, s->to, s->to_row);
}

typedef void square_kernel(const struct square *square);

/* One of any size. If it is ragged or rectified, it goes through a whole one. */
static void multiply_square(square_kernel *kernel, struct square s, bool relu) {
    if (!relu && s.rows % TILE == 0 && s.columns % TILE == 0) {
        kernel(&s);
        return;
    }
    _Alignas(64) float whole[SIDE * SIDE];
    for (size_t row = 0; row < whole_tiles(s.rows); row++)
        for (size_t at = 0; at < SIDE; at += TILE)
            vec_store(whole + row * SIDE + at,
                      load_padded(s.from, row * s.from_row, at, row < s.rows ? s.columns : 0));
    kernel(&(struct square){whole_tiles(s.rows), whole_tiles(s.columns), s.pairs, s.a, s.b, whole,
                            SIDE, whole, SIDE});
    for (size_t row = 0; row < s.rows; row++)
        for (size_t at = 0; at < s.columns; at += TILE) {
            const vec sum = vec_load(whole + row * SIDE + at);
            vec_store_left(s.to + row * s.to_row + at, relu ? vec_max(vec_all(0), sum) : sum,
                           s.columns - at);
        }
}

static void multiply_band(square_kernel *kernel, const struct product *p) {
    static const float ZEROS[SIDE];
    _Alignas(64) float a[BAND * MOST_PAIRS], b[MOST_PAIRS * SIDE];
    const size_t pairs = whole_tiles((p->depth + 1) / 2);
    pack_a(p, pairs, a, b);
    for (size_t column = 0; column < p->columns; column += SIDE) {
        const size_t columns = MIN(SIDE, p->columns - column);
        pack_across(p->b + column, p->b_row, p->depth, columns, pairs, b);
        for (size_t row = 0; row < p->rows; row += SIDE) {
            float *c = p->c + row * p->c_row + column;
            const float *from = p->accumulate ? c : p->bias ? p->bias + column : ZEROS;
            multiply_square(kernel,
                            (struct square){MIN(SIDE, p->rows - row), columns, pairs,
                                            a + row * pairs, b, from, p->accumulate ? p->c_row : 0,
                                            c, p->c_row},
                            p->relu);
        }
    }
}

static void multiply_in_parts(square_kernel *kernel, const struct product *p) {
    struct product part = *p;
    for (size_t row = 0; row < p->rows; row += BAND)
        for (size_t k = 0; k < p->depth; k += part.depth) {
            part.rows = MIN(BAND, p->rows - row);
            part.depth = MIN((size_t)2 * MOST_PAIRS, p->depth - k);
            part.a = p->a + row * p->a_row + k * p->a_step;
            part.b = p->b + k * p->b_row;
            part.c = p->c + row * p->c_row;
            part.accumulate = p->accumulate || k > 0;
            part.relu = p->relu && k + part.depth == p->depth;
            multiply_band(kernel, &part);
        }
}

static void multiply_by_dots(const struct product *p) {
    multiply_in_parts(square_by_dots, p);
}

/* The caller's own code may use the tiles between calls, so no setting of theirs is relied on. */
static void multiply_by_tiles(const struct product *p) {
    static const _Alignas(64) struct {
        uint8_t palette, first_row, reserved[14];
        uint16_t row_bytes[16];
        uint8_t rows[16];
    } LARGEST = {1, .row_bytes = {64, 64, 64, 64, 64, 64, 64, 64},
                 .rows = {TILE, TILE, TILE, TILE, TILE, TILE, TILE, TILE}};
    TILES_CONFIGURE(&LARGEST);
    multiply_in_parts(square_by_tiles, p);
    TILES_RELEASE();
}

#endif
