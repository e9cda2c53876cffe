#pragma once
#include "fixed_places.h"

/* Words: the source's place, height, width and channels. The largest of each 2 x 2. */
static APART void run_pool(struct tape *at, int16_t *out) {
    const size_t channels = (size_t)at->word[3], line = (size_t)at->word[2] * channels;
    const int16_t *row = source_at(at, at->word[0]);
    for (int32_t y = 1; y < at->word[1]; y += 2, row += 2 * line)
        for (size_t x = 0; x + channels < line; x += 2 * channels)
            for (const int16_t *in = row + x; in < row + x + channels; in++) {
                int16_t most = *in;
                for (size_t tap = 1; tap < 4; tap++)
                    if (in[tap / 2 * line + tap % 2 * channels] > most)
                        most = in[tap / 2 * line + tap % 2 * channels];
                *out++ = most;
            }
    at->word += 4;
}
