#pragma once
#include "fixed_places.h"

/* Raises each of `sums` to its unit's sum, which may wrap on the way. Two units go together: four
 * weights of each in turn, with the middle two swapped, and then the rest one of each. */
static APART const ROM int8_t *raise_sums(const int16_t *in, size_t inputs,
                                          const ROM int8_t *weight, size_t units, int32_t *sums) {
    const int16_t *const fours = in + inputs / 4 * 4, *const end = in + inputs;
    for (const int32_t *const last = sums + units / 2 * 2; sums != last; sums += 2) {
        const int16_t *x = in;
        uint32_t a = 0, b = 0;
#if defined __ARM_FEATURE_DSP && defined __ARM_FEATURE_UNALIGNED && defined __thumb2__ &&          \
    !defined __ARM_BIG_ENDIAN
        uint32_t low, high, even, odd;
        if (x != fours)
            __asm__("1: ldr %[high], [%[x], #4]\n ldr %[low], [%[x]], #8\n"
                    "ldr %[odd], [%[weight]], #4\n"
                    "sxtb16 %[even], %[odd]\n sxtb16 %[odd], %[odd], ror #8\n"
                    "smlad %[a], %[low], %[even], %[a]\n smlad %[a], %[high], %[odd], %[a]\n"
                    "ldr %[odd], [%[weight]], #4\n"
                    "sxtb16 %[even], %[odd]\n sxtb16 %[odd], %[odd], ror #8\n"
                    "smlad %[b], %[low], %[even], %[b]\n smlad %[b], %[high], %[odd], %[b]\n"
                    "cmp %[x], %[fours]\n bne 1b"
                    : [a] "+r"(a), [b] "+r"(b), [x] "+r"(x), [weight] "+r"(weight),
                      [low] "=&r"(low), [high] "=&r"(high), [even] "=&r"(even), [odd] "=&r"(odd)
                    : [fours] "r"(fours)
                    : "cc", "memory");
#else
        for (; x != fours; x += 4, weight += 8) {
            a += (uint32_t)((int32_t)x[0] * weight[0]);
            b += (uint32_t)((int32_t)x[0] * weight[4]);
            a += (uint32_t)((int32_t)x[1] * weight[2]);
            b += (uint32_t)((int32_t)x[1] * weight[6]);
            a += (uint32_t)((int32_t)x[2] * weight[1]);
            b += (uint32_t)((int32_t)x[2] * weight[5]);
            a += (uint32_t)((int32_t)x[3] * weight[3]);
            b += (uint32_t)((int32_t)x[3] * weight[7]);
        }
#endif
        for (; x != end; x++, weight += 2) {
            a += (uint32_t)((int32_t)*x * weight[0]);
            b += (uint32_t)((int32_t)*x * weight[1]);
        }
        if ((int32_t)a > sums[0])
            sums[0] = (int32_t)a;
        if ((int32_t)b > sums[1])
            sums[1] = (int32_t)b;
    }
    uint32_t sum = 0;
    while (units % 2 && in != end)
        sum += (uint32_t)((int32_t)*in++ * *weight++);
    if (units % 2 && (int32_t)sum > *sums)
        *sums = (int32_t)sum;
    return weight;
}

static void lower_sums(int32_t *sums, size_t units) {
    do
        *sums++ = INT32_MIN;
    while (--units);
}

/* Words: units, inputs, the least output, the biases' factor, and that of `added` in 256ths.
 * Halves: each unit's ratio and bias. It lowers the sums again. */
static APART void put_sums(const ROM int32_t *word, const ROM int16_t *half, int32_t *sums,
                           size_t units, const int16_t *added, int16_t *out) {
    const int32_t least = word[2], factor = word[3];
    do {
        int32_t value = scaled(*sums, half[0]) + half[1] * factor;
        *sums++ = INT32_MIN;
        half += 2;
        value = value < least ? least : value;
        if (added)
            value += *added++ * word[4] >> 8;
        *out++ = saturated(value);
    } while (--units);
}
