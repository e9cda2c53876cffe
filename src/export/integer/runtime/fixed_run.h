#pragma once
#include "fixed.h"

#define RUN_STEP(name)                                                                             \
    if (kind == STEP_##name)                                                                       \
        run_##name(at, place);

/* Each step begins with its kind and its place, in one word. */
static APART void run(struct tape *at) {
    for (int32_t word; (word = *at->word++) != 0;) {
        const int32_t kind = word & 31;
        int16_t *place = word < 0 ? at->out : at->arena + (word >> 5);
        EACH_STEP(RUN_STEP)
    }
}
