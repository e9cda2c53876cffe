#pragma once
#include "fixed.h"

/* An axis is as a convolution's. Gives where a tap reads; beyond the source, less than 0. */
static INLINE int32_t tap_at(const ROM int32_t *axis, int32_t point, int32_t tap) {
    const int32_t at = point * axis[3] - axis[4] + tap * axis[5];
    return at < axis[1] ? at : -1;
}
