#pragma once
#include "fixed_fourier.h"
#include "fixed_logarithm.h"
#include "fixed_numbers.h"

static int32_t sound_at(const int16_t *sound, const float *floats, size_t index) {
    const int32_t value = sound ? sound[index] : number_at(floats, index, FLOATS, 16);
    return sound ? value : value == INT32_MIN ? 0 : saturated((value + 1) >> 1);
}

/* From either kind of samples. Words: their number; a frame's size, and the number of frames; the
 * least power, and the logarithm that gives 0. Halves: the ratio, 34 edges, and the cosines. */
static APART void encode_sound(const struct tape *at, const int16_t *sound, const float *floats,
                               int16_t *in) {
    const ROM int32_t *word = at->word;
    const size_t size = (size_t)word[1];
    int32_t frame[2 * MEL_FRAME];
    size_t used = (size_t)word[0];
    while (used > size && !sound_at(sound, floats, used - 1))
        used--;
    for (int32_t f = 0; f < word[2]; f++) {
        const size_t start = (size_t)(f * (int32_t)(used - size) / (word[2] - 1));
        for (size_t i = 0; i < size; i++)
            frame[i] = sound_at(sound, floats, start + i);
        transform(at->half + 35, frame, size);
        for (const ROM int16_t *edge = at->half + 1; edge < at->half + 33; edge++) {
            const int32_t rise = edge[1] - edge[0], fall = edge[2] - edge[1];
            uint64_t power = (uint64_t)word[3] * (uint32_t)(rise * fall);
            for (int32_t bin = edge[0] + 1; bin < edge[2]; bin++)
                power +=
                    power_at(frame, size, (size_t)bin) *
                    (uint32_t)(bin < edge[1] ? (bin - edge[0]) * fall : (edge[2] - bin) * rise);
            *in++ = saturated(
                scaled(logarithm(power) - logarithm((uint32_t)(rise * fall)) - word[4], *at->half));
        }
    }
}
