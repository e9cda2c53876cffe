/* Each kind of layer's backward ops. A layer's `gradient` is by its sums before the activation:
 * readers apply the slopes as they deliver their parts, which saves a launch for each layer. */
#include "train/device/device_job.h"

bool flow_deliver(const struct flow *flow, int index, struct op *op) {
    if (index == NETWORK_INPUT || !flow->trainable[index])
        return false;
    struct placed_layer *placed = &flow->layers[index];
    op->out = placed->gradient;
    op->adds = placed->has_gradient;
    op->slopes_are_outputs =
        !placed->slopes && flow->network->layers[index].activation == ACTIVATION_RELU;
    op->slopes = op->slopes_are_outputs ? placed->output : placed->slopes;
    placed->has_gradient = true;
    return true;
}

/* Through the weights of one source, which has `depth` rows of them. */
static void pass_back(const struct flow *flow, int index, int source, word weights, size_t depth) {
    const struct layer *layer = &flow->network->layers[index];
    const size_t units = (size_t)layer->units;
    struct op op =
        flow_product(flow, flow->layers[index].gradient, weights, flow->common.rows, units, depth);
    op.product.b_depth.stride = 1;
    op.product.b_column = (word)units;
    if (layer->kind == LAYER_CONVOLUTION) {
        op.picture = picture_of(layer->shape);
        op.product.rows *= op.picture.height * op.picture.width;
        op.product.columns = (word)network_source_shape(flow->network, source).channels;
        op.product.depth = op.product.part_depth = (word)(units * depth / op.product.columns);
        op.product.a_rows = (struct axis){AXIS_PIXELS, 0};
        op.product.a_depth = (struct axis){AXIS_TAPS, 0};
        op.product.b_depth = (struct axis){AXIS_FLIPPED_TAPS, 0};
    }
    if (flow_deliver(flow, source, &op))
        flow_add(flow, op);
}

/* Each part of the gradient is [inputs + 1][units], the last row being the biases'. */
static void weighted(const struct flow *flow, int index) {
    const struct layer *layer = &flow->network->layers[index];
    const struct placed_layer *placed = &flow->layers[index];
    const struct layer_state *layer_state = &flow->device_job->learner.layer_states[index];
    const size_t units = (size_t)layer->units, inputs = layer->weight_count / units;
    const size_t pixels = flow->common.rows * shape_size(layer->shape) / units;
    struct op op = flow_product(flow, 0, placed->gradient, inputs, pixels, units);
    product_split(&op);
    op.part_stride = (word)(layer->weight_count + units);
    struct gradient gradient = {plan_zeros(flow->plan, (size_t)op.parts * op.part_stride), op.parts,
                                op.part_stride};
    for (size_t i = 0, at = 0; i < (size_t)layer->source_count; i++) {
        const struct shape in = network_source_shape(flow->network, layer->sources[i]);
        const bool dense = layer->kind == LAYER_DENSE;
        const size_t own = dense ? shape_size(in) : inputs;
        op.in[0] = flow_source(flow, layer->sources[i]);
        op.out = gradient.at + (word)at;
        op.picture = picture_of(in);
        op.product.rows = (word)own;
        op.product.ones = i + 1 == (size_t)layer->source_count;
        op.product.a_rows = dense ? (struct axis){AXIS_STRIDED, 1} : (struct axis){AXIS_TAPS, 0};
        op.product.a_depth =
            dense ? (struct axis){AXIS_STRIDED, (word)own} : (struct axis){AXIS_PIXELS, 0};
        flow_add(flow, op);
        pass_back(flow, index, layer->sources[i], placed->weights + (word)at, own);
        at += own * units;
    }
    flow_update(flow, &layer_state->weights, placed->weights, gradient, 0);
    gradient.at += (word)layer->weight_count;
    flow_update(flow, &layer_state->biases, placed->biases, gradient, 0);
}

static void embed(const struct flow *flow, int index) {
    struct op op = flow_layer_op(flow, OP_EMBED_GRADIENT, index);
    op.items = (word)flow->network->layers[index].weight_count;
    op.in[0] = flow->layers[index].features;
    op.in[1] = flow->input;
    op.in[2] = flow->layers[index].gradient;
    op.out = plan_zeros(flow->plan, op.items);
    flow_add(flow, op);
    flow_update_embedding(flow, index, op.out);
}

static void shrinking(const struct flow *flow, int index) {
    const struct layer *layer = &flow->network->layers[index];
    struct op op = flow_layer_op(
        flow, layer->kind == LAYER_MAX_POOL ? OP_POOL_GRADIENT : OP_MEAN_GRADIENT, index);
    op.items = op.rows * op.picture.height * op.picture.width * op.picture.channels;
    op.in[1] = flow->layers[index].gradient;
    if (flow_deliver(flow, layer->sources[0], &op))
        flow_add(flow, op);
}

static void add(const struct flow *flow, int index) {
    for (int i = 0; i < 2; i++) {
        struct op op = flow_layer_op(flow, OP_SUM, index);
        op.in[0] = flow->layers[index].gradient;
        if (flow_deliver(flow, flow->network->layers[index].sources[i], &op))
            flow_add(flow, op);
    }
}

static void norm(const struct flow *flow, int index) {
    const struct placed_layer *placed = &flow->layers[index];
    struct op op = flow_layer_op(flow, OP_NORM_GRADIENT, index);
    op.in[1] = placed->statistics;
    op.in[2] = placed->gradient;
    op.in[3] = flow_norm_sums(flow, index, placed->gradient);
    if (flow_deliver(flow, flow->network->layers[index].sources[0], &op))
        flow_add(flow, op);
    flow_update(flow, &flow->device_job->learner.layer_states[index].biases, placed->biases,
                (struct gradient){op.in[3], flow->slice_count, 2 * op.picture.channels}, 0);
}

void flow_backward(const struct flow *flow) {
    static void (*const BACKWARD[LAYER_KIND_COUNT])(const struct flow *,
                                                    int) = {[LAYER_EMBED] = embed,
                                                            [LAYER_DENSE] = weighted,
                                                            [LAYER_CONVOLUTION] = weighted,
                                                            [LAYER_MAX_POOL] = shrinking,
                                                            [LAYER_GLOBAL_MEAN] = shrinking,
                                                            [LAYER_ADD] = add,
                                                            [LAYER_NORM] = norm};
    for (int i = flow->network->layer_count - 1; i >= 0; i--)
        if (flow->trainable[i])
            BACKWARD[flow->network->layers[i].kind](flow, i);
}
