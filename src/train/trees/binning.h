/* A job's rows as the small codes that histograms are made of. */
#ifndef SAEP_TRAIN_TREES_BINNING_H
#define SAEP_TRAIN_TREES_BINNING_H

#include "kernels/histogram.h"
#include "net/forest.h"
#include "train/job.h"

/* One way to split a feature. A number with missing values has two: they go left, or right. */
struct binned_column {
    int feature, codes;
    enum tree_test test;
    int direction;              /* in which the outputs must go with it, or 0 */
    int usual_code;             /* of missing values, where no training row has one; or -1 */
    uint8_t code_of[MOST_BINS]; /* by the forest's bin */
    uint8_t bin_of[MOST_BINS];  /* of the split at each code */
};

enum { STRIDE_UNIT = 1 << 16 };

struct binned_block {
    struct coded_block coded; /* the training rows, then the held ones */
    size_t first_bin;         /* the bins of the blocks before it */
    /* Per column: its splits, and in STRIDE_UNITs how far apart those are that a node tries. */
    uint32_t splits[BLOCK_COLUMNS], strides[BLOCK_COLUMNS];
    float directions[BLOCK_COLUMNS];
    bool constrained;
};

struct binning {
    struct binned_column *columns; /* filled up to whole blocks with ones that have no codes */
    struct binned_block *blocks;
    size_t block_count, bins;
};

/* Free it even if this fails. */
saep_status binning_create(struct run *run, const struct job *job, struct binning *binning,
                           saep_error *error);
void binning_free(struct binning *binning);

/* The split of `code`, or of the codes up to it, from the others. */
struct tree_split binning_split(const struct binned_column *column, int code);

/* Whether those are its right side: a level is, and so are missing values alone. */
static inline bool binning_code_goes_right(const struct binned_column *column, int code) {
    return column->test == TEST_EQUAL || (column->test == TEST_ABOVE_AND_KNOWN && code == 0);
}

#endif
