#pragma once
#include "fixed.h"

/* Words: points, channels, and the activation. Bytes: each channel's fraction bits, up to 14. It
 * works in place. The hard swish keeps those bits, and the hard sigmoid gives 14. */
static APART void run_hard(struct tape *at, int16_t *out) {
    const ROM int8_t *const end = at->byte + at->word[1];
    for (int32_t points = at->word[0]; points; points--)
        for (const ROM int8_t *bits = at->byte; bits != end; bits++, out++) {
            const int32_t three = (int32_t)3 << *bits;
            /* 21845 is a third in 65536ths, and so the gate is in those. */
            const int32_t gate = (clamped(*out, three) + three) * 21845 >> (*bits + 1);
            *out =
                (int16_t)(((at->word[2] == APPLY_HARD_SWISH ? *out : 16384) * gate + 32768) >> 16);
        }
    at->byte = end;
    at->word += 3;
}
