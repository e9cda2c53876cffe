#pragma once
#include "fixed_floats.h"

/* Positive floats are in the order of their bits. */
int model_decide(const float *out) {
#if MODEL_OUTPUTS == 1
    return (int32_t)bits_at(out) > 0;
#elif defined MODEL_THRESHOLD
    static const float threshold = MODEL_THRESHOLD;
    return bits_at(out + MODEL_POSITIVE) >= bits_at(&threshold) ? MODEL_POSITIVE
                                                                : 1 - MODEL_POSITIVE;
#else
    int likeliest = 0;
    for (int k = 1; k < MODEL_OUTPUTS; k++)
        likeliest = bits_at(out + k) > bits_at(out + likeliest) ? k : likeliest;
    return likeliest;
#endif
}

int model_decide_int16(const int16_t *out) {
#if MODEL_OUTPUTS == 1
    return *out > 0;
#elif defined MODEL_THRESHOLD
    return (int32_t)out[MODEL_POSITIVE] - out[1 - MODEL_POSITIVE] >= LEAST_LEAD
               ? MODEL_POSITIVE
               : 1 - MODEL_POSITIVE;
#else
    int likeliest = 0;
    for (int k = 1; k < MODEL_OUTPUTS; k++)
        likeliest = out[k] > out[likeliest] ? k : likeliest;
    return likeliest;
#endif
}
