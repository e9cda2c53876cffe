/* The parts of a detector. Each appends the job's next layers, fitted to its rows. */
#ifndef SAEP_TRAIN_DETECTORS_PARTS_H
#define SAEP_TRAIN_DETECTORS_PARTS_H

#include "train/layerwise.h"

struct detector {
    struct run *run;
    const struct job *job;
    struct rows rows;
    struct network *network;
};

/* The last layer's outputs. Free them after a failure too. */
static inline saep_status detector_outputs(const struct detector *detector, struct matrix *outputs,
                                           saep_error *error) {
    return layerwise_outputs(detector->run, detector->network, detector->network->layer_count - 1,
                             detector->job->examples, detector->rows, 0, outputs, error);
}

/* In coordinates.c: a table's embedding, and a signal's statistics. */
saep_status fit_embedding(const struct detector *detector, saep_error *error);
saep_status fit_statistics(const struct detector *detector, saep_error *error);
/* These read the last layer's outputs, which they may change. */
saep_status fit_whitening(const struct detector *detector, struct matrix inputs, saep_error *error);
saep_status fit_autoencoder(const struct detector *detector, struct matrix inputs,
                            saep_error *error);
saep_status fit_prototypes(const struct detector *detector, struct matrix inputs,
                           saep_error *error);

#endif
