#include "kernels/product_tile.h"

/* All rows of `vectors` vectors of columns. */
INLINE void multiply_strip(const struct product *p, int vectors, bool ragged, size_t a_row,
                           size_t column) {
    const int tall = REGISTERS == 32 || vectors == 1 ? MOST_ROWS : 12 / vectors;
    const int lanes = (int)(p->columns % LANES);
    size_t row = 0;
    for (; row + tall <= p->rows; row += tall)
        multiply_tile(p, (struct tile){tall, vectors, ragged, lanes, .a_row = a_row}, row, column);
    UNROLL
    for (int rows = 4; rows > 0; rows /= 2)
        if (rows < tall && row + rows <= p->rows) {
            multiply_tile(p, (struct tile){rows, vectors, ragged, lanes, .a_row = a_row}, row,
                          column);
            row += rows;
        }
}

/* A function each, so that every shape gets the registers to itself. With one vector every
 * multiply-add has a load of its own, which is free only at a constant offset; the two strides that
 * convolutions of 16 channels have are therefore compiled in. */
#define STRIP(name, vectors, ragged)                                                               \
    static void name(const struct product *p, size_t column) {                                     \
        if (LANES == 16 && (vectors) == 1 && p->a_row == 1)                                        \
            multiply_strip(p, vectors, ragged, 1, column);                                         \
        else if (LANES == 16 && (vectors) == 1 && !(ragged) && p->a_row == 16)                     \
            multiply_strip(p, vectors, ragged, 16, column);                                        \
        else                                                                                       \
            multiply_strip(p, vectors, ragged, p->a_row, column);                                  \
    }
STRIP(whole_1, 1, false)
STRIP(whole_2, 2, false)
STRIP(whole_3, 3, false)
STRIP(ragged_1, 1, true)
STRIP(ragged_2, 2, true)
STRIP(ragged_3, 3, true)

static void multiply_strips(const struct product *p) {
    static void (*const STRIPS[2][MOST_VECTORS])(const struct product *, size_t) = {
        {whole_1, whole_2, whole_3}, {ragged_1, ragged_2, ragged_3}};
    size_t column = 0;
    for (; p->rows == 1 && p->columns - column >= (size_t)LONE_VECTORS * LANES;
         column += (size_t)LONE_VECTORS * LANES)
        multiply_tile(p, (struct tile){1, LONE_VECTORS, .a_row = 0}, 0, column);
    while (column < p->columns) {
        const size_t left = (p->columns - column + LANES - 1) / LANES;
        const size_t vectors = left == 4 ? 2 : MIN(left, MOST_VECTORS); /* 2 + 2 beats 3 + 1 */
        STRIPS[vectors == left && p->columns % LANES][vectors - 1](p, column);
        column += vectors * LANES;
    }
}

enum { COLOURS = 3 };

/* Three channels to three, as where pixels are standardised. Masked stores are slow on AVX2, so a
 * row writes a whole vector, and the next rows overwrite what was too much. */
static void multiply_colours(const struct product *given) {
    struct product p = *given;
    const vec bias = vec_load_part(p.bias, COLOURS);
    vec weights[COLOURS];
    UNROLL
    for (size_t k = 0; k < COLOURS; k++)
        weights[k] = vec_load_part(p.b + k * p.b_row, COLOURS);
    for (; p.rows * COLOURS >= LANES; p.rows--, p.a += p.a_row, p.c += COLOURS) {
        vec sum = bias;
        UNROLL
        for (size_t k = 0; k < COLOURS; k++)
            sum = vec_fma(vec_all(p.a[k * p.a_step]), weights[k], sum);
        vec_store(p.c, sum);
    }
    const struct product rest = p; /* a copy, so that the loop keeps its own in registers */
    multiply_strips(&rest);
}

/* Every tile of rows reads all of b, so a large b goes in parts that stay in cache. */
static void multiply(const struct product *p) {
    enum { PART_FLOATS = 8 * 1024, LEAST_DEPTH = 64, LARGE_FLOATS = 48 * 1024 };
    if (p->depth == COLOURS && p->columns == COLOURS && p->c_row == COLOURS && p->bias &&
        !p->accumulate && !p->relu && !p->hard) {
        multiply_colours(p);
        return;
    }
    if (p->depth * p->columns < LARGE_FLOATS || p->rows <= MOST_ROWS) {
        multiply_strips(p);
        return;
    }
    struct product part = *p;
    for (size_t left = p->depth; left > 0; left -= part.depth) {
        part.depth = MIN(left, MAX(LEAST_DEPTH, PART_FLOATS / p->columns));
        part.relu = p->relu && part.depth == left;
        part.hard = part.depth == left ? p->hard : ACTIVATION_NONE;
        multiply_strips(&part);
        part.a += part.depth * p->a_step;
        part.b += part.depth * p->b_row;
        part.accumulate = true;
    }
}

