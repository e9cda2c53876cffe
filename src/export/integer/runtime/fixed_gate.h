#pragma once
#include "fixed_places.h"

/* Words: the places of the source and of its gates; the points and channels. Halves: the ratio. The
 * output may begin where the source does, or before. */
static APART void run_gate(struct tape *at, int16_t *out) {
    const int16_t *in = source_at(at, at->word[0]), *gates = source_at(at, at->word[1]);
    const int16_t ratio = *at->half++;
    for (int32_t points = at->word[2]; points; points--)
        for (size_t k = 0; k < (size_t)at->word[3]; k++)
            *out++ = saturated(scaled((int32_t)*in++ * gates[k], ratio));
    at->word += 4;
}
