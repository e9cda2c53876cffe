#pragma once
#include "cursor.h"
#include "exponential.h"

/* out[units] += in[inputs] * weights[inputs][units] */
static void accumulate(const float *in, size_t inputs, const weight_type *weights, size_t units,
                       float *out) {
    for (size_t i = 0; i < inputs; i++, weights += units) {
        const float x = in[i];
        if (x > 0.0f || x < 0.0f)
            for (size_t unit = 0; unit < units; unit++)
                out[unit] += x * WEIGHT(weights[unit]);
    }
}

static float activate(float x, word activation) {
    if (activation == APPLY_NONE || activation == APPLY_RELU)
        return activation == APPLY_RELU && x < 0.0f ? 0.0f : x;
    const float small = exponential(x < 0.0f ? x : -x);
    const float sigmoid = (x < 0.0f ? small : 1.0f) / (1.0f + small);
    return activation == APPLY_SILU ? x * sigmoid : sigmoid;
}

/* Scales out[points][units], adds the biases and applies the activation. */
static void complete(struct cursor *at, size_t points, size_t units, word activation, float *out) {
    for (size_t unit = 0; unit < units; unit++) {
        const float scale = NEXT_SCALE(at), bias = BIAS(*at->bias++);
        for (size_t i = unit; i < points * units; i += units)
            out[i] = activate(out[i] * scale + bias, activation);
    }
}
