/* A data set made ready for searching: encoded, and split for selection. */
#ifndef SAEP_SEARCH_PROBLEM_H
#define SAEP_SEARCH_PROBLEM_H

#include "data/encoding.h"
#include "search/settings.h"
#include "train/job.h"

/* Borrowed for as long as the problem lives. */
struct problem_data {
    const struct schema *schema;
    const struct dataset *dataset; /* every row has a target */
    struct rows train;             /* the rows to learn from; no items: all but `validation` */
    struct rows validation;        /* optional: the caller's own selection rows */
};

/* Searches that differ only in pruning, weights, growth or objective may share one problem. */
struct problem {
    const struct schema *schema;
    struct encoding encoding; /* of a table */
    struct examples examples;
    struct rows train;
    size_t rows; /* with the caller's validation rows */

    /* A candidate trains once per split, and its outputs on the held rows, one split after another,
     * are judged against `selection`. */
    struct split *splits;
    int split_count;
    bool holds_out; /* some of `train`, so that training again on all of it gains something */
    struct targets selection;

    /* In regression a target is centre + spread * the standardised one, within low and high. */
    double centre, spread;
    float low, high;
    struct dataset storage; /* only for the memory that it owns */
};

saep_status problem_create(struct run *run, const struct problem_data *data,
                           const struct search_settings *settings, struct problem **problem,
                           saep_error *error);
void problem_free(struct problem *problem);

#endif
