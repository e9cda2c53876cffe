#pragma once
#include "bits.h"

/* To seven digits, for x up to 0. */
static float exponential(float x) {
    if (!(x > -80.0f))
        return 0.0f;
    const int twos = (int)(x * 1.44269504f - 0.5f);
    const float rest = x - (float)twos * 0.693359375f + (float)twos * 2.12194440e-4f;
    static const float INVERSE_FACTORIALS[] = {
        1.0f, 1.0f, 1.0f / 2.0f, 1.0f / 6.0f, 1.0f / 24.0f, 1.0f / 120.0f, 1.0f / 720.0f};
    float sum = 1.0f / 5040.0f;
    for (int n = 6; n >= 0; n--)
        sum = sum * rest + INVERSE_FACTORIALS[n];
    return sum * from_bits((uint32_t)(twos + 127) << 23);
}
