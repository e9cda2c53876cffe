#include "exponential.h"

static void expected_count(float *out) {
    const float size = *out < 0.0f ? -*out : *out,
                small = exponential(size < 60.0f ? -size : -60.0f);
    *out = *out < 0.0f ? small : 1.0f / small;
    *out = *out < FINISH[2] ? FINISH[2] : *out > FINISH[3] ? FINISH[3] : *out;
}
