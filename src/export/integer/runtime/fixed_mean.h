#pragma once
#include "fixed_places.h"

/* Words: the source's place, points and channels. Halves: the ratio from a sum to a mean. */
static APART void run_mean(struct tape *at, int16_t *out) {
    const size_t points = (size_t)at->word[1], channels = (size_t)at->word[2];
    const int16_t *in = source_at(at, at->word[0]);
    for (size_t k = 0; k < channels; k++) {
        int32_t sum = 0;
        for (size_t point = 0; point < points; point++)
            sum += in[point * channels + k];
        out[k] = saturated(scaled(sum, *at->half));
    }
    at->half++;
    at->word += 3;
}
