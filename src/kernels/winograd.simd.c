#include "kernels/winograd.h"
#include "kernels/pooling.h"

/* Each transform is a small matrix applied to the columns of a block, then to its rows. */
enum transform { WEIGHTS, WEIGHTS_ADJOINT, INPUT, INPUT_ADJOINT, OUTPUT, OUTPUT_ADJOINT };

INLINE int size_before(enum transform transform) {
    return transform == WEIGHTS ? 3 : transform == OUTPUT_ADJOINT ? 4 : 6;
}

INLINE int size_after(enum transform transform) {
    return transform == WEIGHTS_ADJOINT ? 3 : transform == OUTPUT ? 4 : 6;
}

/* k * a + b */
INLINE vec mix(float k, vec a, vec b) {
    return vec_fma(vec_all(k), a, b);
}

/* The interpolation points are 0, 1, -1, 2, -2 and infinity. */
INLINE void transform_line(enum transform transform, const vec *x, vec *y) {
    if (transform == WEIGHTS) {
        const vec ends = (x[0] + x[2]) * (-1.0F / 6), far = mix(4, x[2], x[0]) * (1.0F / 24);
        y[0] = x[0] * 0.25F;
        y[1] = mix(-1.0F / 6, x[1], ends);
        y[2] = mix(1.0F / 6, x[1], ends);
        y[3] = mix(1.0F / 12, x[1], far);
        y[4] = mix(-1.0F / 12, x[1], far);
        y[5] = x[2];
    } else if (transform == WEIGHTS_ADJOINT) {
        const vec near = (x[1] + x[2]) * (-1.0F / 6), far = x[3] + x[4];
        y[0] = mix(0.25F, x[0], mix(1.0F / 24, far, near));
        y[1] = mix(1.0F / 12, x[3] - x[4], (x[2] - x[1]) * (1.0F / 6));
        y[2] = mix(1.0F / 6, far, near) + x[5];
    } else if (transform == INPUT) {
        const vec even = mix(-4, x[2], x[4]), odd = mix(-4, x[1], x[3]);
        const vec far_even = x[4] - x[2], far_odd = x[3] - x[1];
        y[0] = mix(4, x[0], mix(-5, x[2], x[4]));
        y[1] = even + odd;
        y[2] = even - odd;
        y[3] = mix(2, far_odd, far_even);
        y[4] = mix(-2, far_odd, far_even);
        y[5] = mix(4, x[1], mix(-5, x[3], x[5]));
    } else if (transform == INPUT_ADJOINT) {
        const vec sum = x[1] + x[2], gap = x[1] - x[2], far_sum = x[3] + x[4],
                  far_gap = x[3] - x[4];
        y[0] = x[0] * 4;
        y[1] = mix(4, x[5] - gap, far_gap * -2);
        y[2] = mix(-5, x[0], mix(-4, sum, -far_sum));
        y[3] = mix(-5, x[5], mix(2, far_gap, gap));
        y[4] = x[0] + sum + far_sum;
        y[5] = x[5];
    } else if (transform == OUTPUT) {
        const vec sum = x[1] + x[2], gap = x[1] - x[2], far_sum = x[3] + x[4],
                  far_gap = x[3] - x[4];
        y[0] = x[0] + sum + far_sum;
        y[1] = mix(2, far_gap, gap);
        y[2] = mix(4, far_sum, sum);
        y[3] = mix(8, far_gap, gap) + x[5];
    } else {
        const vec even = x[0] + x[2], odd = x[1] + x[3];
        const vec far_even = mix(4, x[2], x[0]), far_odd = mix(4, x[3], x[1]);
        y[0] = x[0];
        y[1] = even + odd;
        y[2] = even - odd;
        y[3] = mix(2, far_odd, far_even);
        y[4] = mix(-2, far_odd, far_even);
        y[5] = x[3];
    }
}

/* Where a block's vectors are. Those outside `rows` and `columns` (bit sets) are padding. */
struct block {
    float *base;
    ptrdiff_t offset, row_stride, column_stride;
    unsigned rows, columns;
    int lanes;
    bool pooled;    /* it holds 2 x 2 maxima in place of 4 x 4 outputs, */
    float *winners; /* and this has their places, at the same offsets */
};

enum { ALL = 0x3f };

INLINE bool block_has(const struct block *block, int row, int column) {
    return (block->rows >> row & 1) && (block->columns >> column & 1);
}

INLINE void load_row(const struct block *from, int row, int count, vec *line) {
    ptrdiff_t at = from->offset;
    UNROLL
    for (int column = 0; column < count; column++, at += from->column_stride) {
        OPAQUE(at);
        line[column] =
            block_has(from, row, column) ? vec_load_left(from->base + at, from->lanes) : vec_all(0);
    }
}

