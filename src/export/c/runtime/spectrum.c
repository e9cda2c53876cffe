#include "cursor.h"
#include "fourier.h"
#include "logarithm.h"

/* the source's place, length, width and channels. Each channel's mean power over frames. */
static void spectrum(struct cursor *at, float *work, float *out) {
    const size_t length = at->step[1], channels = (size_t)at->step[2] * at->step[3];
    float *frame = work + SCRATCH_AT;
    size_t size = 4;
    while (size < 256 && 2 * size <= length)
        size *= 2;
    const size_t frames = (2 * length - 1) / size;
    for (size_t k = 0; k < channels; k++)
        for (size_t f = 0; f < frames; f++) {
            const size_t start = f ? (size_t)((uint32_t)f * (length - size) / (frames - 1)) : 0;
            for (size_t t = 0; t < size; t++)
                frame[t] = work[at->step[0] + (start + t) * channels + k];
            power_spectrum(frame, size);
            for (size_t bin = 0; bin <= size / 2; bin++) {
                float *sum = out + bin * channels + k;
                *sum = (f ? *sum : 0.0f) + frame[bin];
                if (f + 1 == frames)
                    *sum = logarithm(*sum / (float)(frames * size) + 1e-4f);
            }
        }
    at->step += 4;
}
