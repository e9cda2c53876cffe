/* Fits a detector of anomalies to normal rows. Its output is 0 for a row that a tenth of them
 * exceed, and SCORE_SPAN lower for the median row. */
#ifndef SAEP_TRAIN_DETECTORS_DETECTOR_H
#define SAEP_TRAIN_DETECTORS_DETECTOR_H

#include "train/job.h"

/* A layerwise_fit. */
saep_status detector_fit(struct run *run, const struct job *job, struct network *network,
                         saep_error *error);

#endif
