#pragma once
#include "fixed_places.h"

/* Words: the source's place, points and channels; the floor of a sum of squares, which is not 0;
 * and four times the sum of the outputs' squares. The output may begin where the source does, or
 * before. */
static APART void run_direction(struct tape *at, int16_t *out) {
    const ROM int32_t *word = at->word;
    const int16_t *in = source_at(at, word[0]);
    for (int32_t points = word[1]; points; points--) {
        uint64_t sum = (uint32_t)word[3];
        for (size_t k = 0; k < (size_t)word[2]; k++)
            /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a source is never NOWHERE */
            sum += (uint32_t)((int32_t)in[k] * in[k]);
        /* Two bits of the sum are one of its root. */
        int shift = 7;
        for (; sum >> 16; shift++)
            sum >>= 2;
        uint32_t rest = (uint32_t)sum, factor = 0;
        for (; !(rest >> 14); shift--)
            rest <<= 2;
        /* A search bit by bit needs neither a root nor a division. */
        for (uint32_t bit = 16384; bit; bit >>= 1)
            if (((factor + bit) * (factor + bit) >> 14) * rest <= (uint32_t)word[4])
                factor += bit;
        for (size_t k = 0; k < (size_t)word[2]; k++)
            *out++ = (int16_t)(((*in++ * (int32_t)factor >> shift) + 1) >> 1);
    }
    at->word += 5;
}
