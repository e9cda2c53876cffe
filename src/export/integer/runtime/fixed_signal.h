#pragma once
#include "fixed_numbers.h"

/* One sample of each channel. Words: each one's centre. Halves: its fraction bits and its ratio. */
static APART void encode_sample(const struct tape *at, size_t channels, const void *sample,
                                int bits, int16_t *in) {
    for (size_t k = 0; k < channels; k++) {
        const int32_t value = number_at(sample, k, bits, at->half[2 * k]);
        in[k] = (int16_t)(value == INT32_MIN
                              ? INT16_MIN
                              : clamped(scaled(value - at->word[k], at->half[2 * k + 1]), FULL));
    }
}

/* A missing sample repeats the one before it. A signal that ends in them is stretched. */
static APART void fill_gaps(int16_t *in, size_t length, size_t channels) {
    size_t known = length * channels;
    while (known > 1 && in[known - 1] == INT16_MIN)
        known--;
    const size_t used = (known + channels - 1) / channels;
    for (size_t k = 0; k < channels; k++) {
        size_t first = k;
        while (first < known && in[first] == INT16_MIN)
            first += channels;
        int16_t held = (int16_t)(first < known && in[first] != INT16_MIN ? in[first] : 0);
        for (size_t i = k; i < used * channels; i += channels)
            in[i] = held = (int16_t)(in[i] == INT16_MIN ? held : in[i]);
    }
    for (size_t t = length - 1; used < length && t > 0; t--) {
        const int32_t last = (int32_t)length - 1, place = (int32_t)t * (int32_t)(used - 1);
        const size_t low = (size_t)(place / last) * channels,
                     high = low + channels < known ? low + channels : low;
        for (size_t k = 0; k < channels; k++)
            in[t * channels + k] =
                (int16_t)(in[low + k] +
                          place % last * ((int32_t)in[high + k] - in[low + k]) / last);
    }
}
