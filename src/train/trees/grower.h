/* Growing one tree on the rows' gradients: the best leaf first, or a whole level at a time. */
#ifndef SAEP_TRAIN_TREES_GROWER_H
#define SAEP_TRAIN_TREES_GROWER_H

#include "train/trees/binning.h"

struct split_choice {
    float gain; /* 0: there is none */
    int column, code;
};

/* A node's rows are a range of each of two lists: those that the tree learns from, and the rest. */
enum { LEARNED, OTHERS };

struct tree_node {
    struct rows rows[2];
    packed_pair sums[MOST_PLANES];   /* of the learned rows */
    packed_pair chosen[MOST_PLANES]; /* of those that have the choice's code, or one up to it */
    double low, high;                /* of its steps, for the constraints above it to hold */
    int depth;
    int left; /* the right child follows it; 0 in a leaf */
    struct split_choice choice;
    struct bin *histogram; /* [planes][bins], while it may yet be split and there is room */
};

/* One of the outputs that a tree is split by. */
struct plane {
    packed_pair *pairs; /* of the training rows */
    struct pair_units units;
    float ridge, least; /* curvatures, in their unit */
    float gain_unit;
};

struct grower {
    struct run *run;
    const struct tree_recipe *recipe;
    const struct binning *binning;
    const struct histogram_kernels *kernels;
    size_t planes, train_rows, rows;
    struct tree_node *nodes;
    int node_count;
    struct plane plane[MOST_PLANES];

    uint32_t *order, *spare;
    struct bin *histograms, **unused;
    size_t unused_count, histogram_count;
    uint32_t *blocks; /* that this tree looks at */
    size_t block_count;
    struct split_choice *choices; /* [2][blocks] */
    float *gains;                 /* by node: that of its choice, while it is a leaf */
    uint64_t key;
};

static inline struct bin *grower_histogram(const struct grower *grower,
                                           const struct tree_node *node, size_t plane,
                                           const struct binned_block *block) {
    return node->histogram + plane * grower->binning->bins + block->first_bin;
}

/* Free it even if this fails. */
saep_status grower_create(struct run *run, const struct job *job, const struct binning *binning,
                          size_t planes, struct grower *grower, saep_error *error);
void grower_free(struct grower *grower);

/* Gives a plane the training rows' derivatives, for the next tree. */
void grower_fill(struct grower *grower, size_t index, const float *gradients,
                 const float *curvatures);

/* Leaves the tree in `nodes`, with the root first. Rows are places in the binning. */
void grower_grow(struct grower *grower, int leaves, uint64_t key);

/* A node's Newton step for one plane. */
double grower_step(const struct grower *grower, const struct tree_node *node, size_t plane);

#endif
