#pragma once
#include "cursor.h"
#include "exponential.h"
#include "to_bits.h"

#ifdef HAS_HARD_ACTIVATIONS
static float clip(float x, word activation) {
    const float lifted = activation == APPLY_RELU6 ? x : x + 3.0f;
    const float kept = lifted < 0.0f ? 0.0f : lifted > 6.0f ? 6.0f : lifted;
    if (activation == APPLY_RELU6)
        return kept;
    return kept * (1.0f / 6.0f) * (activation == APPLY_HARD_SWISH ? x : 1.0f);
}
#endif

static float squash(float x, word activation) {
#ifdef HAS_HARD_ACTIVATIONS
    if (activation >= APPLY_RELU6)
        return clip(x, activation);
#endif
    const float small = exponential(x < 0.0f ? x : -x);
    const float sigmoid = (x < 0.0f ? small : 1.0f) / (1.0f + small);
    return activation == APPLY_SILU ? x * sigmoid : sigmoid;
}

/* Scales out[points][units], adds the biases and applies the activation. */
static void complete(struct cursor *at, size_t points, size_t units, word activation, float *out) {
    const size_t size = points * units;
    const uint32_t cut = activation == APPLY_RELU ? 0x80000000u : 0u; /* a float's sign */
    for (size_t unit = 0; unit < units; unit++) {
        const float scale = NEXT_SCALE(at), bias = BIAS(*at->bias++);
        for (size_t i = unit; i < size; i += units) {
            const float value = out[i] * scale + bias;
            out[i] = to_bits(value) & cut ? 0.0f : value;
        }
    }
    for (size_t i = 0; activation > APPLY_RELU && i < size; i++)
        out[i] = squash(out[i], activation);
}
