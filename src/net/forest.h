/* A forest is a layer whose output is the sum of its trees' leaves. Its weights are the leaves'
 * values, tree after tree and from left to right. It has a word for each leaf too: a tree's first
 * word counts its splits, and the splits follow, each before its left and then its right side. */
#ifndef SAEP_NET_FOREST_H
#define SAEP_NET_FOREST_H

#include "net/network.h"

enum { MOST_TREE_FEATURES = 1 << 12, MOST_TREE_LEAVES = 1 << 10, MOST_TREE_SLOTS = 254 };

/* Which rows go right. The bin of a missing value is above all others. */
enum tree_test { TEST_ABOVE, TEST_ABOVE_AND_KNOWN, TEST_EQUAL, TEST_COUNT };

struct tree_split {
    uint32_t feature, bin, test;
    uint32_t left_splits;
};

static inline uint32_t split_to_word(struct tree_split split) {
    return split.feature | split.bin << 12 | split.test << 20 | split.left_splits << 22;
}

static inline struct tree_split split_of_word(uint32_t word) {
    return (struct tree_split){word & 0xfff, word >> 12 & 0xff, word >> 20 & 3, word >> 22};
}

/* Trees see a position as a bin, of which there are this many to a slot. The offset keeps round
 * numbers away from the bins' edges, where rounding would decide their side. */
#define BIN_OFFSET 0.0019F
static inline float bins_per_slot(int slots) {
    const int whole = (MOST_TREE_SLOTS - 1) / MAX(1, slots - 1);
    return (float)whole; /* 0 where trees cannot read the feature */
}

static inline uint8_t bin_of_position(float position, float per_slot) {
    return (uint8_t)(int)((position + BIN_OFFSET) * per_slot);
}

static inline uint8_t missing_bin(int slots) {
    return bin_of_position((float)(slots - 1), bins_per_slot(slots));
}

/* Whether the words are trees, on features that the network has. */
bool forest_is_sound(const struct network *network, const struct layer *layer);

/* For predicting, the trees are laid out anew in this many floats. */
size_t forest_packed_floats(const struct network *network, const struct layer *layer);
void forest_pack(const struct network *network, const struct layer *layer, float *packed);

struct forest_rows {
    const float *positions;
    float *outputs;
    size_t count, position_stride, output_stride;
};

void forest_predict(const struct network *network, const struct layer *layer, const float *packed,
                    struct forest_rows rows);

#endif
