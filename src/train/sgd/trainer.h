/* Training one job on the processor. */
#ifndef SAEP_TRAIN_SGD_TRAINER_H
#define SAEP_TRAIN_SGD_TRAINER_H

#include "train/job.h"

/* With a deadline (on machine_seconds' clock; 0 for none) the schedule is compressed to meet it. */
saep_status train_job(struct run *run, const struct job *job, double deadline,
                      struct job_result **result, saep_error *error);

#endif
