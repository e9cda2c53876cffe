#pragma once

/* Of the stretches that are a 2^level-th as long, and overlap by half. Gives its first sample. */
static size_t stretch(size_t length, uint32_t level, uint32_t place, size_t *count) {
    const uint32_t last = (2u << level) - 2u;
    *count = length >> level ? length >> level : 1;
    return last ? (size_t)((place < last ? place : last) * (length - *count) / last) : 0;
}
