/* Each kind of layer's ops. A layer's `gradient` is by its sums before the activation: readers
 * apply the slopes as they deliver their parts, which saves a launch for each layer. */
#include "train/device/flow.h"

#include <math.h>

enum { WANTED_GROUPS = 512, LEAST_PART_DEPTH = 128, MOST_PARTS = 256 };

static bool trains(const struct flow *flow, int index) {
    return flow->program == PROGRAM_STEP && learner_trains(flow->learner, index);
}

static word output_of(const struct flow *flow, int source) {
    return source == NETWORK_INPUT ? flow->input : flow->layers[source].output;
}

void flow_deliver(const struct flow *flow, int index, struct op op) {
    if (!trains(flow, index))
        return;
    struct placed_layer *placed = &flow->layers[index];
    op.out = placed->gradient;
    op.adds = placed->has_gradient;
    op.slopes_are_outputs =
        !placed->slopes && flow->network->layers[index].activation == ACTIVATION_RELU;
    op.slopes = op.slopes_are_outputs ? placed->output : placed->slopes;
    placed->has_gradient = true;
    flow_add(flow, op);
}

/* One layer in a flow. `op` has an item for each of its outputs, and reads its first source. */
struct site {
    const struct flow *flow;
    int index;
    const struct layer *layer;
    struct placed_layer *placed;
    struct op op;
};

static struct site site_of(const struct flow *flow, int index, enum op_kind kind) {
    const struct recipe *recipe = &flow->learner->job->recipe;
    const struct layer *layer = &flow->network->layers[index];
    const size_t width = shape_size(layer->shape);
    const float dropout =
        layer_dropout(flow->network, layer, recipe->embedding.dropout, recipe->dropout);
    struct op op = flow_op(flow, kind, flow->common.rows * width);
    op.picture = picture_of(network_source_shape(flow->network, layer->sources[0]));
    op.layer =
        (struct op_layer){(word)width, layer->activation, (word)index,
                          trains(flow, index) ? dropout : 0, (word)flow->network->input.channels};
    op.in[0] = output_of(flow, layer->sources[0]);
    return (struct site){flow, index, layer, &flow->layers[index], op};
}

/* Anything beyond a plain ReLU, whose slopes can be told from its outputs. */
static bool keeps_slopes(struct site at) {
    return at.layer->activation > ACTIVATION_RELU || at.op.layer.dropout > 0;
}

/* Cuts the depth into parts where the tiles alone are too few to fill a device. It looks at the
 * shape only, so that a job's sums do not depend on the jobs beside it. */
static void split_product(struct op *op) {
    struct op_product *p = &op->product;
    const word tiles = divide_up(p->rows, TILE_ROWS) * divide_up(p->columns, TILE_COLUMNS);
    const word parts =
        CLAMP(MIN(WANTED_GROUPS / MAX(tiles, 1), p->depth / LEAST_PART_DEPTH), 1, MOST_PARTS);
    p->part_depth = divide_up(divide_up(p->depth, parts), TILE_DEPTH) * TILE_DEPTH;
    op->parts = divide_up(p->depth, MAX(p->part_depth, 1));
}

/* A source times its weights. With a window, the rows are pixels and the depth is their taps. */
static struct op source_product(struct site at, int source, word weights) {
    const struct shape in = network_source_shape(at.flow->network, at.layer->sources[source]);
    const size_t units = (size_t)at.layer->units;
    const bool slides = at.layer->window.down.size > 0;
    struct op op = flow_product(at.flow, output_of(at.flow, at.layer->sources[source]), weights,
                                at.op.items / units,
                                slides ? at.layer->weight_count / units : shape_size(in), units);
    op.picture = picture_of(in);
    if (slides) {
        op.product.a_rows = (struct axis){AXIS_PIXELS, 0};
        op.product.a_depth = (struct axis){AXIS_TAPS, 0};
    } else {
        split_product(&op);
    }
    return op;
}

