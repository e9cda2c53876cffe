/* A flow is one pass of some rows through a network, as a device's ops. */
#ifndef SAEP_TRAIN_DEVICE_FLOW_H
#define SAEP_TRAIN_DEVICE_FLOW_H

#include "train/device/graph.h"
#include "train/sgd/learner.h"

struct placed_layer {
    word weights, biases, features;
    /* Of the flow that was planned last. */
    word output, slopes, statistics, gradient;
    bool has_gradient; /* some reader has delivered its part */
};

struct flow {
    struct graph *graph;
    enum program program; /* a sweep has no gradients and no dropout */
    const struct learner *learner;
    const struct network *network;
    struct placed_layer *layers;
    struct op common; /* the fields that all its ops share */
    word input, slice_count;
};

static inline struct op flow_op(const struct flow *flow, enum op_kind kind, size_t items) {
    struct op op = flow->common;
    op.kind = kind;
    op.items = (word)items;
    return op;
}

static inline void flow_add(const struct flow *flow, struct op op) {
    graph_add(flow->graph, flow->program, op);
}

/* Adds the op with a new array of `words` as its output, and gives that. */
static inline word flow_emit(const struct flow *flow, struct op op, size_t words) {
    op.out = graph_zeros(flow->graph, words);
    flow_add(flow, op);
    return op.out;
}

/* A product of plain matrices, a[rows][depth] * b[depth][columns], in one part. */
static inline struct op flow_product(const struct flow *flow, word a, word b, size_t rows,
                                     size_t depth, size_t columns) {
    struct op op = flow_op(flow, OP_PRODUCT, 0);
    op.in[0] = a;
    op.in[1] = b;
    op.parts = 1;
    op.product = (struct op_product){(word)rows,          (word)columns,
                                     (word)depth,         .a_rows.stride = (word)depth,
                                     .a_depth.stride = 1, .b_depth.stride = (word)columns,
                                     .b_column = 1,       .part_depth = (word)depth};
    return op;
}

static inline struct op_picture picture_of(struct shape shape) {
    return (struct op_picture){(word)shape.height, (word)shape.width, (word)shape.channels};
}

/* ---- layers.c ---- */

/* Whether there are ops for all its layers, with their windows and activations. */
bool flow_suits(const struct network *network);

void flow_forward(const struct flow *flow);
void flow_backward(const struct flow *flow); /* updates each layer too */

/* Adds `op` so that it writes its part of a layer's gradient, if that is wanted. */
void flow_deliver(const struct flow *flow, int index, struct op op);

/* ---- update.c ---- */

struct gradient {
    word at, parts, part_stride;
};

void flow_update(const struct flow *flow, const struct tensor *tensor, word values,
                 struct gradient gradient, float sparsity);

/* `tables` is an op of the layer, with an item for each weight. */
void flow_update_embedding(const struct flow *flow, int index, struct op tables, word gradient);

#endif
