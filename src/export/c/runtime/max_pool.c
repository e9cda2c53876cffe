#include "cursor.h"

/* the source's place, height, width and channels. The largest of each 2 x 2. */
static void max_pool(struct cursor *at, const float *work, float *out) {
    const size_t height = at->step[1], width = at->step[2], channels = at->step[3];
    for (size_t point = 0; point < (height / 2) * (width / 2); point++) {
        const size_t y = point / (width / 2) * 2, x = point % (width / 2) * 2;
        const float *in = work + at->step[0] + (y * width + x) * channels;
        for (size_t k = 0; k < channels; k++, out++) {
            *out = in[k];
            for (size_t tap = 1; tap < 4; tap++) {
                const float value = in[(tap / 2 * width + tap % 2) * channels + k];
                *out = value > *out ? value : *out;
            }
        }
    }
    at->step += 4;
}