/* A lone product applies its own biases and ReLU. Otherwise an op sums the products' parts. */
static void weighted(struct site at) {
    struct op sum = at.op;
    for (int i = 0; i < at.layer->source_count; i++)
        sum.parts += source_product(at, i, 0).parts;
    if (sum.parts == 1 && !keeps_slopes(at)) {
        struct op op = source_product(at, 0, at.placed->weights);
        op.in[2] = at.placed->biases;
        op.product.relu = at.layer->activation == ACTIVATION_RELU;
        op.out = at.placed->output;
        flow_add(at.flow, op);
        return;
    }
    sum.part_stride = sum.items;
    sum.in[0] = graph_zeros(at.flow->graph, (size_t)sum.parts * sum.items);
    sum.in[1] = at.placed->biases;
    sum.aside = at.placed->slopes;
    sum.picture = picture_of(at.layer->shape);
    word weights = at.placed->weights, parts = sum.in[0];
    for (int i = 0; i < at.layer->source_count; i++) {
        struct op op = source_product(at, i, weights);
        op.out = parts;
        op.part_stride = sum.items;
        flow_add(at.flow, op);
        parts += op.parts * sum.items;
        weights += op.product.depth * op.product.columns;
    }
    flow_add(at.flow, sum);
}

/* The gradient goes through the transposed weights of a source's `forward` product. */
static void pass_back(struct site at, int source, struct op forward) {
    const struct op_product *p = &forward.product;
    const word columns = at.layer->window.down.size ? forward.picture.channels : p->depth;
    struct op op = flow_product(at.flow, at.placed->gradient, forward.in[1], p->rows,
                                (size_t)p->depth / columns * p->columns, columns);
    op.product.b_depth.stride = 1;
    op.product.b_column = p->columns;
    if (at.layer->window.down.size) {
        op.picture = picture_of(at.layer->shape);
        op.product.a_rows = p->a_rows;
        op.product.a_depth = p->a_depth;
        op.product.b_depth = (struct axis){AXIS_FLIPPED_TAPS, 0};
    }
    flow_deliver(at.flow, at.layer->sources[source], op);
}

/* Each part of the gradient is [inputs + 1][units], the last row being the biases'. */
static void weighted_gradient(struct site at) {
    const struct layer_state *state = &at.flow->learner->layers[at.index];
    const size_t units = (size_t)at.layer->units, weights = at.layer->weight_count;
    struct op op =
        flow_product(at.flow, 0, at.placed->gradient, weights / units, at.op.items / units, units);
    split_product(&op);
    op.part_stride = (word)(weights + units);
    struct gradient gradient = {graph_zeros(at.flow->graph, (size_t)op.parts * op.part_stride),
                                op.parts, op.part_stride};
    op.out = gradient.at;
    for (int i = 0; i < at.layer->source_count; i++) {
        const struct op forward = source_product(at, i, at.placed->weights + op.out - gradient.at);
        op.in[0] = forward.in[0];
        op.picture = forward.picture;
        op.product.rows = forward.product.depth;
        op.product.ones = i + 1 == at.layer->source_count;
        op.product.a_rows = forward.product.a_depth;
        op.product.a_depth = forward.product.a_rows;
        flow_add(at.flow, op);
        pass_back(at, i, forward);
        op.out += op.product.rows * op.product.columns;
    }
    flow_update(at.flow, &state->weights, at.placed->weights, gradient, 0);
    gradient.at += (word)weights;
    flow_update(at.flow, &state->biases, at.placed->biases, gradient, 0);
}

static void embed(struct site at) {
    at.op.in[0] = at.placed->features;
    at.op.in[1] = at.flow->input;
    at.op.in[2] = at.placed->weights;
    at.op.aside = at.placed->slopes;
    flow_add(at.flow, at.op);
}

static void embed_gradient(struct site at) {
    at.op.items = (word)at.layer->weight_count;
    at.op.in[0] = at.placed->features;
    at.op.in[1] = at.flow->input;
    at.op.in[2] = at.placed->gradient;
    flow_update_embedding(at.flow, at.index, at.op, flow_emit(at.flow, at.op, at.op.items));
}

/* For a layer without parameters, whose op reads its sources. */
static void plain(struct site at) {
    for (int i = 1; i < at.layer->source_count; i++)
        at.op.in[i] = output_of(at.flow, at.layer->sources[i]);
    flow_add(at.flow, at.op);
}

/* An item for each input. */
static void plain_gradient(struct site at) {
    at.op.items = at.op.rows * at.op.picture.height * at.op.picture.width * at.op.picture.channels;
    at.op.in[1] = at.placed->gradient;
    flow_deliver(at.flow, at.layer->sources[0], at.op);
}

static void add_gradient(struct site at) {
    at.op.in[0] = at.placed->gradient;
    for (int i = 0; i < at.layer->source_count; i++)
        flow_deliver(at.flow, at.layer->sources[i], at.op);
}

