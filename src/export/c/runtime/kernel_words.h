#pragma once
#include "stretches.h"

/* A dilated feature is its gain, its part of the time, its taps that weigh 2 and not -1, the seed
 * of its channels, its dilation, and whether it reads changes: 4, 4, 9, 8, 6 and 1 bits. */
static size_t dilation_of(uint32_t feature, size_t length) {
    const uint32_t code = feature >> 25 & 63u;
    const size_t wanted = code < 8u ? code : (8u + code % 8u) << (code / 8u - 1u);
    const size_t dilation = wanted < (length - 1) / 8 ? wanted : (length - 1) / 8;
    return dilation ? dilation : 1;
}

static size_t part_of(uint32_t feature, size_t length, size_t *count) {
    const uint32_t part = feature >> 4 & 15u;
    const size_t padding = 4 * dilation_of(feature, length);
    if (part >= 2u)
        return stretch(length, part < 5u ? 1u : 2u, part < 5u ? part - 2u : part - 5u, count);
    *count = part && length > 2 * padding ? length - 2 * padding : length;
    return (length - *count) / 2;
}

static size_t channels_of(uint32_t feature, size_t channels, size_t *chosen) {
    uint32_t state = feature >> 17 & 255u;
    size_t count = state & 2u ? 2u << (state & 1u) : 1u;
    count = count < channels ? count : channels;
    for (size_t i = 0; i < count; i++) {
        state = (state ^ state >> 15) * 0x2c1b3c6du + 0x297a2d39u;
        chosen[i] = (size_t)((state >> 16) % channels);
    }
    return count;
}
