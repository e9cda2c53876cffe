#include "cursor.h"
#include "kernel_words.h"

static void mix_channels(uint32_t feature, const float *in, size_t length, size_t channels,
                         float *mixed) {
    size_t chosen[4];
    const size_t count = channels_of(feature, channels, chosen);
    for (size_t t = 0; t < length; t++) {
        mixed[t] = 0.0f;
        for (size_t i = 0; i < count; i++)
            mixed[t] += in[t * channels + chosen[i]];
    }
    for (size_t t = 0; feature >> 31 && t < length; t++)
        mixed[t] = t + 1 < length ? mixed[t + 1] - mixed[t] : 0.0f;
}

static void convolve_dilated(uint32_t feature, const float *mixed, size_t length, float *sums) {
    const uint32_t taps = feature >> 8 & 511u;
    const size_t dilation = dilation_of(feature, length);
    for (size_t t = 0; t < length; t++)
        sums[t] = taps ? 0.0f : mixed[t];
    for (size_t tap = 0; taps && tap < 9; tap++) {
        const float weight = taps >> tap & 1u ? 2.0f : -1.0f;
        const size_t late = tap < 4 ? (4 - tap) * dilation : 0,
                     early = tap > 4 ? (tap - 4) * dilation : 0;
        for (size_t t = late; t + early < length; t++)
            sums[t] += weight * mixed[t + early - late];
    }
}

/* units; the source's place, length, width and channels */
static void dilated(struct cursor *at, float *work, float *out) {
    const word *step = at->step;
    const size_t length = step[2];
    float *mixed = work + SCRATCH_AT, *sums = mixed + length;
    for (size_t unit = 0; unit < step[0]; unit++, at->split++, at->bias += 2) {
        const uint32_t feature = TREES[at->split];
        const uint32_t change = unit ? feature ^ TREES[at->split - 1] : UINT32_MAX;
        if (change & 0x81fe0000u)
            mix_channels(feature, work + step[1], length, (size_t)step[3] * step[4], mixed);
        if (change >> 8)
            convolve_dilated(feature, mixed, length, sums);
        const float gain = 0.5f * (float)((uint32_t)1 << (feature & 15u)),
                    offset = BIAS(at->bias[0]);
        size_t count;
        const float *part = sums + part_of(feature, length, &count);
        float sum = 0.0f;
        for (size_t t = 0; t < count; t++) {
            const float value = gain * part[t] + offset;
            sum += value > 1.0f ? 1.0f : value < -1.0f ? -1.0f : value;
        }
        out[unit] = sum / (float)count - BIAS(at->bias[1]);
    }
    at->step += 5;
}
