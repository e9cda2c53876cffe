#include "cursor.h"

/* A split is its feature, its bin, its test and the splits on its left: 12, 8, 2 and 10 bits. */
static int goes_right(uint32_t split, const float *positions) {
    const size_t feature = split & 0xfffu;
    const uint32_t known = (uint32_t)FEATURES[3 * feature + 2] - 1u;
    const uint32_t per_slot = known ? 253u / known : 253u;
    const uint32_t bin = (uint32_t)((positions[feature] + 0.0019f) * (float)per_slot);
    const uint32_t own = split >> 12 & 0xffu, test = split >> 20 & 3u;
    return test == 2u ? bin == own : bin > own && (test == 0u || bin < known * per_slot);
}

/* units, trees */
static void forest(struct cursor *at, const float *positions, float *out) {
    const size_t units = *at->step++;
    for (size_t unit = 0; unit < units; unit++)
        out[unit] = 0.0f;
    for (word trees = *at->step++; trees > 0; trees--) {
        const uint32_t *split = TREES + at->split + 1;
        const size_t leaves = (size_t)TREES[at->split] + 1;
        const weight_type *leaf = at->weight;
        for (size_t below = leaves - 1; below > 0;) {
            const size_t left = *split >> 22;
            const size_t passed = goes_right(*split, positions) ? left + 1 : 0;
            below = passed ? below - passed : left;
            split += 1 + (passed ? left : 0);
            leaf += passed * units;
        }
        const float scale = NEXT_SCALE(at);
        for (size_t unit = 0; unit < units; unit++)
            out[unit] += scale * WEIGHT(leaf[unit]);
        at->weight += leaves * units;
        at->split += leaves;
    }
}
