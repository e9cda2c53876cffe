/* Ridge regression, in whichever of its two forms is the smaller. */
#ifndef SAEP_TRAIN_RIDGE_SOLVER_H
#define SAEP_TRAIN_RIDGE_SOLVER_H

#include "train/algebra.h"

struct regression {
    struct matrix features;
    const float *targets; /* [rows][outputs] */
    size_t outputs;
    const float *penalties; /* to try, each times the number of features */
    size_t penalty_count;
};

/* Fills weights[features][outputs] for the penalty that predicts best the rows that are left out
 * one at a time, and optionally left_out[rows][outputs] with those predictions. */
saep_status ridge_solve(struct run *run, const struct regression *regression, float *weights,
                        float *left_out, saep_error *error);

#endif
