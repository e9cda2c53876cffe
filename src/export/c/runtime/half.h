#pragma once
#include "bits.h"

#if defined __GNUC__ && defined __arm__ && defined __ARM_FP && defined __ARM_FEATURE_FMA
/* These floating-point units have an instruction for it. */
__attribute__((always_inline)) static inline float from_half(uint16_t half) {
    float value;
    __asm__("vcvtb.f32.f16 %0, %1" : "=t"(value) : "t"(from_bits(half)));
    return value;
}
#else
static float from_half(uint16_t half) {
    const uint32_t rest = half & 0x7fffu;
    const float size =
        rest < 0x400u ? (float)rest / 16777216.0f : from_bits((rest << 13) + 0x38000000u);
    return half & 0x8000u ? -size : size;
}
#endif
