#pragma once

/* Floats are only ever moved, and taken apart as integers. */
union float_bits {
    float value;
    uint32_t bits;
};

static INLINE uint32_t bits_at(const float *value) {
    union float_bits both;
    both.value = *value;
    return both.bits;
}
