/* The targets of some rows. The struct owns nothing. */
#ifndef SAEP_DATA_TARGETS_H
#define SAEP_DATA_TARGETS_H

#include "data/tasks.h"

#include <stdint.h>

#define LABEL_UNSEEN (-1) /* a class that training never saw: only in evaluation, always wrong */

struct targets {
    size_t rows;
    int classes;           /* 0 in regression */
    const int32_t *labels; /* with classes */
    const float *values;   /* in regression */
    const float *weights;  /* NULL: all 1 */
    enum task task;
    const float *soft; /* optional: [rows][outputs] of probabilities or values, from a teacher */
};

/* A row's class or value. */
static inline double targets_at(const struct targets *targets, size_t row) {
    return targets->classes ? (double)targets->labels[row] : (double)targets->values[row];
}

static inline int targets_outputs(const struct targets *targets) {
    return targets->classes ? targets->classes : 1;
}

/* Moves a row's soft targets by `share` towards its own. */
static inline void soft_targets_blend(const struct targets *targets, size_t row, float share,
                                      float *soft) {
    for (int k = 0; k < targets_outputs(targets); k++)
        soft[k] += share *
                   ((targets->classes ? (float)(targets->labels[row] == k) : targets->values[row]) -
                    soft[k]);
}

#endif
