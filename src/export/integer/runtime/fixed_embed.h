#pragma once
#include "fixed.h"
#include "fixed_positions.h"

/* Words: the features, and the most values of one. Halves: each one's slots and ratio. */
static APART void run_embed(struct tape *at, int16_t *out) {
    const ROM int16_t *half = at->half;
    const ROM int8_t *table = at->byte;
    const size_t most = (size_t)at->word[1];
    for (const int16_t *in = at->in, *end = in + at->word[0]; in < end; in++, half += 2) {
        const size_t slots = (size_t)half[0], width = slots < 3          ? 1
                                                      : slots - 2 < most ? slots - 2
                                                                         : most;
        uint32_t place = (uint32_t)(uint16_t)*in << (8 - POSITION_BITS(slots));
        place = place >> 8 < slots - 1 ? place : (uint32_t)(slots - 1) << 8;
        const int32_t rest = (int32_t)(place & 255);
        const ROM int8_t *low = table + (size_t)(place >> 8) * width;
        for (const ROM int8_t *next = low + width; low < next; low++)
            *out++ = (int16_t)scaled((int32_t)*low * 256 + (rest ? rest * (low[width] - *low) : 0),
                                     half[1]);
        table += slots * width;
    }
    at->half = half;
    at->byte = table;
    at->word += 2;
}
