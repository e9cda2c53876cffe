#pragma once
#include "bits.h"

static float from_half(uint16_t half) {
    const uint32_t rest = half & 0x7fffu;
    const float size =
        rest < 0x400u ? (float)rest / 16777216.0f : from_bits((rest << 13) + 0x38000000u);
    return half & 0x8000u ? -size : size;
}
