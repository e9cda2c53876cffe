#pragma once
#include "sums.h"

/* units, activation; the source's place, height, width and channels; then for each axis the
 * output's length and the window's size, stride, padding and dilation. Beyond the source lie zeros.
 */
static void slide(struct cursor *at, const float *work, float *out, int depthwise) {
    const word *step = at->step, *down = step + 6, *across = step + 11;
    const size_t units = step[0], height = step[3], width = step[4], channels = step[5];
    const size_t tap_size = depthwise ? units : channels * units;
    float *sums = out;
    for (size_t row = 0; row < down[0]; row++)
        for (size_t column = 0; column < across[0]; column++, sums += units) {
            const weight_type *weights = at->weight;
            for (size_t unit = 0; unit < units; unit++)
                sums[unit] = 0.0f;
            for (size_t i = 0, y = row * down[2] - down[3]; i < down[1]; i++, y += down[4])
                for (size_t k = 0, x = column * across[2] - across[3]; k < across[1];
                     k++, x += across[4], weights += tap_size) {
                    if (y >= height || x >= width) /* -1 wraps round */
                        continue;
                    const float *in = work + step[2] + (y * width + x) * channels;
                    if (!depthwise)
                        accumulate(in, channels, weights, units, sums);
                    for (size_t unit = 0; depthwise && unit < units; unit++)
                        sums[unit] += in[unit] * WEIGHT(weights[unit]);
                }
        }
    complete(at, (size_t)down[0] * across[0], units, step[1], out);
    at->weight += tap_size * down[1] * across[1];
    at->step += 16;
}
