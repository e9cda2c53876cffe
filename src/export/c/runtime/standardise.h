#pragma once
#include "known.h"

/* A missing sample repeats the one before it. A signal that ends in them is stretched. */
static void front_end(const float *samples, float *work) {
    const size_t length = MODEL_LENGTH, channels = MODEL_CHANNELS;
    size_t known = length * channels;
    while (known > 1 && !is_known(samples[known - 1]))
        known--;
    const size_t used = (known + channels - 1) / channels;
    for (size_t k = 0; k < channels; k++) {
        size_t first = k;
        while (first < known && !is_known(samples[first]))
            first += channels;
        float held = first < known ? samples[first] : CENTRES[2 * k];
        for (size_t i = k; i < used * channels; i += channels) {
            held = is_known(samples[i]) ? samples[i] : held;
            const float value = (held - CENTRES[2 * k]) / CENTRES[2 * k + 1];
            work[i] = value > 1e4f ? 1e4f : value < -1e4f ? -1e4f : value;
        }
    }
    for (size_t t = length - 1; used < length && t > 0; t--) {
        const uint32_t place = (uint32_t)t * (uint32_t)(used - 1);
        const size_t low = place / (length - 1), high = low + 1 < used ? low + 1 : low;
        const float rest = (float)(place % (length - 1)) / (float)(length - 1);
        for (size_t k = 0; k < channels; k++)
            work[t * channels + k] = work[low * channels + k] +
                                     rest * (work[high * channels + k] - work[low * channels + k]);
    }
}
