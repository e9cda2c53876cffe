/* Fits a linear head to fixed features of signals, and keeps the features that count. */
#ifndef SAEP_TRAIN_RIDGE_RIDGE_H
#define SAEP_TRAIN_RIDGE_RIDGE_H

#include "train/job.h"

/* A layerwise_fit. */
saep_status ridge_fit(struct run *run, const struct job *job, struct network *network,
                      saep_error *error);

#endif
