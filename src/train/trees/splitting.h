/* Choosing a split from the histograms of one node, or of all the nodes of a level. */
#ifndef SAEP_TRAIN_TREES_SPLITTING_H
#define SAEP_TRAIN_TREES_SPLITTING_H

#include "train/trees/grower.h"

struct split_question {
    const struct grower *grower;
    const struct tree_node *nodes, *end; /* those with a histogram count */
    uint64_t key;
    bool exhaustive; /* all splits are considered, and not the recipe's random share of them */
};

struct split_choice split_in_block(const struct split_question *question, size_t index);

#endif
