/* A network's outputs on some examples: outputs[rows][outputs] of the layers that no other reads,
 * side by side. */
#ifndef SAEP_TRAIN_OUTPUTS_H
#define SAEP_TRAIN_OUTPUTS_H

#include "net/engine.h"
#include "train/job.h"

/* On the calling thread. It ends early if the run is cancelled. */
void workspace_outputs(struct run *run, struct workspace workspace, const struct examples *examples,
                       struct rows rows, float *outputs);

saep_status network_outputs(struct run *run, const struct network *network,
                            const struct examples *examples, struct rows rows, float *outputs,
                            saep_error *error);

#endif
