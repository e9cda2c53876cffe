#pragma once
#include "fixed.h"
#include "fixed_floats.h"
#include "fixed_shift.h"

enum { FLOATS = 999 };

/* Of int32_t with `bits` fraction bits, or of FLOATS. It gets `wanted` bits; missing is INT32_MIN.
 */
static int32_t number_at(const void *numbers, size_t index, int bits, int wanted) {
    if (!numbers)
        return INT32_MIN;
    if (bits != FLOATS) {
        const int32_t value = ((const int32_t *)numbers)[index];
        return value == INT32_MIN ? value : shifted(value, wanted - bits);
    }
    const uint32_t all = bits_at((const float *)numbers + index);
    const int exponent = (int)(all >> 23 & 255);
    const int32_t size = exponent ? (int32_t)(all & 0x7fffff) | 0x800000 : 0;
    return exponent == 255 ? INT32_MIN : shifted(all >> 31 ? -size : size, exponent - 150 + wanted);
}
