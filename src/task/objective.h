/* What training minimises: cross-entropy, or half the squared error. */
#ifndef SAEP_TASK_OBJECTIVE_H
#define SAEP_TASK_OBJECTIVE_H

#include "kernels/kernels.h"
#include "train/job.h"

struct scoring {
    const struct kernels *kernels;
    const struct targets *targets;
    struct rows rows;
    const float *outputs; /* [rows][outputs] */
};

/* The gradient of the rows' weighted losses, times `scale`. */
void objective_gradient(const struct scoring *scoring, float smoothing, float scale,
                        float *gradient);

/* The sum of the rows' weighted losses. `scratch` is as large as the outputs. */
double objective_sum(const struct scoring *scoring, float *scratch);

#endif
