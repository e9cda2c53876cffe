#pragma once
#include "fixed_weigh.h"

/* Volatile, or these loops may become calls of memset and memcpy. */
static INLINE int16_t *put_zeros(int16_t *to, size_t count) {
    while (count--)
        *(volatile int16_t *)to++ = 0;
    return to;
}

static INLINE int16_t *put_values(int16_t *to, const int16_t *from, size_t count) {
    const int16_t *const end = from + count;
    if (count >= 4) {
        const int16_t *const fours = end - count % 4;
        do {
#if defined __GNUC__ && defined __ARM_FEATURE_UNALIGNED
            __builtin_memcpy(to, from, 4);
            __builtin_memcpy(to + 2, from + 2, 4);
#else
            to[0] = from[0];
            to[1] = from[1];
            to[2] = from[2];
            to[3] = from[3];
#endif
            to += 4;
        } while ((from += 4) != fours);
    }
    while (from != end)
        *(volatile int16_t *)to++ = *from++;
    return to;
}

/* What the window sees at one point. Across, its taps are side by side. */
static APART void gather(const int16_t *in, const ROM int32_t *down, int32_t row, int32_t column,
                         int16_t *patch) {
    const ROM int32_t *across = down + 6;
    const int32_t channels = down[-1], line = across[1] * channels, span = across[2] * channels;
    const int32_t start = (column * across[3] - across[4]) * channels;
    const int32_t first = start < 0 ? 0 : start, end = start + span < line ? start + span : line;
    const size_t count = (size_t)(end - first), before = (size_t)(first - start),
                 after = (size_t)(start + span - end);
    for (int32_t y = row * down[3] - down[4], taps = down[2]; taps; taps--, y += down[5])
        if ((uint32_t)y >= (uint32_t)down[1])
            patch = put_zeros(patch, (size_t)span);
        else
            patch = put_zeros(put_values(put_zeros(patch, before), in + y * line + first, count),
                              after);
}

/* Words: those of a dense layer; the patch's place, the side of a max pool, the source's channels,
 * and two axes: the lengths of the output and the source, and the window's size, stride, padding
 * and dilation. The output may overlap the part of the source that has been read. */
static APART void run_convolution(struct tape *at, int16_t *out) {
    const ROM int32_t *word = at->word;
    const int16_t *in = source_at(at, word[5]), *added = source_at(at, word[6]);
    const size_t units = (size_t)word[0];
    int16_t *patch = at->arena + word[7];
    const int32_t side = word[8];
    int32_t sums[CONVOLUTION_UNITS];
    lower_sums(sums, units);
    for (int32_t row = 0; row < side * word[10]; row += side)
        for (int32_t column = 0; column < side * word[16]; column += side, out += units) {
            for (int32_t part = side * side; part--;) {
                gather(in, word + 10, row + (part >> 1), column + (part & 1), patch);
                raise_sums(patch, (size_t)word[1], at->byte, units, sums);
            }
            put_sums(word, at->half, sums, units, added, out);
            added = added ? added + units : NULL;
        }
    at->half += 2 * units;
    at->byte += units * (size_t)word[1];
    at->word += 22;
}