enum {
    SUMS = 16,
    SUM_VECTORS = SUMS / LANES,
    NARROW_ROWS = LANES == 16  ? 4
                  : LANES == 8 ? 3
                               : 1,
    NARROW_COLUMNS = LANES == 16 ? 5 : 2
};

INLINE void narrow_tile(const struct product *p, int rows, int columns, size_t row, size_t column) {
    const float *a = p->a + row * p->a_row, *b = p->b + column * p->b_row;
    const size_t a_row = p->a_row, b_row = p->b_row, depth = p->depth;
    vec sums[NARROW_ROWS][NARROW_COLUMNS][SUM_VECTORS] = {0};
    size_t k = 0;
#define NARROW_STEP(left)                                                                          \
    UNROLL                                                                                         \
    for (int v = 0; v < SUM_VECTORS; v++) {                                                        \
        const size_t skipped = MIN((size_t)v * LANES, left), at = k + skipped;                     \
        UNROLL                                                                                     \
        for (int c = 0; c < columns; c++) {                                                        \
            const vec weights = vec_load_left(b + c * b_row + at, (left)-skipped);                 \
            UNROLL                                                                                 \
            for (int r = 0; r < rows; r++)                                                         \
                sums[r][c][v] = vec_fma(vec_load_left(a + r * a_row + at, (left)-skipped),         \
                                        weights, sums[r][c][v]);                                   \
        }                                                                                          \
    }
    for (; k + SUMS <= depth; k += SUMS)
        NARROW_STEP((size_t)SUMS)
    if (k < depth)
        NARROW_STEP(depth - k)
#undef NARROW_STEP
    UNROLL
    for (int r = 0; r < rows; r++) {
        UNROLL
        for (int c = 0; c < columns; c++) {
            const float sum = sum_of_sixteen(sums[r][c]) + (p->bias ? p->bias[column + c] : 0);
            p->c[(row + r) * p->c_row + column + c] = p->relu && sum < 0 ? 0 : sum;
        }
    }
}

INLINE void narrow_rows(const struct product *p, int rows, size_t row) {
    size_t column = 0;
    for (; column + NARROW_COLUMNS <= p->columns; column += NARROW_COLUMNS)
        narrow_tile(p, rows, NARROW_COLUMNS, row, column);
    for (; column < p->columns; column++)
        narrow_tile(p, rows, 1, row, column);
}

static void multiply_narrow(const struct product *p) {
    size_t row = 0;
    for (; row + NARROW_ROWS <= p->rows; row += NARROW_ROWS)
        narrow_rows(p, NARROW_ROWS, row);
    for (; row < p->rows; row++)
        narrow_rows(p, 1, row);
}

typedef float quad __attribute__((vector_size(16), aligned(4), may_alias));

INLINE void transpose_block(const float *from, size_t from_row, float *to, size_t to_row) {
    quad in[4];
    UNROLL
    for (size_t i = 0; i < 4; i++)
        in[i] = *(const quad *)(from + i * from_row);
    UNROLL
    for (size_t i = 0; i < 4; i += 2) {
        const quad upper = {in[0][i], in[1][i], in[0][i + 1], in[1][i + 1]};
        const quad lower = {in[2][i], in[3][i], in[2][i + 1], in[3][i + 1]};
        *(quad *)(to + i * to_row) = (quad){upper[0], upper[1], lower[0], lower[1]};
        *(quad *)(to + (i + 1) * to_row) = (quad){upper[2], upper[3], lower[2], lower[3]};
    }
}

static void transpose_part(const float *from, size_t from_row, size_t rows, size_t columns,
                           float *to) {
    enum { BAND = 16 }; /* rows at a time: whole cache lines are written */
    const size_t even_rows = rows & ~(size_t)3, even_columns = columns & ~(size_t)3;
    for (size_t band = 0; band < even_rows; band += BAND)
        for (size_t column = 0; column < even_columns; column += 4)
            for (size_t row = band; row < MIN(band + BAND, even_rows); row += 4)
                transpose_block(from + row * from_row + column, from_row, to + column * rows + row,
                                rows);
    for (size_t column = 0; column < columns; column++)
        for (size_t row = column < even_columns ? even_rows : 0; row < rows; row++)
            to[column * rows + row] = from[row * from_row + column];
}

static void transpose(const float *from, size_t rows, size_t columns, float *to) {
    transpose_part(from, columns, rows, columns, to);
}

const struct product_kernels ISA_NAME(product_kernels) = {multiply, multiply_narrow, transpose,
                                                          transpose_part};
