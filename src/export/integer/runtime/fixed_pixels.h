#pragma once
#include "fixed.h"

/* Words: their number. Each reader gets a copy of its own, which it may write over. */
static APART void run_pixels(struct tape *at, int16_t *out) {
    for (size_t i = 0; i < (size_t)*at->word; i++)
        out[i] = (int16_t)((at->pixels ? at->pixels[i] : at->in[i] & 255) * 64);
    at->word++;
}
