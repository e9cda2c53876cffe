/* From a trained learner to a job's result. */
#ifndef SAEP_TRAIN_SGD_FINISH_H
#define SAEP_TRAIN_SGD_FINISH_H

#include "train/sgd/early_stop.h"
#include "train/sgd/learner.h"

/* Measures batch norm's statistics and folds them into the convolutions, then computes the outputs
 * for the held rows. Sets `diverged` instead if any number is not finite. */
saep_status finish_job(struct run *run, const struct learner *learner,
                       const struct early_stop *stop, struct job_result *result, saep_error *error);

/* The same in two halves, for a back end that fills in the outputs itself unless `diverged`,
 * or early stopping has them. */
saep_status finish_network(const struct learner *learner, const struct early_stop *stop,
                           struct job_result *result, saep_error *error);
void finish_outputs(struct job_result *result);

#endif
