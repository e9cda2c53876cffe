#include "sums.h"

/* units, activation; the source's place, height, width and channels. 3 x 3, padded with zeros. */
static void convolution(struct cursor *at, const float *work, float *out) {
    const word *step = at->step;
    const size_t units = step[0], height = step[3], width = step[4], channels = step[5];
    for (size_t point = 0; point < height * width; point++) {
        float *sums = out + point * units;
        for (size_t unit = 0; unit < units; unit++)
            sums[unit] = 0.0f;
        for (size_t tap = 0; tap < 9; tap++) {
            const size_t y = point / width + tap / 3 - 1, x = point % width + tap % 3 - 1;
            if (y < height && x < width) /* -1 wraps round */
                accumulate(work + step[2] + (y * width + x) * channels, channels,
                           at->weight + tap * channels * units, units, sums);
        }
    }
    complete(at, height * width, units, step[1], out);
    at->weight += 9 * channels * units;
    at->step += 6;
}
