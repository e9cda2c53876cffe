#pragma once
#include "fixed.h"
#include "fixed_floats.h"

/* value * 2^exponent, towards 0. */
static void put_float(int32_t value, int32_t exponent, float *to) {
    union float_bits both;
    uint32_t size = value < 0 ? 0 - (uint32_t)value : (uint32_t)value;
    for (exponent += 158; size && !(size >> 31); exponent--)
        size <<= 1;
    exponent = exponent > 254 ? 254 : exponent;
    both.bits = size && exponent > 0
                    ? ((uint32_t)value & 0x80000000) | (uint32_t)exponent << 23 | size << 1 >> 9
                    : 0;
    *to = both.value;
}

/* From a natural logarithm with eight fraction bits to one of base 2 with twelve. */
#define BINARY(logarithm) ((logarithm)*5909 >> 8)
