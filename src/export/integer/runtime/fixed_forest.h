#pragma once
#include "fixed.h"

/* A split is its feature, its bin, its test and the splits on its left: 12, 8, 2 and 10 bits. */
static INLINE size_t find_leaf(const ROM int32_t *split, size_t below, const int16_t *bins) {
    size_t leaf = 0;
    while (below) {
        const uint32_t word = (uint32_t)*split++;
        const int bin = bins[word << 20 >> 20], own = (int)(word >> 12 & 255);
        const size_t left = (size_t)(word >> 22);
        if (word & 0x200000 ? bin == own : bin > own && (bin < 255 || !(word & 0x100000))) {
            split += left;
            leaf += left + 1;
            below -= left + 1;
        } else {
            below = left;
        }
    }
    return leaf;
}

/* Words: units, trees, features and the bins' place; then the splits. Halves: each feature's bins
 * for 256 positions, and its missing position; each tree's splits and factor; the ratio. */
static APART void run_forest(struct tape *at, int16_t *out) {
    const size_t units = (size_t)at->word[0];
    const ROM int32_t *split = at->word + 4;
    const ROM int16_t *half = at->half;
    const ROM int8_t *leaves = at->byte;
    int16_t *bins = at->arena + at->word[3];
    int32_t sums[FOREST_UNITS];
    for (size_t i = 0; i < (size_t)at->word[2]; i++, half += 2)
        bins[i] =
            (int16_t)(at->in[i] >= half[1] ? 255 : (2 * (int32_t)at->in[i] + 1) * half[0] >> 9);
    for (size_t unit = 0; unit < units; unit++)
        ((volatile int32_t *)sums)[unit] = 0; /* or it may become a call of memset */
    for (const ROM int16_t *end = half + 2 * at->word[1]; half < end; half += 2) {
        const ROM int8_t *leaf = leaves + units * find_leaf(split, (size_t)half[0], bins);
        for (size_t unit = 0; unit < units; unit++)
            sums[unit] += (int32_t)leaf[unit] * half[1];
        leaves += units * (size_t)(half[0] + 1);
        split += half[0];
    }
    for (size_t unit = 0; unit < units; unit++)
        out[unit] = saturated(scaled(sums[unit], *half));
    at->word = split;
    at->half = half + 1;
    at->byte = leaves;
}