/* A row of the outputs' gradient, from that of their pool. */
INLINE void load_unpooled_row(struct block from, int row, vec *line) {
    vec gradients[2], winners[2];
    from.offset += row / 2 * from.row_stride;
    load_row(&from, row / 2, 2, gradients);
    from.base = from.winners;
    load_row(&from, row / 2, 2, winners);
    UNROLL
    for (int column = 0; column < 4; column++)
        line[column] =
            pool_share(gradients[column / 2], winners[column / 2], row % 2 * 2 + column % 2);
}

INLINE void store_column(enum transform transform, const struct block *to, int column,
                         const vec *values, vec bias, vec bound) {
    ptrdiff_t at = to->offset;
    UNROLL
    for (int row = 0; row < size_after(transform); row++, at += to->row_stride) {
        OPAQUE(at);
        if (!block_has(to, row, column))
            continue;
        vec value = values[row];
        if (transform == INPUT_ADJOINT)
            value += vec_load_left(to->base + at, to->lanes);
        if (transform == OUTPUT)
            value = vec_max(bound, value + bias);
        vec_store_left(to->base + at, value, to->lanes);
    }
}

INLINE void store_pooled_column(const struct block *to, int column, const vec *left,
                                const vec *right, vec bias, vec bound) {
    UNROLL
    for (int row = 0; row < 4; row += 2) {
        if (!block_has(to, row / 2, column))
            continue;
        const ptrdiff_t at = to->offset + row / 2 * to->row_stride + column * to->column_stride;
        const struct pooled top = pool_of(left[row], right[row], left[row + 1], right[row + 1]);
        vec_store_left(to->base + at, vec_max(bound, top.best + bias), to->lanes);
        if (to->winners)
            vec_store_left(to->winners + at, top.winner, to->lanes);
    }
}

INLINE void transform_block(enum transform transform, struct block from, struct block to, vec bias,
                            vec bound) {
    const int before = size_before(transform), after = size_after(transform);
    vec half[6][6], line[6], results[2][6];
    UNROLL
    for (int row = 0; row < before; row++) {
        if (from.pooled) {
            load_unpooled_row(from, row, line);
        } else {
            load_row(&from, row, before, line);
            from.offset += from.row_stride;
        }
        transform_line(transform, line, half[row]);
    }
    UNROLL
    for (int column = 0; column < after; column++) {
        UNROLL
        for (int row = 0; row < before; row++)
            line[row] = half[row][column];
        transform_line(transform, line, results[column % 2]);
        if (!to.pooled) {
            store_column(transform, &to, column, results[column % 2], bias, bound);
            to.offset += to.column_stride;
        } else if (column % 2) {
            store_pooled_column(&to, column / 2, results[0], results[1], bias, bound);
        }
    }
}

INLINE struct block packed_block(const float *base, size_t offset, size_t stride, int side,
                                 int lanes) {
    const ptrdiff_t step = (ptrdiff_t)stride;
    return (struct block){(float *)base, (ptrdiff_t)offset, side * step, step, ALL,
                          ALL,           .lanes = lanes};
}

static void weights(const float *taps, size_t count, float *planes, size_t plane_stride) {
    EACH_VECTOR(i, left, count,
                transform_block(WEIGHTS, packed_block(taps, i, count, 3, (int)left),
                                packed_block(planes, i, plane_stride, 6, (int)left), vec_all(0),
                                vec_all(0)));
}

static void weights_adjoint(const float *planes, size_t plane_stride, size_t count, float *taps) {
    EACH_VECTOR(
        i, left, count,
        transform_block(WEIGHTS_ADJOINT, packed_block(planes, i, plane_stride, 6, (int)left),
                        packed_block(taps, i, count, 3, (int)left), vec_all(0), vec_all(0)));
}

/* The bits of the places from `start` on that lie within 0 to `size`. */
INLINE unsigned inside(ptrdiff_t start, ptrdiff_t size) {
    const unsigned until_end = size - start >= 6 ? ALL : (1U << (size - start)) - 1;
    return start < 0 ? until_end & ~1U : until_end;
}

INLINE void transform_either_way(enum transform transform, struct block pixels, struct block planes,
                                 vec bias, vec bound) {
    if (transform == INPUT || transform == OUTPUT_ADJOINT)
        transform_block(transform, pixels, planes, bias, bound);
    else
        transform_block(transform, planes, pixels, bias, bound);
}

