/* Early stopping that does not flatter the held rows.
 *
 * The weights that are kept are the best on all of them. Their outputs there would look too good,
 * so each block of the rows gets its outputs from the check that was best on the other blocks. */
#ifndef SAEP_TRAIN_EARLY_STOP_H
#define SAEP_TRAIN_EARLY_STOP_H

#include "train/job.h"

enum { STOP_BLOCKS = 5 };

struct early_stop {
    const struct job *job;
    float *latest;  /* [held][outputs], for the back end to fill at each check */
    float *outputs; /* the same, for the job's result */
    float *scratch;
    int best_step;   /* 0 until a check gives a finite loss */
    int idle_checks; /* since the last that was the best for any block */
    double lowest, lowest_without[STOP_BLOCKS];
};

/* Free it even if this fails. A job without checks needs no memory. */
saep_status early_stop_create(const struct job *job, struct early_stop *stop, saep_error *error);
void early_stop_free(struct early_stop *stop);

/* Scores `latest`, and says whether the weights of this step are the best so far. */
bool early_stop_check(struct early_stop *stop, int step);

#endif
