#pragma once
#include "fixed_places.h"

/* An axis is the lengths of the output and the source, and the window's size, stride, padding and
 * dilation. Gives where a tap reads; beyond the source, which is zeros, -1. */
static INLINE int32_t tap_at(const ROM int32_t *axis, int32_t point, int32_t tap) {
    const int32_t at = point * axis[3] - axis[4] + tap * axis[5];
    return at < axis[1] ? at : -1;
}