/* A tile away from the edges needs no tests. */
INLINE void transform_tile(enum transform transform, struct block pixels, struct block planes,
                           vec bias, vec bound) {
    const unsigned used = transform == INPUT || transform == INPUT_ADJOINT ? ALL
                          : pixels.pooled                                  ? 0x3
                                                                           : 0xf;
    if (pixels.lanes != LANES || (pixels.rows & pixels.columns & used) != used) {
        transform_either_way(transform, pixels, planes, bias, bound);
        return;
    }
    pixels.rows = pixels.columns = ALL;
    transform_either_way(transform, pixels, planes, bias, bound);
}

struct operands {
    const float *pictures, *planes, *biases;
    bool relu, pooled;
};

INLINE size_t band_of(const struct tiles *tiles) {
    return tiles->band ? tiles->band : tiles->channels;
}

INLINE void transform_tiles(enum transform transform, const struct tiles *tiles,
                            struct operands operands, bool ragged) {
    const ptrdiff_t height = (ptrdiff_t)tiles->height, width = (ptrdiff_t)tiles->width;
    const ptrdiff_t channels = (ptrdiff_t)tiles->channels, first = (ptrdiff_t)tiles->first;
    const ptrdiff_t band = (ptrdiff_t)band_of(tiles), skipped = (ptrdiff_t)tiles->first_channel;
    const ptrdiff_t across = (width + 3) / 4, down = (height + 3) / 4;
    const ptrdiff_t margin = transform == INPUT || transform == INPUT_ADJOINT;
    const int halved = operands.pooled;
    const ptrdiff_t rows = height >> halved, columns = width >> halved;
    const vec bound = vec_all(operands.relu ? 0 : -__builtin_inff());
    ptrdiff_t x = first % across * 4, y = first / across % down * 4,
              picture = first / across / down;
    for (size_t tile = 0; tile < tiles->count; tile++) {
        const ptrdiff_t top = (y >> halved) - margin, left = (x >> halved) - margin;
        for (ptrdiff_t channel = 0; channel < band; channel += LANES) {
            const int lanes = ragged ? (int)MIN(band - channel, LANES) : LANES;
            const struct block pixels = {(float *)operands.pictures,
                                         ((picture * rows + top) * columns + left) * channels +
                                             skipped + channel,
                                         columns * channels,
                                         channels,
                                         inside(top, rows),
                                         inside(left, columns),
                                         lanes,
                                         operands.pooled,
                                         tiles->winners};
            const struct block planes =
                packed_block(operands.planes, tile * tiles->tile_stride + (size_t)channel,
                             tiles->plane_stride, 6, LANES);
            const vec bias = transform == OUTPUT
                                 ? vec_load_left(operands.biases + skipped + channel, lanes)
                                 : vec_all(0);
            transform_tile(transform, pixels, planes, bias, bound);
        }
        x = x + 4 < width ? x + 4 : 0;
        if (x == 0)
            y = y + 4 < height ? y + 4 : 0;
        picture += x == 0 && y == 0;
    }
}

INLINE void transform_any(enum transform transform, const struct tiles *tiles,
                          struct operands operands) {
    if (band_of(tiles) % LANES)
        transform_tiles(transform, tiles, operands, true);
    else
        transform_tiles(transform, tiles, operands, false);
}

/* The operands' pointers are written through by the transforms that produce them. */
// NOLINTBEGIN(readability-non-const-parameter)
static void input(const struct tiles *tiles, const float *pictures, float *planes) {
    transform_any(INPUT, tiles, (struct operands){pictures, planes, .relu = false});
}

static void input_adjoint(const struct tiles *tiles, const float *planes, float *pictures) {
    transform_any(INPUT_ADJOINT, tiles, (struct operands){pictures, planes, .relu = false});
}

static void output(const struct tiles *tiles, const float *planes, const float *biases, bool relu,
                   float *pictures) {
    if (tiles->pooled)
        transform_any(OUTPUT, tiles, (struct operands){pictures, planes, biases, relu, true});
    else
        transform_any(OUTPUT, tiles, (struct operands){pictures, planes, biases, relu, false});
}

static void output_adjoint(const struct tiles *tiles, const float *pictures, float *planes) {
    if (tiles->pooled)
        transform_any(OUTPUT_ADJOINT, tiles, (struct operands){pictures, planes, .pooled = true});
    else
        transform_any(OUTPUT_ADJOINT, tiles, (struct operands){pictures, planes, .pooled = false});
}
// NOLINTEND(readability-non-const-parameter)

const struct winograd_kernels ISA_NAME(winograd_kernels) = {
    weights, weights_adjoint, input, input_adjoint, output, output_adjoint};
