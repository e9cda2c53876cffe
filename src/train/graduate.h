/* From a trained student to a job's result. */
#ifndef SAEP_TRAIN_GRADUATE_H
#define SAEP_TRAIN_GRADUATE_H

#include "train/early_stop.h"
#include "train/student.h"

/* Measures batch norm's statistics and folds them into the convolutions, then computes the outputs
 * for the held rows. Sets `diverged` instead if any number is not finite. */
saep_status graduate(struct run *run, const struct student *student, const struct early_stop *stop,
                     struct job_result *result, saep_error *error);

/* The same in two halves, for a back end that fills in the outputs itself unless `diverged`,
 * or early stopping has them. */
saep_status graduate_network(const struct student *student, const struct early_stop *stop,
                             struct job_result *result, saep_error *error);
void graduate_outputs(struct job_result *result);

#endif
