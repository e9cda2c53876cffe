/* Each kind of layer's ops, and the passes through them all. */
#include "train/device/site.h"

#include <math.h>

enum { MOST_DEPTHWISE_PARTS = 128 };

static struct op_slide slide_of(struct window_axis axis, int outputs) {
    return (struct op_slide){(word)axis.size, (word)axis.stride, (word)axis.padding,
                             (word)axis.dilation, (word)outputs};
}

static struct site site_of(const struct flow *flow, int index, enum op_kind kind) {
    const struct recipe *recipe = &flow->learner->job->recipe;
    const struct layer *layer = &flow->network->layers[index];
    const size_t width = shape_size(layer->shape);
    const float dropout =
        layer_dropout(flow->network, layer, recipe->embedding.dropout, recipe->dropout);
    struct op op = flow_op(flow, kind, flow->common.rows * width);
    op.picture = picture_of(network_source_shape(flow->network, layer->sources[0]));
    op.window = (struct op_window){slide_of(layer->window.down, layer->shape.height),
                                   .across = slide_of(layer->window.across, layer->shape.width)};
    op.layer = (struct op_layer){(word)width, layer->activation, (word)index,
                                 flow_trains(flow, index) ? dropout : 0,
                                 (word)flow->network->input.channels};
    op.in[0] = flow_output(flow, layer->sources[0]);
    return (struct site){flow, index, layer, &flow->layers[index], op};
}

/* Adds an op that gives the layer's output. */
static void give(struct site at, struct op op) {
    op.out = at.placed->output;
    flow_add(at.flow, op);
}

static void embed(struct site at) {
    at.op.in[0] = at.placed->features;
    at.op.in[1] = at.flow->input;
    at.op.in[2] = at.placed->weights;
    at.op.aside = at.placed->slopes;
    give(at, at.op);
}

static void embed_gradient(struct site at) {
    at.op.items = (word)at.layer->weight_count;
    at.op.in[0] = at.placed->features;
    at.op.in[1] = at.flow->input;
    at.op.in[2] = at.placed->gradient;
    flow_update_embedding(at.flow, at.index, at.op, flow_emit(at.flow, at.op, at.op.items));
}

static void pool(struct site at) {
    if (flow_trains(at.flow, at.layer->sources[0]))
        at.op.aside = at.placed->saved = graph_zeros(at.flow->graph, at.op.items);
    give(at, at.op);
}

static void pool_gradient(struct site at) {
    struct op op = site_inputs_op(at, OP_POOL_GRADIENT);
    op.in[0] = at.placed->saved;
    op.in[1] = at.placed->gradient;
    flow_deliver(at.flow, at.layer->sources[0], op);
}

static size_t source_pixels(struct site at) {
    return (size_t)at.op.picture.height * at.op.picture.width;
}

/* Over each picture of an array that has the first source's shape. */
static struct op picture_sums(struct site at, word pictures) {
    return column_sums_op(at.flow, pictures, at.op.rows * source_pixels(at), at.op.picture.channels,
                          source_pixels(at));
}

static void mean(struct site at) {
    struct op op = picture_sums(at, at.op.in[0]);
    op.sum.scale = 1 / (float)source_pixels(at);
    give(at, op);
}

static void mean_gradient(struct site at) {
    struct op op = site_inputs_op(at, OP_SPREAD);
    op.in[0] = 0;
    op.in[1] = at.placed->gradient;
    op.sum.scale = 1 / (float)source_pixels(at);
    flow_deliver(at.flow, at.layer->sources[0], op);
}

static void gate(struct site at) {
    at.op.in[1] = flow_output(at.flow, at.layer->sources[1]);
    give(at, at.op);
}

static void gate_gradient(struct site at) {
    struct op gates = picture_sums(at, at.op.in[0]);
    gates.in[1] = at.op.in[0] = at.placed->gradient;
    at.op.in[1] = flow_output(at.flow, at.layer->sources[1]);
    flow_deliver(at.flow, at.layer->sources[0], at.op);
    flow_deliver(at.flow, at.layer->sources[1], gates);
}

static void add(struct site at) {
    struct op op = flow_sum(at.flow, at.op.in[0], at.op.items, 1);
    op.in[1] = flow_output(at.flow, at.layer->sources[1]);
    op.sum.relu = at.layer->activation == ACTIVATION_RELU;
    give(at, op);
}

static void add_gradient(struct site at) {
    for (int i = 0; i < at.layer->source_count; i++)
        flow_deliver(at.flow, at.layer->sources[i],
                     flow_sum(at.flow, at.placed->gradient, at.op.items, 1));
}

static void depthwise(struct site at) {
    at.op.in[1] = at.placed->weights;
    at.op.in[2] = at.placed->biases;
    at.op.aside = at.placed->slopes;
    give(at, at.op);
}

static void depthwise_gradient(struct site at) {
    struct op inputs = site_inputs_op(at, OP_DEPTHWISE_GRADIENT);
    inputs.in[0] = at.op.in[1] = at.placed->gradient;
    inputs.in[1] = at.placed->weights;
    flow_deliver(at.flow, at.layer->sources[0], inputs);
    update_biases(at);
    at.op.parts = MIN(at.op.rows * at.op.window.down.outputs, MOST_DEPTHWISE_PARTS);
    at.op.items = at.op.parts * (word)at.layer->weight_count;
    const struct parts gradient = {flow_emit(at.flow, at.op, at.op.items), at.op.parts,
                                   (word)at.layer->weight_count};
    flow_update(at.flow, &at.flow->learner->layers[at.index].weights, at.placed->weights, gradient,
                0);
}

