/* A job on a device: where its arrays are, and the ops of its step and of its sweeps. */
#ifndef SAEP_TRAIN_DEVICE_DEVICE_JOB_H
#define SAEP_TRAIN_DEVICE_DEVICE_JOB_H

#include "train/device/plan.h"
#include "train/sgd/early_stop.h"
#include "train/sgd/learner.h"
#include "train/sgd/scheduler.h"

struct placed_examples {
    word inputs, answers, weights;
};

struct placed_layer {
    word weights, biases, features;
    /* Of the pass that was planned last. */
    word output, slopes, statistics, gradient;
    bool has_gradient; /* some reader has delivered its part */
};

struct device_job {
    struct learner learner; /* has the first weights, and takes the best */
    struct early_stop stop;
    struct scheduler scheduler;
    struct job_result *result;
    struct placed_examples examples;
    struct placed_layer *layers;
    word control, input, outputs; /* `input` is the step's */
    size_t words;                 /* that it needs, apart from the examples */
    word block;                   /* a sweep takes a block of rows at a time */
};

/* Some rows going through a network. */
struct flow {
    struct plan *plan;
    enum program program;
    const struct device_job *device_job;
    const struct network *network;
    const bool *trainable; /* NULL: no gradients and no dropout */
    struct placed_layer *layers;
    struct op common; /* the fields that all its ops share */
    word input, slice_count;
};

struct placed_examples examples_place(struct plan *plan, const struct examples *examples);

/* Free it even if this fails. */
saep_status device_job_create(const struct job *job, struct device_job *device_job,
                              saep_error *error);
void device_job_free(struct device_job *device_job);

/* These need `examples` and `control`. Checks come first, so that `layers` describes the step. */
void device_job_plan_training(struct plan *plan, struct device_job *device_job);
void device_job_plan_outputs(struct plan *plan, struct device_job *device_job,
                             const struct network *network);

/* ---- For the files that plan a flow ---- */

/* An op of the flow, with its common fields. */
struct op flow_op(const struct flow *flow, enum op_kind kind, size_t items);
void flow_add(const struct flow *flow, struct op op);
word flow_source(const struct flow *flow, int source);

/* A product of plain matrices, a[rows][depth] * b[depth][columns], in one part. */
struct op flow_product(const struct flow *flow, word a, word b, size_t rows, size_t depth,
                       size_t columns);

/* Cuts the depth into parts where the tiles alone are too few to fill a device. It looks at the
 * shape only, so that a job's sums do not depend on its company. */
void product_split(struct op *op);

/* An op on a layer's whole output, which knows the picture that the layer reads. */
struct op flow_layer_op(const struct flow *flow, enum op_kind kind, int index);

/* The two sums for each channel of each slice; forward if `gradient` is 0. */
word flow_norm_sums(const struct flow *flow, int index, word gradient);

/* Makes `op` write its part of a layer's gradient. False if none is wanted. */
bool flow_deliver(const struct flow *flow, int index, struct op *op);

/* Refuses a kind of layer that has no ops. */
saep_status flow_check(const struct network *network, saep_error *error);

void flow_forward(const struct flow *flow);
void flow_backward(const struct flow *flow); /* updates each layer too */

struct gradient {
    word at, parts, part_stride;
};

void flow_update(const struct flow *flow, const struct tensor *tensor, word values,
                 struct gradient gradient, float sparsity);
void flow_update_embedding(const struct flow *flow, int index, word gradient);

static inline struct op_picture picture_of(struct shape shape) {
    return (struct op_picture){(word)shape.height, (word)shape.width, (word)shape.channels};
}

#endif
