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
    double sums[MOST_PLANES][2]; /* of the learned rows' pairs */
    double low, high;            /* of its steps, for the constraints above it to hold */
    int depth;
    int left; /* the right child follows it; 0 in a leaf */
    struct split_choice choice;
    float *histogram; /* [planes][bins][BIN_FLOATS], while it may yet be split and there is room */
};

struct grower {
    struct run *run;
    const struct tree_recipe *recipe;
    const struct binning *binning;
    const struct histogram_kernels *kernels;
    size_t planes, train_rows, rows;
    float *pairs; /* [planes][train_rows][2], for the caller to fill: gradient and curvature */
    struct tree_node *nodes;
    int node_count;

    uint32_t *order, *spare;
    float *histograms, **unused;
    size_t unused_count, histogram_count;
    uint32_t *blocks; /* that this tree looks at */
    size_t block_count;
    struct split_choice *choices; /* [2][blocks] */
    float ridges[MOST_PLANES], leasts[MOST_PLANES];
    uint64_t key;
};

/* Free it even if this fails. */
saep_status grower_create(struct run *run, const struct job *job, const struct binning *binning,
                          size_t planes, struct grower *grower, saep_error *error);
void grower_free(struct grower *grower);

/* Leaves the tree in `nodes`, with the root first. Rows are places in the binning. */
void grower_grow(struct grower *grower, int leaves, uint64_t key);

/* A node's Newton step for one plane. */
double grower_step(const struct grower *grower, const struct tree_node *node, size_t plane);

#endif
