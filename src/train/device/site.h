/* One layer in a flow. Its `gradient` is by its sums before the activation: readers apply the
 * slopes as they deliver their parts, which saves a launch for each layer. */
#ifndef SAEP_TRAIN_DEVICE_SITE_H
#define SAEP_TRAIN_DEVICE_SITE_H

#include "train/device/flow.h"

/* `op` has an item for each of the layer's outputs, and reads its first source. */
struct site {
    const struct flow *flow;
    int index;
    const struct layer *layer;
    struct placed_layer *placed;
    struct op op;
};

/* Anything beyond a plain ReLU, whose slopes can be told from its outputs. */
static inline bool site_keeps_slopes(struct site at) {
    return at.layer->activation > ACTIVATION_RELU || at.op.layer.dropout > 0;
}

static inline struct shape site_source_shape(struct site at, int source) {
    return network_source_shape(at.flow->network, at.layer->sources[source]);
}

/* Its op as `kind`, with an item for each value of the first source. */
static inline struct op site_inputs_op(struct site at, enum op_kind kind) {
    at.op.kind = kind;
    at.op.items = at.op.rows * (word)shape_size(site_source_shape(at, 0));
    return at.op;
}

/* ---- weighted.c: dense layers and convolutions ---- */

void weighted_forward(struct site at);
void weighted_backward(struct site at);
void update_biases(struct site at); /* of any layer whose biases are added to its sums */

#endif
