/* How far a metric would move on another sample of rows. */
#ifndef SAEP_TASK_INTERVAL_H
#define SAEP_TASK_INTERVAL_H

#include "task/task.h"

enum { MOST_BATCHES = 20 };

/* Runs of consecutive rows that are independent of each other, though their rows need not be. */
struct batches {
    int count;
    /* Rows also trained the networks that predict other rows, as in cross-validation. Each pair
     * then errs together, which can double the variance. */
    bool crossed;
    size_t starts[MOST_BATCHES + 1];
};

/* Fills the interval of the `metrics` of these predictions. There are at least two batches. */
saep_status metrics_add_interval(const struct targets *targets, const float *predictions,
                                 const struct batches *batches, struct metrics *metrics,
                                 saep_error *error);

/* The same under the predictions' rule. */
saep_status metrics_add_interval_of(struct predictions predictions, const struct batches *batches,
                                    struct metrics *metrics, saep_error *error);

#endif
