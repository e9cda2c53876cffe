/* Training a network by gradient descent, on the processor. */
#ifndef SAEP_TRAIN_SGD_TRAINER_H
#define SAEP_TRAIN_SGD_TRAINER_H

#include "train/job.h"

/* Of a checked job. `deadline` is as in struct job_batch. */
saep_status sgd_train(struct run *run, const struct job *job, double deadline,
                      struct job_result **result, saep_error *error);

#endif
