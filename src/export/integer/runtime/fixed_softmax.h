#pragma once
#include "fixed_fraction.h"
#include "fixed_power.h"
#include "fixed_result.h"

#define GIVES_CLASSES

static void put_probabilities(const int16_t *logits, size_t count, float *out) {
    int32_t most = INT16_MIN;
    uint32_t sum = 0;
    for (size_t k = 0; k < count; k++)
        most = logits[k] > most ? logits[k] : most;
    for (size_t k = 0; k < count; k++)
        sum += fallen((uint32_t)BINARY(most - logits[k]));
    for (size_t k = 0; k < count; k++) {
        const int32_t behind = BINARY(most - logits[k]);
        put_float((int32_t)fraction(falling((uint32_t)behind), sum, 20), -20 - (behind >> 12),
                  out + k);
    }
}
