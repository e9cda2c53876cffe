#pragma once
#include "fixed.h"

/* Words: the number of values, and the most that one may be. The least is 0. It works in place. */
static APART void run_clip(struct tape *at, int16_t *out) {
    const int32_t most = at->word[1];
    for (const int16_t *end = out + at->word[0]; out < end; out++)
        *out = (int16_t)(*out < 0 ? 0 : *out > most ? most : *out);
    at->word += 2;
}
