/* A large pool of random features, for a ridge regression to prune. */
#ifndef SAEP_TRAIN_RIDGE_POOL_H
#define SAEP_TRAIN_RIDGE_POOL_H

#include "train/job.h"

/* Builds the job's network up to its features, of which it has the recipe's pool or fewer. Their
 * centres are 0 and their scales 1. Thresholds come from the signals of `rows`. */
saep_status pool_draw(const struct job *job, struct rows rows, struct network *network,
                      saep_error *error);

#endif
