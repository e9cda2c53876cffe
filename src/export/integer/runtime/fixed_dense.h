#pragma once
#include "fixed_weigh.h"

/* Words: those of `weigh`; the places of the source and of what is added. */
static APART void run_dense(struct tape *at, int16_t *out) {
    weigh(at, source_at(at, at->word[5]), out, source_at(at, at->word[6]));
    pass_units(at, 7);
}
