/* Histograms of gradients for growing trees, on a block of columns at a time. The sums are whole
 * numbers, so they are exact in any order. */
#ifndef SAEP_KERNELS_HISTOGRAM_H
#define SAEP_KERNELS_HISTOGRAM_H

#include "kernels/isa.h"

enum { BLOCK_COLUMNS = 8, MOST_BINS = 256 };

/* A gradient in the upper half and a curvature in the lower, so that one addition adds both. */
typedef uint64_t packed_pair;

static inline int32_t pair_gradient(packed_pair pair) {
    return (int32_t)(pair >> 32);
}

static inline int32_t pair_curvature(packed_pair pair) {
    return (int32_t)(uint32_t)pair;
}

/* One cache line: for each column, the sums on one side of a split. */
struct bin {
    int32_t gradients[BLOCK_COLUMNS], curvatures[BLOCK_COLUMNS];
};

struct pair_units {
    float gradient, curvature;
};

struct coded_block {
    uint8_t *codes; /* [rows][BLOCK_COLUMNS] */
    size_t columns, bins;
    /* -1 where that side is all bins up to the split's, and 0 where it is that bin alone. */
    int32_t ordered[BLOCK_COLUMNS];
};

/* Sums are in their units. */
struct split_scoring {
    size_t bins;
    int32_t gradient, curvature; /* of all the rows */
    float ridge, least_curvature, gain_unit;
    bool accumulate;
    const float *directions; /* optional, per column: 1 or -1 where the step must rise or fall */
};

struct split_search {
    int32_t limits[BLOCK_COLUMNS]; /* only the bins below are considered */
    float gains[BLOCK_COLUMNS];    /* the best; */
    int32_t bins[BLOCK_COLUMNS];   /* and where */
};

struct histogram_kernels {
    /* Rounds to the finest units in which no sum can overflow. Those are not finite if a value is
     * not. */
    struct pair_units (*quantise)(const float *gradients, const float *curvatures, size_t count,
                                  packed_pair *pairs);
    /* The histogram of these rows, which is also taken from the optional `whole`. */
    void (*count)(const struct coded_block *block, const packed_pair *pairs, const uint32_t *rows,
                  size_t count, struct bin *histogram, struct bin *whole);
    /* gains[bins][BLOCK_COLUMNS]: twice what a Newton step on each side gains over one on both; 0
     * for a side with too little curvature. */
    void (*score)(const struct split_scoring *scoring, const struct bin *histogram, float *gains);
    void (*search)(const float *gains, size_t bins, struct split_search *search);
    /* The place of the first of the largest, where none is negative. */
    size_t (*largest)(const float *gains, size_t count);
};

ISA_DECLARE(histogram_kernels);

#endif
