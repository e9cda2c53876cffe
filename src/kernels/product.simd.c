#include "kernels/product_tile.h"

/* All rows of `vectors` vectors of columns. */
INLINE void multiply_strip(const struct product *p, int vectors, bool ragged, size_t a_row,
                           size_t column) {
    const int tall = REGISTERS == 32 || vectors == 1 ? MOST_ROWS : 12 / vectors;
    const int lanes = (int)(p->columns % LANES);
    /* Two rows cannot keep the processor busy, so 4 + 4 beats 6 + 2. */
    const size_t spared = tall == 6 && p->rows > 6 && p->rows % 6 == 2 ? 8 : 0;
    size_t row = 0;
    for (; row + tall + spared <= p->rows; row += tall)
        multiply_tile(p, (struct tile){tall, vectors, ragged, lanes, .a_row = a_row}, row, column);
    if (spared) {
        multiply_tile(p, (struct tile){4, vectors, ragged, lanes, .a_row = a_row}, row, column);
        row += 4;
    }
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

/* From `column` on, as far as they fit. Gives the next column. */
INLINE size_t multiply_low_tiles(const struct product *p, int rows, int vectors, size_t column) {
    const size_t width = (size_t)vectors * LANES;
    for (; vectors <= LONE_VECTORS && p->columns - column >= width; column += width)
        multiply_tile(p, (struct tile){rows, vectors, .a_row = p->a_row}, 0, column);
    return column;
}

/* One or two rows take wider tiles, to keep enough sums going. */
static size_t multiply_few_rows(const struct product *p) {
    if (p->rows == 2)
        return p->columns % ((size_t)4 * LANES) ? 0 : multiply_low_tiles(p, 2, 4, 0);
    const size_t column = multiply_low_tiles(p, 1, LONE_VECTORS, 0);
    return multiply_low_tiles(p, 1, 4, multiply_low_tiles(p, 1, 6, column));
}

static void multiply_strips(const struct product *p) {
    static void (*const STRIPS[2][MOST_VECTORS])(const struct product *, size_t) = {
        {whole_1, whole_2, whole_3}, {ragged_1, ragged_2, ragged_3}};
    size_t column = p->rows == 1 || p->rows == 2 ? multiply_few_rows(p) : 0;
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

/* A tile keeps one vector of each of its sixteen running sums in a register. The depth goes in
 * parts, so that all tiles find theirs in the first-level cache while the next part is fetched. */
enum {
    SUMS = 16,
    SUM_VECTORS = SUMS / LANES,
    NARROW_ROWS = 4,
    NARROW_COLUMNS = REGISTERS == 32 ? 5 : 3,
    MOST_NARROW = 15,
    NARROW_DEPTH = 256
};

typedef vec narrow_sums[NARROW_ROWS][MOST_NARROW][SUM_VECTORS];

INLINE void narrow_step(const struct product *p, int rows, int columns, const float *a,
                        const float *b, size_t left, vec sums[NARROW_ROWS][NARROW_COLUMNS]) {
    vec weights[NARROW_COLUMNS];
    UNROLL
    for (int c = 0; c < columns; c++) {
        weights[c] = vec_load_left(b + c * p->b_row, left);
        IN_REGISTER(weights[c]);
    }
    UNROLL
    for (int r = 0; r < rows; r++) {
        vec value = vec_load_left(a + r * p->a_row, left);
        IN_REGISTER(value);
        UNROLL
        for (int c = 0; c < columns; c++)
            sums[r][c] = vec_fma(value, weights[c], sums[r][c]);
    }
}

INLINE void narrow_tile(const struct product *p, int rows, int columns, size_t column,
                        narrow_sums all) {
    const float *row = p->a + (column + 1) / NARROW_COLUMNS % (size_t)rows * p->a_row;
    UNROLL
    for (size_t v = 0; v < SUM_VECTORS; v++) {
        vec sums[NARROW_ROWS][NARROW_COLUMNS];
        UNROLL
        for (int i = 0; i < rows * columns; i++)
            sums[i / columns][i % columns] = all[i / columns][column + i % columns][v];
        const float *b = p->b + column * p->b_row;
        size_t k = v * LANES;
        for (; k + LANES <= p->depth; k += SUMS) {
            /* Each vector's turn fetches a share of the tile's columns and one of the rows. */
            UNROLL
            for (size_t c = v; c <= (size_t)columns; c += SUM_VECTORS)
                __builtin_prefetch((c < (size_t)columns ? b + c * p->b_row : row) + k +
                                   NARROW_DEPTH);
            narrow_step(p, rows, columns, p->a + k, b + k, LANES, sums);
        }
        if (k < p->depth)
            narrow_step(p, rows, columns, p->a + k, b + k, p->depth - k, sums);
        UNROLL
        for (int i = 0; i < rows * columns; i++)
            all[i / columns][column + i % columns][v] = sums[i / columns][i % columns];
    }
}

INLINE void narrow_rows(const struct product *p, int rows, size_t row) {
    narrow_sums sums;
    for (int r = 0; r < rows; r++)
        memset(sums[r], 0, p->columns * sizeof sums[r][0]);
    struct product part = *p;
    for (size_t k = 0; k < p->depth; k += NARROW_DEPTH) {
        part.depth = MIN(NARROW_DEPTH, p->depth - k);
        part.a = p->a + row * p->a_row + k;
        part.b = p->b + k;
        for (size_t column = 0, left; (left = p->columns - column) > 0;)
            if (left >= NARROW_COLUMNS && left != NARROW_COLUMNS + 1) { /* 2 + 2 beats 3 + 1 */
                narrow_tile(&part, rows, NARROW_COLUMNS, column, sums);
                column += NARROW_COLUMNS;
            } else if (left >= 2) {
                narrow_tile(&part, rows, 2, column, sums);
                column += 2;
            } else {
                narrow_tile(&part, rows, 1, column++, sums);
            }
    }
    for (int r = 0; r < rows; r++)
        for (size_t c = 0; c < p->columns; c++) {
            const float sum = sum_of_sixteen(sums[r][c]) + (p->bias ? p->bias[c] : 0);
            p->c[(row + r) * p->c_row + c] = p->relu && sum < 0 ? 0 : sum;
        }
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