/* The two sums for each channel of each slice; forward if `gradient` is 0. */
static word norm_sums(struct site at, word gradient) {
    struct op op = at.op;
    const double pixels = (double)at.flow->learner->job->recipe.slice * (double)source_pixels(at);
    const size_t pairs = (size_t)at.flow->slice_count * op.picture.channels;
    op.kind = OP_NORM_CHUNKS;
    op.norm = (struct op_norm){(word)sqrt(2 * pixels), gradient != 0, NORM_EPSILON};
    op.items = (word)pairs * op.norm.chunks;
    op.in[1] = at.placed->saved;
    op.in[2] = gradient;
    op.in[2] = flow_emit(at.flow, op, 2 * pairs * op.norm.chunks);
    op.kind = OP_NORM_SLICES;
    op.items = (word)pairs;
    return flow_emit(at.flow, op, 2 * pairs);
}

static void norm(struct site at) {
    at.op.in[1] = at.placed->saved = norm_sums(at, 0);
    at.op.in[2] = at.placed->biases;
    at.op.in[4] = at.layer->weight_count ? at.placed->weights : 0;
    at.op.aside = at.placed->slopes;
    give(at, at.op);
}

static void norm_gradient(struct site at) {
    const struct layer_state *state = &at.flow->learner->layers[at.index];
    const word channels = at.op.picture.channels;
    struct parts sums = {norm_sums(at, at.placed->gradient), at.flow->slice_count, 2 * channels};
    at.op.in[1] = at.placed->saved;
    at.op.in[2] = at.placed->gradient;
    at.op.in[3] = sums.at;
    at.op.in[4] = at.layer->weight_count ? at.placed->weights : 0;
    flow_deliver(at.flow, at.layer->sources[0], at.op);
    flow_update(at.flow, &state->biases, at.placed->biases, sums, 0);
    sums.at += channels;
    if (at.layer->weight_count)
        flow_update(at.flow, &state->weights, at.placed->weights, sums, 0);
}

static const struct {
    void (*forward)(struct site at), (*backward)(struct site at);
    enum op_kind forward_op, backward_op; /* that their sites have */
} DEVICE_LAYERS[LAYER_KIND_COUNT] = {
    [LAYER_EMBED] = {embed, embed_gradient, OP_EMBED, OP_EMBED_GRADIENT},
    [LAYER_DENSE] = {weighted_forward, weighted_backward, OP_ACTIVATE, OP_PRODUCT},
    [LAYER_CONVOLUTION] = {weighted_forward, weighted_backward, OP_ACTIVATE, OP_PRODUCT},
    [LAYER_MAX_POOL] = {pool, pool_gradient, OP_POOL, OP_POOL_GRADIENT},
    [LAYER_GLOBAL_MEAN] = {mean, mean_gradient, OP_COLUMN_SUMS, OP_SPREAD},
    [LAYER_ADD] = {add, add_gradient, OP_SUM, OP_SUM},
    [LAYER_NORM] = {norm, norm_gradient, OP_NORM, OP_NORM_GRADIENT},
    [LAYER_DEPTHWISE] = {depthwise, depthwise_gradient, OP_DEPTHWISE, OP_DEPTHWISE_WEIGHTS},
    [LAYER_GATE] = {gate, gate_gradient, OP_SPREAD, OP_SPREAD},
};

bool flow_suits(const struct network *network) {
    for (int i = 0; i < network->layer_count; i++)
        if (!DEVICE_LAYERS[network->layers[i].kind].forward)
            return false;
    return true;
}

/* No two outputs share memory, as the graph orders its launches by the arrays that ops name. */
void flow_forward(const struct flow *flow) {
    for (int i = 0; i < flow->network->layer_count; i++) {
        const enum layer_kind kind = flow->network->layers[i].kind;
        struct site at = site_of(flow, i, DEVICE_LAYERS[kind].forward_op);
        const size_t size = flow->common.rows * shape_size(at.layer->shape);
        const bool trains = flow_trains(flow, i);
        *at.placed =
            (struct placed_layer){at.placed->weights, at.placed->biases, at.placed->features,
                                  .output = graph_zeros(flow->graph, size)};
        at.op.out = at.placed->output;
        at.placed->slopes = trains && site_keeps_slopes(at) ? graph_zeros(flow->graph, size) : 0;
        DEVICE_LAYERS[kind].forward(at);
        if (trains)
            at.placed->gradient = graph_zeros(flow->graph, at.placed->narrow ? size / 2 : size);
    }
}

void flow_backward(const struct flow *flow) {
    for (int i = flow->network->layer_count - 1; i >= 0; i--) {
        const enum layer_kind kind = flow->network->layers[i].kind;
        if (flow_trains(flow, i))
            DEVICE_LAYERS[kind].backward(site_of(flow, i, DEVICE_LAYERS[kind].backward_op));
    }
}
