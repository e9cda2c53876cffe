#pragma once
#include "fixed_places.h"
#include "fixed_shift.h"
#include "kernel_words.h"

/* A half float that is normal or 0, with so many fraction bits. */
static int32_t half_at(int16_t half, int bits) {
    const int exponent = (int)((uint16_t)half >> 10 & 31);
    const int32_t size = exponent ? shifted(1024 + (half & 1023), exponent - 25 + bits) : 0;
    return half < 0 ? -size : size;
}

/* A sum of several channels has fewer fraction bits. Gives how many fewer. */
static int mix_channels(uint32_t feature, const int16_t *in, size_t length, size_t channels,
                        int16_t *mixed) {
    size_t chosen[4];
    const size_t count = channels_of(feature, channels, chosen);
    const int shift = (int)(count / 2);
    for (size_t t = 0; t < length; t++, in += channels) {
        int32_t sum = shift;
        for (size_t i = 0; i < count; i++)
            sum += in[chosen[i]];
        mixed[t] = saturated(sum >> shift);
    }
    for (size_t t = 0; feature >> 31 && t < length; t++)
        mixed[t] = t + 1 < length ? saturated((int32_t)mixed[t + 1] - mixed[t]) : 0;
    return shift;
}

/* Words: units; the source's place, length, channels and fraction bits; the place of a channel's
 * samples; then the features. Halves: each one's offset as a half float, and its centre. */
static APART void run_dilated(struct tape *at, int16_t *out) {
    const ROM int32_t *word = at->word, *features = word + 6;
    const size_t length = (size_t)word[2];
    int16_t *mixed = at->arena + word[5];
    for (size_t unit = 0, shift = 0; unit < (size_t)word[0]; unit++, at->half += 2) {
        const uint32_t feature = (uint32_t)features[unit];
        if (!unit || (feature ^ (uint32_t)features[unit - 1]) & 0x81fe0000)
            shift = (size_t)mix_channels(feature, source_at(at, word[1]), length, (size_t)word[3],
                                         mixed);
        /* An edge is 2^wide of the sums' sixteenths. */
        const int wide = (int)word[4] - (int)shift + 5 - (int)(feature & 15);
        const int32_t offset = half_at(at->half[0], wide);
        const int32_t edge = (int32_t)1 << (wide > 0 ? wide : 0);
        const size_t step = dilation_of(feature, length);
        const unsigned taps = (unsigned)(feature >> 8 & 511);
        size_t count, t = part_of(feature, length, &count);
        int32_t total = 0;
        for (const size_t end = t + count; t < end; t++) {
            int32_t sum = taps ? 0 : mixed[t];
            size_t from = t - 4 * step; /* which wraps before the start */
            for (unsigned rest = taps ? taps | 512 : 1; rest > 1; rest >>= 1, from += step)
                if (from < length)
                    sum += rest & 1 ? 2 * (int32_t)mixed[from] : -(int32_t)mixed[from];
            total += clamped(16 * sum + offset, edge) * 4096 >> (wide > 0 ? wide : 0);
        }
        out[unit] = saturated(2 * total / (int32_t)count - at->half[1]);
    }
    at->word = features + word[0];
}