/* The two sums for each channel of each slice; forward if `gradient` is 0. */
static word norm_sums(struct site at, word gradient) {
    struct op op = at.op;
    const double pixels =
        (double)at.flow->learner->job->recipe.slice * op.picture.height * op.picture.width;
    const size_t pairs = (size_t)at.flow->slice_count * op.picture.channels;
    op.kind = OP_NORM_CHUNKS;
    op.norm = (struct op_norm){(word)sqrt(pixels), gradient != 0, NORM_EPSILON};
    op.items = (word)pairs * op.norm.chunks;
    op.in[1] = at.placed->statistics;
    op.in[2] = gradient;
    op.in[2] = flow_emit(at.flow, op, 2 * pairs * op.norm.chunks);
    op.kind = OP_NORM_SLICES;
    op.items = (word)pairs;
    return flow_emit(at.flow, op, 2 * pairs);
}

static void norm(struct site at) {
    at.op.in[1] = at.placed->statistics = norm_sums(at, 0);
    at.op.in[2] = at.placed->biases;
    flow_add(at.flow, at.op);
}

static void norm_gradient(struct site at) {
    at.op.in[3] = norm_sums(at, at.placed->gradient);
    at.op.in[1] = at.placed->statistics;
    at.op.in[2] = at.placed->gradient;
    flow_deliver(at.flow, at.layer->sources[0], at.op);
    flow_update(at.flow, &at.flow->learner->layers[at.index].biases, at.placed->biases,
                (struct gradient){at.op.in[3], at.flow->slice_count, 2 * at.op.picture.channels},
                0);
}

static const struct {
    void (*forward)(struct site at), (*backward)(struct site at);
    enum op_kind forward_op, backward_op; /* that their sites have */
    enum activation last_activation;      /* that they apply, with all before it */
} DEVICE_LAYERS[LAYER_KIND_COUNT] = {
    [LAYER_EMBED] = {embed, embed_gradient, OP_EMBED, OP_EMBED_GRADIENT, ACTIVATION_SILU},
    [LAYER_DENSE] = {weighted, weighted_gradient, OP_ACTIVATE, OP_PRODUCT, ACTIVATION_SILU},
    [LAYER_CONVOLUTION] = {weighted, weighted_gradient, OP_ACTIVATE, OP_PRODUCT, ACTIVATION_SILU},
    [LAYER_MAX_POOL] = {plain, plain_gradient, OP_POOL, OP_POOL_GRADIENT, ACTIVATION_NONE},
    [LAYER_GLOBAL_MEAN] = {plain, plain_gradient, OP_MEAN, OP_MEAN_GRADIENT, ACTIVATION_NONE},
    [LAYER_ADD] = {plain, add_gradient, OP_SUM, OP_SUM, ACTIVATION_NONE},
    [LAYER_NORM] = {norm, norm_gradient, OP_NORM, OP_NORM_GRADIENT, ACTIVATION_RELU},
};

bool flow_suits(const struct network *network) {
    for (int i = 0; i < network->layer_count; i++) {
        const struct layer *layer = &network->layers[i];
        if (!DEVICE_LAYERS[layer->kind].forward ||
            !window_equal(layer->window, layer_type(layer)->usual_window) ||
            layer->activation > DEVICE_LAYERS[layer->kind].last_activation)
            return false;
    }
    return true;
}

/* No two outputs share memory, as the graph orders its launches by the arrays that ops name. */
void flow_forward(const struct flow *flow) {
    for (int i = 0; i < flow->network->layer_count; i++) {
        const enum layer_kind kind = flow->network->layers[i].kind;
        struct site at = site_of(flow, i, DEVICE_LAYERS[kind].forward_op);
        const size_t size = flow->common.rows * shape_size(at.layer->shape);
        at.op.out = at.placed->output = graph_zeros(flow->graph, size);
        at.placed->gradient = trains(flow, i) ? graph_zeros(flow->graph, size) : 0;
        at.placed->slopes =
            trains(flow, i) && keeps_slopes(at) ? graph_zeros(flow->graph, size) : 0;
        at.placed->statistics = 0;
        at.placed->has_gradient = false;
        DEVICE_LAYERS[kind].forward(at);
    }
}

void flow_backward(const struct flow *flow) {
    for (int i = flow->network->layer_count - 1; i >= 0; i--) {
        const enum layer_kind kind = flow->network->layers[i].kind;
        if (trains(flow, i))
            DEVICE_LAYERS[kind].backward(site_of(flow, i, DEVICE_LAYERS[kind].backward_op));
    }
}
