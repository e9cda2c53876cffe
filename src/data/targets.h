/* The targets of some rows. The struct owns nothing. */
#ifndef SAEP_DATA_TARGETS_H
#define SAEP_DATA_TARGETS_H

#include "data/tasks.h"

#include <math.h>
#include <stdint.h>

#define LABEL_UNSEEN (-1) /* a class that training never saw: only in evaluation, always wrong */

/* One of several targets. A number's output is its distance from `centre` in `spread`s. */
struct target_part {
    int32_t classes;
    float centre, spread, low, high;
};

enum { MOST_TARGETS = 256 };

static inline int part_outputs(const struct target_part *part) {
    return part->classes ? part->classes : 1;
}

static inline int parts_outputs(const struct target_part *parts, int count) {
    int outputs = 0;
    for (int i = 0; i < count; i++)
        outputs += part_outputs(&parts[i]);
    return outputs;
}

struct targets {
    size_t rows;
    int classes;           /* 0 in regression */
    const int32_t *labels; /* with classes */
    const float *values;   /* in regression */
    const float *weights;  /* NULL: all 1 */
    enum task task;
    const float *soft; /* optional: [rows][outputs] of probabilities or values, from a teacher */
    float quantile;
    /* With several targets, whose outputs follow one another. answers[rows][part_count] are classes
     * or numbers, and NaN in a gap. `values` then stands for the first, where one must do for all.
     */
    int part_count;
    const struct target_part *parts;
    const float *answers;
};

/* A row's class or value. */
static inline double targets_at(const struct targets *targets, size_t row) {
    return targets->classes ? (double)targets->labels[row] : (double)targets->values[row];
}

static inline int targets_outputs(const struct targets *targets) {
    if (targets->classes)
        return targets->classes;
    const int outputs = parts_outputs(targets->parts, targets->part_count);
    return outputs ? outputs : 1;
}

/* Moves a row's soft targets by `share` towards its own. */
static inline void soft_targets_blend(const struct targets *targets, size_t row, float share,
                                      float *soft) {
    for (int i = 0; i < targets->part_count; soft += part_outputs(&targets->parts[i++])) {
        const float answer = targets->answers[row * (size_t)targets->part_count + (size_t)i];
        for (int k = 0; !isnan(answer) && k < part_outputs(&targets->parts[i]); k++)
            soft[k] += share * ((targets->parts[i].classes ? (float)(answer == (float)k) : answer) -
                                soft[k]);
    }
    for (int k = 0; !targets->part_count && k < targets_outputs(targets); k++)
        soft[k] += share *
                   ((targets->classes ? (float)(targets->labels[row] == k) : targets->values[row]) -
                    soft[k]);
}

#endif
