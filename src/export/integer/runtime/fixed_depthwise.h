#pragma once
#include "fixed_places.h"
#include "fixed_taps.h"

/* Words: units, taps, the least output, the biases' factor, the source's place, and two axes.
 * Halves: each unit's ratio and bias. */
static APART void run_depthwise(struct tape *at, int16_t *out) {
    const ROM int32_t *word = at->word, *down = word + 5, *across = word + 11;
    const int16_t *in = source_at(at, word[4]);
    const size_t units = (size_t)word[0];
    for (int32_t row = 0; row < down[0]; row++)
        for (int32_t column = 0; column < across[0]; column++) {
            const ROM int8_t *weight = at->byte;
            for (size_t unit = 0; unit < units; unit++) {
                uint32_t sum = 0;
                for (int32_t k = 0; k < across[2]; k++) {
                    const int32_t x = tap_at(across, column, k);
                    for (int32_t i = 0; i < down[2]; i++, weight++) {
                        const int32_t y = tap_at(down, row, i);
                        if ((x | y) >= 0)
                            sum +=
                                (uint32_t)((int32_t)in[(size_t)(y * across[1] + x) * units + unit] *
                                           *weight);
                    }
                }
                const int32_t value =
                    scaled((int32_t)sum, at->half[2 * unit]) + at->half[2 * unit + 1] * word[3];
                *out++ = saturated(value < word[2] ? word[2] : value);
            }
        }
    at->half += 2 * units;
    at->byte += units * (size_t)word[1];
    at->word += 17;
}
