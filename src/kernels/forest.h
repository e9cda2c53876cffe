/* Trees on many rows at once: every split is tried on all of them, with a byte for a row. That
 * reads a forest once and in order, where walking it waits for each node. */
#ifndef SAEP_KERNELS_FOREST_H
#define SAEP_KERNELS_FOREST_H

#include "kernels/isa.h"

enum { SWEPT_ROWS = 64, SUMMED_TREES = 8 };

/* A row stands at the leftmost leaf of the node that it has reached. A split comes before those
 * below it. Leaves are numbered by a page and a place on it, each a byte. */
struct __attribute__((may_alias)) swept_split {
    uint16_t feature;
    uint8_t low, span; /* of the bins that go right, plus 128: processors compare with a sign */
    uint8_t place, page, step, right_page;
};

static inline struct swept_split swept_split_of(uint32_t feature, uint32_t low, uint32_t span,
                                                uint32_t left_leaf, uint32_t right_leaf) {
    return (struct swept_split){(uint16_t)feature,         (uint8_t)(low + 128),
                                (uint8_t)(span + 128),     (uint8_t)left_leaf,
                                (uint8_t)(left_leaf >> 8), (uint8_t)(right_leaf - left_leaf),
                                (uint8_t)(right_leaf >> 8)};
}

struct sweep {
    const uint8_t *bins; /* [features][SWEPT_ROWS] */
    size_t rows, units, trees;
    const uint32_t *words; /* a tree's first counts its splits, and it has one for each leaf */
    const struct swept_split *splits;
    const float *leaves; /* [leaves][units] */
    float *outputs;
    size_t output_stride;
};

struct forest_kernels {
    /* Adds to the outputs the leaves of SUMMED_TREES trees at a time. */
    void (*sweep)(const struct sweep *sweep);
};

ISA_DECLARE(forest_kernels);

#endif
