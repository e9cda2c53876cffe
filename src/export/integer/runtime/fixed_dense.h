#pragma once
#include "fixed_weigh.h"

/* Words: those of `put_sums`; the places of the source and of what is added. */
static APART void run_dense(struct tape *at, int16_t *out) {
    const ROM int32_t *word = at->word;
    const int16_t *in = source_at(at, word[5]), *added = source_at(at, word[6]);
    int32_t sums[8];
    lower_sums(sums, 8);
    for (size_t left = (size_t)word[0], units; left; left -= units, out += units) {
        units = left < 8 ? left : 8;
        at->byte = raise_sums(in, (size_t)word[1], at->byte, units, sums);
        put_sums(word, at->half, sums, units, added, out);
        added = added ? added + units : NULL;
        at->half += 2 * units;
    }
    at->word += 7;
}
