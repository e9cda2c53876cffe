#include "cursor.h"

/* the places of the source and of its gates; the source's height, width and channels */
static void gate(struct cursor *at, const float *work, float *out) {
    const float *in = work + at->step[0], *gates = work + at->step[1];
    for (size_t points = (size_t)at->step[2] * at->step[3]; points > 0; points--)
        for (size_t k = 0; k < at->step[4]; k++)
            *out++ = *in++ * gates[k];
    at->step += 5;
}
