#include "net/panels.h"

enum {
    BAND_ROWS = 32,  /* that are packed at a time */
    MOST_DEPTH = 256 /* a part of a panel stays in the first-level cache, and of a in the second */
};

void panels_pack(const struct kernels *kernels, const float *matrix, size_t rows, size_t columns,
                 float *panels) {
    for (size_t row = 0; row < rows; row += BAND_ROWS)
        for (size_t column = 0, width; column < columns; column += width) {
            width = MIN(kernels->panel->width, columns - column);
            kernels->elementwise->copy_rows(matrix + row * columns + column, columns,
                                            MIN(BAND_ROWS, rows - row), width,
                                            panels + column * rows + row * width, width);
        }
}

void panels_pack_transposed(const struct kernels *kernels, const float *matrix, size_t rows,
                            size_t columns, float *panels) {
    for (size_t row = 0; row < rows; row += kernels->panel->width)
        kernels->product->transpose(matrix + row * columns, MIN(kernels->panel->width, rows - row),
                                    columns, panels + row * columns);
}

void panels_multiply(const struct kernels *kernels, bool may_round, const struct product *p) {
    const size_t parts = (p->depth + MOST_DEPTH - 1) / MOST_DEPTH, width = kernels->panel->width;
    const size_t depth = (p->depth + parts - 1) / parts;
    struct product part = *p;
    for (size_t k = 0; k < p->depth; k += depth) {
        part.depth = MIN(depth, p->depth - k);
        part.a = p->a + k;
        part.accumulate = p->accumulate || k > 0;
        part.relu = p->relu && k + depth >= p->depth;
        part.hard = k + depth >= p->depth ? p->hard : ACTIVATION_NONE;
        for (size_t column = 0; column < p->columns; column += width) {
            part.columns = part.b_row = MIN(width, p->columns - column);
            part.b = p->b + column * p->depth + k * part.columns;
            part.c = p->c + column;
            part.bias = p->bias ? p->bias + column : NULL;
            const size_t next = column + width < p->columns
                                    ? (column + width) * p->depth + k * width
                                    : (k + depth) * width;
            const size_t ahead = MIN(next, p->depth * p->columns);
            panel_multiply(kernels, may_round, &part, p->b + ahead,
                           MIN(depth * width, p->depth * p->columns - ahead));
        }
    }
}
