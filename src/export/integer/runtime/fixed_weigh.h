#pragma once
#include "fixed_places.h"

/* Two units' sums, which may wrap on the way. Of each four weights the middle two are swapped. */
static INLINE void sum_pair(const int16_t *in, size_t inputs, const ROM int8_t *first,
                            const ROM int8_t *second, uint32_t *sums) {
    uint32_t a = 0, b = 0;
    const int16_t *end = in + inputs / 4 * 4;
#if defined(__ARM_FEATURE_DSP) && defined(__ARM_FEATURE_UNALIGNED) &&                              \
    !defined(__ARM_BIG_ENDIAN) && defined(__thumb2__)
    uint32_t x, y, w, v;
    if (in != end)
        __asm__("1: ldr %[y], [%[in], #4]\n ldr %[x], [%[in]], #8\n"
                "ldr %[w], [%[first]], #4\n sxtb16 %[v], %[w]\n sxtb16 %[w], %[w], ror #8\n"
                "smlad %[a], %[x], %[v], %[a]\n smlad %[a], %[y], %[w], %[a]\n"
                "ldr %[w], [%[second]], #4\n sxtb16 %[v], %[w]\n sxtb16 %[w], %[w], ror #8\n"
                "smlad %[b], %[x], %[v], %[b]\n smlad %[b], %[y], %[w], %[b]\n"
                "cmp %[in], %[end]\n bne 1b"
                : [a] "+r"(a), [b] "+r"(b), [in] "+r"(in), [first] "+r"(first),
                  [second] "+r"(second), [x] "=&r"(x), [y] "=&r"(y), [w] "=&r"(w), [v] "=&r"(v)
                : [end] "r"(end)
                : "cc", "memory");
#else
    for (; in != end; in += 4, first += 4, second += 4) {
        int32_t x = in[0];
        a += (uint32_t)(x * first[0]);
        b += (uint32_t)(x * second[0]);
        x = in[1];
        a += (uint32_t)(x * first[2]);
        b += (uint32_t)(x * second[2]);
        x = in[2];
        a += (uint32_t)(x * first[1]);
        b += (uint32_t)(x * second[1]);
        x = in[3];
        a += (uint32_t)(x * first[3]);
        b += (uint32_t)(x * second[3]);
    }
#endif
    for (size_t i = 0; i < inputs % 4; i++) {
        a += (uint32_t)((int32_t)in[i] * first[i]);
        b += (uint32_t)((int32_t)in[i] * second[i]);
    }
    sums[0] = a;
    sums[1] = b;
}

/* Words: units, inputs, the least output, the biases' factor, and that of `other` in 256ths. With
 * a factor of 0, the larger of a unit and `other` is kept. Halves: each unit's ratio and bias. */
static APART void weigh(const struct tape *at, const int16_t *in, int16_t *out,
                        const int16_t *other) {
    const ROM int32_t *word = at->word;
    const ROM int16_t *half = at->half;
    const ROM int8_t *weights = at->byte;
    const size_t units = (size_t)word[0], inputs = (size_t)word[1];
    uint32_t sums[2];
    sums[1] = 0;
    for (size_t unit = 0; unit < units; unit++, half += 2, weights += inputs) {
        if (unit % 2)
            sums[0] = sums[1];
        else
            sum_pair(in, inputs, weights, unit + 1 < units ? weights + inputs : weights, sums);
        int32_t value = scaled((int32_t)sums[0], half[0]) + half[1] * word[3];
        value = value < word[2] ? word[2] : value;
        if (other)
            value = word[4]               ? value + (other[unit] * word[4] >> 8)
                    : value > other[unit] ? value
                                          : other[unit];
        out[unit] = saturated(value);
    }
}

static void pass_units(struct tape *at, size_t words) {
    at->half += 2 * (size_t)at->word[0];
    at->byte += (size_t)at->word[0] * (size_t)at->word[1];
    at->word += words;
}
