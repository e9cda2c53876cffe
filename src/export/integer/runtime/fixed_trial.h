#pragma once
#include "fixed_positions.h"

/* Made-up inputs: from 0 up to `spread`, or if that is 0 among the slots of a table's features. */
static uint32_t make_up(uint32_t state, const ROM int16_t *features, uint32_t spread, size_t count,
                        int16_t *in) {
    for (size_t i = 0; i < count; i++) {
        state = state * 1664525 + 1013904223;
        const uint32_t most =
            spread ? spread : (uint32_t)features[3 * i] << POSITION_BITS(features[3 * i]);
        in[i] = (int16_t)((state >> 16) * most >> 16);
    }
    return state;
}

/* Stirs the outputs into the state. */
static uint32_t digest(uint32_t state, size_t count, const int16_t *out) {
    while (count--)
        state = state * 31 + (uint16_t)*out++;
    return state;
}

enum { TRIALS = 3 };
