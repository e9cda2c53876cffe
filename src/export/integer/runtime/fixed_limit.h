#pragma once
#include "fixed.h"

/* Words: an output's index. Halves: its least and its most. */
static APART void run_limit(struct tape *at, int16_t *out) {
    out += *at->word++;
    *out = (int16_t)(*out < at->half[0] ? at->half[0] : *out > at->half[1] ? at->half[1] : *out);
    at->half += 2;
}
