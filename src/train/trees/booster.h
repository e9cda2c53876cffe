/* Gradient boosting: each tree takes a part of a Newton step on what the earlier ones left. */
#ifndef SAEP_TRAIN_TREES_BOOSTER_H
#define SAEP_TRAIN_TREES_BOOSTER_H

#include "train/job.h"

/* As sgd_train. A deadline ends it early. */
saep_status trees_train(struct run *run, const struct job *job, double deadline,
                        struct job_result **result, saep_error *error);

#endif
