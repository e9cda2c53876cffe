#pragma once
#include "exponential.h"

static void probabilities(float *logits, size_t count) {
    float largest = logits[0], sum = 0.0f;
    for (size_t k = 1; k < count; k++)
        largest = logits[k] > largest ? logits[k] : largest;
    for (size_t k = 0; k < count; k++)
        sum += logits[k] = exponential(logits[k] - largest);
    for (size_t k = 0; k < count; k++)
        logits[k] /= sum;
}
