/* What a model makes of each feature, found by asking it. */
#ifndef SAEP_SEARCH_DISTIL_IMPORTANCE_H
#define SAEP_SEARCH_DISTIL_IMPORTANCE_H

#include "search/view.h"

struct oracle {
    /* outputs[rows][outputs] */
    saep_status (*predict)(const void *context, const struct examples *examples, struct rows rows,
                           float *outputs, saep_error *error);
    const void *context;
    double affordable_rows;
};

/* Fills gains[slot_count], as struct importance describes them, from variations of `rows`. */
saep_status importance_measure(const struct encoded *encoded, struct rows rows,
                               struct oracle oracle, float *gains, saep_error *error);

#endif
