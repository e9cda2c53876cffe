/* A job on a device: where its arrays are, and the ops of its step and of its sweeps. A sweep runs
 * the held rows forward, a block at a time. */
#ifndef SAEP_TRAIN_DEVICE_DEVICE_JOB_H
#define SAEP_TRAIN_DEVICE_DEVICE_JOB_H

#include "task/task.h"
#include "train/device/flow.h"
#include "train/sgd/average.h"

struct placed_examples {
    word inputs, answers, weights, soft;
};

struct device_job {
    struct learner learner; /* has the first weights, and takes the best */
    struct placed_examples examples;
    struct placed_layer *layers;
    struct placed_layer
        *checked;           /* the same with the weights that checks see, which may be means */
    struct average average; /* without its values */
    const struct device *device;
    word control, input, outputs; /* `input` is the step's */
    size_t words;                 /* that it needs, apart from the examples */
    word block;                   /* rows */
};

struct placed_examples examples_place(struct graph *graph, const struct examples *examples);

/* A device has no trees, ridges or constraints, and only some layers and losses. */
bool device_can_train(const struct job *job);

/* For a job that it can train. Free it even if this fails. */
saep_status device_job_create(const struct device *device, const struct job *job,
                              struct device_job *device_job, saep_error *error);
void device_job_free(struct device_job *device_job);

/* These need `examples` and `control`. */
void device_job_plan_training(struct graph *graph, struct device_job *device_job);
/* A sweep over the observed rows, which leaves each norm's statistics of a block in `saved`. */
void device_job_plan_observing(struct graph *graph, struct device_job *device_job);
void device_job_plan_outputs(struct graph *graph, struct device_job *device_job,
                             const struct network *network);

#endif
