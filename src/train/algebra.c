#include "train/algebra.h"

#include "base/memory.h"
#include "kernels/kernels.h"

#include <math.h>
#include <string.h>

enum { DEPTH_STEP = 128, PANEL = 24 };

static void multiply(struct product product) {
    kernels_for(isa_current()).product->multiply(&product);
}

void matrix_multiply(struct matrix a, const float *b, size_t columns, float *c) {
    multiply((struct product){a.rows, columns, a.columns, a.values, a.columns, 1, b, columns, c,
                              .c_row = columns});
}

void matrix_multiply_transposed(struct matrix a, const float *b, size_t columns, float *c) {
    for (size_t first = 0; first < a.rows; first += DEPTH_STEP)
        multiply((struct product){a.columns, columns, MIN(DEPTH_STEP, a.rows - first),
                                  a.values + first * a.columns, 1, a.columns, b + first * columns,
                                  columns, c, columns, .accumulate = first > 0});
}

/* Only the upper blocks are multiplied. */
saep_status matrix_gram(struct run *run, struct matrix a, bool of_rows, float *gram,
                        saep_error *error) {
    enum { BAND = 96 };
    const size_t size = of_rows ? a.rows : a.columns, depth = of_rows ? a.columns : a.rows;
    OWNED float *turned = NEW_FLOATS(of_rows ? DEPTH_STEP * size : 0);
    if (!turned)
        return FAIL_MEMORY(error);
    for (size_t first = 0; first < depth; first += DEPTH_STEP) {
        const size_t count = MIN(DEPTH_STEP, depth - first);
        TRY(run_check(run, error));
        for (size_t row = 0; of_rows && row < size; row++)
            for (size_t k = 0; k < count; k++)
                turned[k * size + row] = a.values[row * depth + first + k];
        const float *block = of_rows ? turned : a.values + first * size;
        for (size_t top = 0; top < size; top += BAND)
            multiply((struct product){MIN(BAND, size - top), size - top, count, block + top, 1,
                                      size, block + top, size, gram + top * size + top, size,
                                      .accumulate = first > 0});
    }
    for (size_t row = 0; row < size; row++)
        for (size_t column = 0; column < row; column++)
            gram[row * size + column] = gram[column * size + row];
    return SAEP_OK;
}

/* Cholesky's elimination takes [gram + shift I | I] to [U | v], a panel of rows at a time. */
saep_status inverse_factor(struct run *run, const float *gram, size_t size, float shift, float *v,
                           saep_error *error) {
    const struct elementwise_kernels *kernels = kernels_for(isa_current()).elementwise;
    const size_t width = 2 * size;
    OWNED float *both = NEW_FLOATS(size * width), *negated = NEW_FLOATS(size * PANEL);
    if (!both || !negated)
        return FAIL_MEMORY(error);
    for (size_t row = 0; row < size; row++) {
        memcpy(both + row * width, gram + row * size, size * sizeof *both);
        both[row * width + row] += shift;
        both[row * width + size + row] = 1;
    }
    for (size_t top = 0; top < size; top += PANEL) {
        const size_t count = MIN(PANEL, size - top);
        TRY(run_check(run, error));
        for (size_t row = 0; row < top; row++)
            kernels->scale(both + row * width + top, -1, negated + row * PANEL, count);
        for (size_t first = 0; first < top; first += DEPTH_STEP)
            multiply((struct product){count, size, MIN(DEPTH_STEP, top - first),
                                      negated + first * PANEL, 1, PANEL, both + first * width + top,
                                      width, both + top * width + top, width, .accumulate = true});
        for (size_t row = top; row < top + count; row++) {
            float *own = both + row * width + row;
            for (const float *above = both + top * width + row; above < own; above += width)
                kernels->add(own, -*above, above, own, size);
            /* In exact arithmetic no pivot is below the shift. */
            kernels->scale(own, 1 / sqrtf(MAX(*own, shift)), own, size + 1);
        }
    }
    for (size_t row = 0; row < size; row++)
        memcpy(v + row * size, both + row * width + size, size * sizeof *v);
    return SAEP_OK;
}
