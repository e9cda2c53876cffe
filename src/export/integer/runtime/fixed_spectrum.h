#pragma once
#include "fixed_fourier.h"
#include "fixed_logarithm.h"
#include "fixed_places.h"

/* Words: the source's place, length and channels; a frame's size, and their number; the least
 * power, and the logarithm that gives 0. Halves: the ratio, and the cosines. */
static APART void run_spectrum(struct tape *at, int16_t *out) {
    const ROM int32_t *word = at->word;
    const size_t channels = (size_t)word[2], size = (size_t)word[3];
    int32_t frame[2 * SPECTRUM_FRAME];
    uint64_t powers[SPECTRUM_FRAME / 2 + 1];
    for (size_t k = 0; k < channels; k++)
        for (int32_t f = 0; f < word[4]; f++) {
            const size_t start = f ? (size_t)(f * (word[1] - word[3]) / (word[4] - 1)) : 0;
            for (size_t t = 0; t < size; t++)
                frame[t] = source_at(at, word[0])[(start + t) * channels + k];
            transform(at->half + 1, frame, size);
            for (size_t bin = 0; bin <= size / 2; bin++) {
                powers[bin] = (f ? powers[bin] : (uint64_t)word[5]) + power_at(frame, size, bin);
                if (f + 1 == word[4])
                    out[bin * channels + k] =
                        saturated(scaled(logarithm(powers[bin]) - word[6], *at->half));
            }
        }
    at->half += size / 4 + 2;
    at->word += 7;
}
