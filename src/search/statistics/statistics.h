/* Features that are learned from the labels: the mean target and the count of a level or a pair of
 * levels, and linear scores of texts and sparse rows. Each is a hashed table.
 *
 * Each split has tables of its own, from its training rows alone. Those rows are given the values
 * of tables that did not see them, so members learn how far a statistic can be trusted on new rows.
 */
#ifndef SAEP_SEARCH_STATISTICS_STATISTICS_H
#define SAEP_SEARCH_STATISTICS_STATISTICS_H

#include "base/run.h"
#include "data/features/features.h"
#include "data/splits.h"

struct statistics {
    struct features features; /* without knots */
    struct dataset dataset;   /* the source's, with their values */
};

struct statistics_source {
    const struct schema *schema;
    const struct dataset *dataset; /* its values are standardised */
    const uint32_t *groups;        /* optional */
    struct rows train;
    const struct split *splits;
    int split_count;
    uint64_t seed;
    size_t max_bytes;  /* of the model; or 0 */
    bool chosen_later; /* students take only those that fit */
    bool categories;   /* have statistics too, and not only what has no other feature */
};

/* Fills parts[1 + split_count], which are zeroed: for all training rows, then for each split. All
 * have the same features on one scale. Free each even if this fails. */
saep_status statistics_create(struct run *run, const struct statistics_source *source,
                              struct statistics *parts, saep_error *error);
void statistics_free(struct statistics *statistics);

#endif
