/* Dividing rows into folds. */
#ifndef SAEP_DATA_SPLITS_H
#define SAEP_DATA_SPLITS_H

#include "data/dataset.h"

/* Indexes into a data set. */
struct rows {
    uint32_t *items;
    size_t count;
};

saep_status rows_all(size_t count, struct rows *rows, saep_error *error);
saep_status rows_copy(struct rows rows, struct rows *copy, saep_error *error);
/* At most so many of them, spread evenly. */
saep_status rows_spread(struct rows rows, size_t most, struct rows *some, saep_error *error);
void rows_free(struct rows *rows);

/* Without groups, each row is its own. */
static inline uint32_t group_of(const struct dataset *dataset, uint32_t row) {
    return dataset->groups ? dataset->groups[row] : row;
}

size_t count_groups(const struct dataset *dataset); /* one more than the largest number */

/* A random order in which each group's rows stand together. */
saep_status rows_shuffle_groups(const struct dataset *dataset, struct rows rows, uint64_t key,
                                saep_error *error);

struct split {
    struct rows train, held;
};

/* Fills splits[folds]: every one of `rows` is held out once. Folds are stratified by class or by
 * the target's rank, and keep groups whole. Fails with fewer rows or groups than folds. */
saep_status split_folds(const struct dataset *dataset, struct rows rows, int folds, uint64_t key,
                        struct split *splits, saep_error *error);

/* The number of rows, or of groups (counted up to a few hundred). */
size_t split_most_folds(const struct dataset *dataset, struct rows rows);

/* Holds out about `share` of `rows`, as one fold would. */
saep_status split_holdout(const struct dataset *dataset, struct rows rows, double share,
                          uint64_t key, struct split *split, saep_error *error);

/* Fills up to `*count` splits, the latest first, and says how many the times allow. Each holds out
 * a period of about `share` of the rows, in order, and trains on those before it. No group is on
 * both sides. */
saep_status split_forward(const struct dataset *dataset, struct rows rows, double share,
                          struct split *splits, int *count, saep_error *error);
void split_free(struct split *split);

#endif
