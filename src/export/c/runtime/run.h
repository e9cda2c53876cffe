#pragma once
#include "cursor.h"

#define RUN_LAYER(name)                                                                            \
    if (kind == STEP_##name)                                                                       \
        name(&at, work, place);

/* From the input at the start of `work` to the weighted sum of the members. */
static void run(float *work, float *out) {
    struct cursor at = {STEPS, WEIGHTS, BIASES, 0, 0};
    const float *share = SHARES;
    for (size_t k = 0; k < MODEL_OUTPUTS; k++)
        out[k] = 0.0f;
    while (*at.step != STEP_end) {
        const word kind = *at.step++;
        float *place = work + *at.step++;
        EACH_LAYER(RUN_LAYER)
        if (kind == STEP_output) {
            for (size_t k = 0; k < MODEL_OUTPUTS; k++)
                out[k] += *share * place[k];
            share++;
        }
    }
    for (size_t k = 0; k < MODEL_OUTPUTS; k++)
        out[k] = FINISH[0] * out[k] + FINISH[1];
}
