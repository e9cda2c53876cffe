/* Histograms of gradients for growing trees, on a block of columns at a time. A bin is one cache
 * line: each column's sums of gradients and of curvatures, in pairs. */
#ifndef SAEP_KERNELS_HISTOGRAM_H
#define SAEP_KERNELS_HISTOGRAM_H

#include "kernels/isa.h"

enum { BLOCK_COLUMNS = 8, BIN_FLOATS = 2 * BLOCK_COLUMNS, MOST_BINS = 256 };

struct split_scoring {
    size_t bins;
    /* [BIN_FLOATS]: 1 where one side of a split is the bins up to one, and 0 where it is one bin.
     */
    const float *ordered;
    float gradient, curvature; /* of all the rows */
    float ridge, least_curvature;
    bool accumulate;
    const float *directions; /* optional, [BIN_FLOATS]: 1 or -1 where the step must rise or fall */
};

/* Each array has a column's value twice, as a bin has. */
struct split_search {
    uint32_t seeds[BIN_FLOATS];
    int32_t chances[BIN_FLOATS]; /* that a bin is considered, out of ALL_CHANCES */
    float gains[BIN_FLOATS];     /* the best so far; */
    int32_t bins[BIN_FLOATS];    /* and where */
};

enum { ALL_CHANCES = 1 << 24 };

struct histogram_kernels {
    /* Adds pairs[row][2] to the bins codes[row][BLOCK_COLUMNS] of these rows. */
    void (*add_rows)(const uint8_t *codes, const float *pairs, const uint32_t *rows, size_t count,
                     float *histogram);
    void (*subtract)(const float *part, size_t bins, float *histogram);
    /* gains[bins][BIN_FLOATS]: twice what a Newton step on each side gains over one on both; 0 for
     * a side with too little curvature. */
    void (*score)(const struct split_scoring *scoring, const float *histogram, float *gains);
    void (*search)(const float *gains, size_t bins, struct split_search *search);
};

ISA_DECLARE(histogram_kernels);

#endif
