#pragma once
#include "fixed.h"

/* Words: the number of values, their fraction bits, and the activation. It works in place. */
static APART void run_activate(struct tape *at, int16_t *out) {
    /* 65536 / (1 + exp(x)), at each quarter. */
    static const ROM uint16_t SIGMOID[] = {
        32768, 28693, 24743, 21025, 17625, 14595, 11955, 9702, 7812, 6249, 4971, 3938, 3108,
        2446,  1921,  1506,  1179,  922,   720,   562,   439,  342,  267,  208,  162,  126,
        98,    77,    60,    47,    36,    28,    22,    17,   13,   10,   8};
    const int32_t bits = at->word[1], activation = at->word[2];
    for (const int16_t *end = out + at->word[0]; out < end; out++) {
        const int32_t x = *out;
        const uint32_t place = (uint32_t)(x < 0 ? -x : x) << 12 >> bits, i = place >> 10;
        int32_t gate =
            i < 36 ? SIGMOID[i] -
                         (int32_t)((uint32_t)(SIGMOID[i] - SIGMOID[i + 1]) * (place & 1023) >> 10)
                   : 0;
        gate = activation == APPLY_RELU ? 0 : gate;
        gate = x < 0 ? gate : 65536 - gate;
        *out = (int16_t)(((activation == APPLY_SIGMOID ? (int32_t)1 << bits : x) * gate + 32768) >>
                         16);
    }
    at->word += 3;
}
