/* A flow is one pass of some rows through a network, as a device's ops. */
#ifndef SAEP_TRAIN_DEVICE_FLOW_H
#define SAEP_TRAIN_DEVICE_FLOW_H

#include "train/device/graph.h"
#include "train/sgd/learner.h"

struct placed_layer {
    word weights, biases, features;
    /* Of the flow that was planned last. */
    word output, slopes, gradient;
    word saved;        /* for backward: a norm's statistics, a pool's winners, or patches */
    word factors;      /* the weights as the products read them */
    bool narrow;       /* those, the patches and the gradient are bfloat16 */
    bool has_gradient; /* some reader has delivered its part */
};

struct flow {
    struct graph *graph;
    enum program program; /* a sweep has no gradients and no dropout */
    const struct learner *learner;
    const struct network *network;
    struct placed_layer *layers;
    const struct device *device; /* also while the graph only measures */
    struct op common;            /* the fields that all its ops share */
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

/* in[0] times `scale`. */
static inline struct op flow_sum(const struct flow *flow, word array, size_t count, float scale) {
    struct op op = flow_op(flow, OP_SUM, count);
    op.in[0] = array;
    op.parts = 1;
    op.sum.scale = scale;
    return op;
}

static inline struct op_picture picture_of(struct shape shape) {
    return (struct op_picture){(word)shape.height, (word)shape.width, (word)shape.channels};
}

static inline bool flow_trains(const struct flow *flow, int index) {
    return flow->program == PROGRAM_STEP && learner_trains(flow->learner, index);
}

static inline word flow_output(const struct flow *flow, int source) {
    return source == NETWORK_INPUT ? flow->input : flow->layers[source].output;
}

/* An array as a sum, which its reader takes. */
struct parts {
    word at, count, stride;
};

/* ---- products.c ---- */

/* a[rows][depth] * b[depth][columns], in one part and by our own kernel. */
struct op flow_product(const struct flow *flow, word a, word b, size_t rows, size_t depth,
                       size_t columns);

/* The same product with a or b read across. */
static inline struct operand transposed(struct operand operand) {
    return (struct operand){operand.depth, .depth = operand.outer};
}

bool product_is_large(const struct flow *flow, const struct op_product *product);

/* Gives a large product of plain matrices to the library. With `splits`, it also cuts the depth
 * into parts where the tiles alone are too few to fill a device. Both go by the shape only, so that
 * a job's sums do not depend on the jobs beside it. */
void product_arrange(const struct flow *flow, struct op *op, bool splits);

/* An op that gives the whole product, and can deliver it as a gradient: itself, or the sum of the
 * parts that this adds to the flow. */
struct op product_whole(const struct flow *flow, struct op op);

/* Sums each `chunk_rows` rows of in[0], which is [rows][width]. */
struct op column_sums_op(const struct flow *flow, word matrix, size_t rows, size_t width,
                         size_t chunk_rows);

/* ---- layers.c ---- */

/* Whether there are ops for all its layers. */
bool flow_suits(const struct network *network);

void flow_forward(const struct flow *flow);
void flow_backward(const struct flow *flow); /* updates each layer too */

/* Adds `op` so that it writes its part of a layer's gradient, if that is wanted. */
static inline void flow_deliver(const struct flow *flow, int index, struct op op) {
    if (!flow_trains(flow, index))
        return;
    struct placed_layer *placed = &flow->layers[index];
    op.out = placed->gradient;
    op.narrow_out = placed->narrow;
    op.adds = placed->has_gradient;
    op.slopes_are_outputs =
        !placed->slopes && flow->network->layers[index].activation == ACTIVATION_RELU;
    op.slopes = op.slopes_are_outputs ? placed->output : placed->slopes;
    placed->has_gradient = true;
    flow_add(flow, op);
}

/* ---- update.c ---- */

void flow_update(const struct flow *flow, const struct tensor *tensor, word values,
                 struct parts gradient, float sparsity);

/* `tables` is an op of the layer, with an item for each weight. */
void flow_update_embedding(const struct flow *flow, int index, struct op tables, word gradient);

#endif
