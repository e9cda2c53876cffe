#pragma once
#include "fixed_places.h"
#include "fixed_taps.h"

/* Words: the source's place and channels, and two axes. The output may overlap the part of the
 * source that has been read. */
static APART void run_pool(struct tape *at, int16_t *out) {
    const ROM int32_t *down = at->word + 2, *across = at->word + 8;
    const int16_t *in = source_at(at, at->word[0]);
    const size_t channels = (size_t)at->word[1];
    for (int32_t row = 0; row < down[0]; row++)
        for (int32_t column = 0; column < across[0]; column++, out += channels) {
            for (size_t k = 0; k < channels; k++)
                out[k] = INT16_MIN;
            for (int32_t i = 0; i < down[2]; i++)
                for (int32_t j = 0; j < across[2]; j++) {
                    const int32_t y = tap_at(down, row, i), x = tap_at(across, column, j);
                    if ((x | y) < 0)
                        continue;
                    const int16_t *point = in + (size_t)(y * across[1] + x) * channels;
                    for (size_t k = 0; k < channels; k++)
                        if (point[k] > out[k])
                            out[k] = point[k];
                }
        }
    at->word += 14;
}
