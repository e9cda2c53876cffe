#pragma once
#include "fixed_places.h"

/* Words: the number of values; each source's place, and its factor in 256ths. */
static APART void run_add(struct tape *at, int16_t *out) {
    const int16_t *first = source_at(at, at->word[1]), *second = source_at(at, at->word[3]);
    for (size_t i = 0; i < (size_t)at->word[0]; i++)
        out[i] = saturated((first[i] * at->word[2] >> 8) + (second[i] * at->word[4] >> 8));
    at->word += 5;
}
