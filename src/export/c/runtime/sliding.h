#pragma once
#include "sums.h"
#include "taps.h"
#include "terms.h"

static void multiply_each(const float *in, const weight_type *weights, size_t units, float *sums) {
    const float *const end = in + units;
    do
        *sums++ += *in * WEIGHT(*weights++);
    while (++in != end);
}

/* units, activation; the source's place, height, width and channels; two axes. Beyond the source
 * lie zeros. */
static void slide(struct cursor *at, const float *work, float *out, int depthwise) {
    const word *step = at->step, *down = step + 6, *across = step + 11;
    const size_t units = step[0], width = step[4], channels = step[5];
    const size_t tap_size = depthwise ? units : channels * units;
    struct terms terms;
    struct taps rows, columns;
    float *sums = out;
    for (size_t row = 0; row < down[0]; row++) {
        find_taps(down, row, step[3], &rows);
        for (size_t column = 0; column < across[0]; column++, sums += units) {
            find_taps(across, column, width, &columns);
            /* Taps side by side are one run of inputs. */
            const size_t together = depthwise || across[4] > 1 ? 1 : columns.end - columns.first;
            start_sums(&terms, units, sums);
            for (size_t i = rows.first, y = rows.from; i < rows.end; i++, y += down[4])
                for (size_t k = columns.first, x = columns.from; k < columns.end;
                     k += together, x += across[4]) {
                    const float *in = work + step[2] + (y * width + x) * channels;
                    const weight_type *weights = at->weight + (i * across[1] + k) * tap_size;
                    if (depthwise)
                        multiply_each(in, weights, units, sums);
                    else
                        accumulate(&terms, in, together * channels, weights);
                }
            finish_sums(&terms);
        }
    }
    complete(at, (size_t)down[0] * across[0], units, step[1], out);
    at->weight += tap_size * down[1] * across[1];
    at->step += 16;
}
