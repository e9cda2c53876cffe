/* Each kind of layer's forward ops. */
#include "train/device/device_job.h"

#include <math.h>

enum { WANTED_GROUPS = 512, LEAST_PART_DEPTH = 128, MOST_PARTS = 256, TAPS = 9 };

struct op flow_op(const struct flow *flow, enum op_kind kind, size_t items) {
    struct op op = flow->common;
    op.kind = kind;
    op.items = (word)items;
    return op;
}

void flow_add(const struct flow *flow, struct op op) {
    plan_add(flow->plan, flow->program, op);
}

word flow_source(const struct flow *flow, int source) {
    return source == NETWORK_INPUT ? flow->input : flow->layers[source].output;
}

struct op flow_product(const struct flow *flow, word a, word b, size_t rows, size_t depth,
                       size_t columns) {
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

void product_split(struct op *op) {
    struct op_product *p = &op->product;
    const word tiles = divide_up(p->rows, TILE_ROWS) * divide_up(p->columns, TILE_COLUMNS);
    const word parts =
        CLAMP(MIN(WANTED_GROUPS / MAX(tiles, 1), p->depth / LEAST_PART_DEPTH), 1, MOST_PARTS);
    p->part_depth = divide_up(divide_up(p->depth, parts), TILE_DEPTH) * TILE_DEPTH;
    op->parts = divide_up(p->depth, MAX(p->part_depth, 1));
}

static float dropout_of(const struct flow *flow, int index) {
    const struct recipe *recipe = &flow->device_job->learner.job->recipe;
    const enum layer_kind kind = flow->network->layers[index].kind;
    if (!flow->trainable || !flow->trainable[index] || index == flow->network->layer_count - 1)
        return 0;
    return kind == LAYER_EMBED   ? recipe->embedding.dropout
           : kind == LAYER_DENSE ? recipe->dropout
                                 : 0;
}

/* Anything beyond a plain ReLU, whose slopes can be told from its outputs. */
static bool bends(const struct flow *flow, int index) {
    return flow->network->layers[index].activation > ACTIVATION_RELU || dropout_of(flow, index) > 0;
}

struct op flow_layer_op(const struct flow *flow, enum op_kind kind, int index) {
    static const enum op_curve CURVES[ACTIVATION_COUNT] = {OP_LINE, OP_RELU, OP_SIGMOID, OP_SILU};
    const struct layer *layer = &flow->network->layers[index];
    const size_t width = shape_size(layer->shape);
    struct op op = flow_op(flow, kind, flow->common.rows * width);
    op.picture = picture_of(network_source_shape(flow->network, layer->sources[0]));
    op.layer = (struct op_layer){(word)width, CURVES[layer->activation], (word)index,
                                 dropout_of(flow, index), (word)flow->network->input.channels};
    op.in[0] = flow_source(flow, layer->sources[0]);
    op.out = flow->layers[index].output;
    return op;
}

/* The product of one source of a dense layer or of a convolution. */
static struct op source_product(const struct flow *flow, const struct layer *layer, int source,
                                word weights) {
    const struct shape in = network_source_shape(flow->network, layer->sources[source]);
    const word input = flow_source(flow, layer->sources[source]);
    const size_t rows = flow->common.rows, units = (size_t)layer->units;
    if (layer->kind == LAYER_DENSE) {
        struct op op = flow_product(flow, input, weights, rows, shape_size(in), units);
        product_split(&op);
        return op;
    }
    struct op op = flow_product(flow, input, weights, rows * (size_t)in.height * (size_t)in.width,
                                TAPS * (size_t)in.channels, units);
    op.picture = picture_of(in);
    op.product.a_rows = (struct axis){AXIS_PIXELS, 0};
    op.product.a_depth = (struct axis){AXIS_TAPS, 0};
    return op;
}

/* A lone product applies its own biases and ReLU. Otherwise each writes parts, and an op sums them.
 */
static void weighted(const struct flow *flow, int index) {
    const struct layer *layer = &flow->network->layers[index];
    const struct placed_layer *placed = &flow->layers[index];
    struct op sum = flow_layer_op(flow, OP_ACTIVATE, index);
    for (int i = 0; i < layer->source_count; i++)
        sum.parts += source_product(flow, layer, i, 0).parts;
    if (sum.parts == 1 && !bends(flow, index)) {
        struct op op = source_product(flow, layer, 0, placed->weights);
        op.in[2] = placed->biases;
        op.product.relu = layer->activation == ACTIVATION_RELU;
        op.out = placed->output;
        flow_add(flow, op);
        return;
    }
    sum.part_stride = sum.items;
    sum.in[0] = plan_zeros(flow->plan, (size_t)sum.parts * sum.items);
    sum.in[1] = placed->biases;
    sum.aside = placed->slopes;
    sum.picture = picture_of(layer->shape);
    word weights = placed->weights, parts = sum.in[0];
    for (int i = 0; i < layer->source_count; i++) {
        struct op op = source_product(flow, layer, i, weights);
        op.out = parts;
        op.part_stride = sum.items;
        flow_add(flow, op);
        parts += op.parts * sum.items;
        weights += op.product.depth * op.product.columns;
    }
    flow_add(flow, sum);
}

static void embed(const struct flow *flow, int index) {
    const struct placed_layer *placed = &flow->layers[index];
    struct op op = flow_layer_op(flow, OP_EMBED, index);
    op.in[0] = placed->features;
    op.in[1] = flow->input;
    op.in[2] = placed->weights;
    op.aside = placed->slopes;
    flow_add(flow, op);
}

static void pool(const struct flow *flow, int index) {
    flow_add(flow, flow_layer_op(flow, OP_POOL, index));
}

static void mean(const struct flow *flow, int index) {
    flow_add(flow, flow_layer_op(flow, OP_MEAN, index));
}

static void add(const struct flow *flow, int index) {
    struct op op = flow_layer_op(flow, OP_SUM, index);
    op.in[1] = flow_source(flow, flow->network->layers[index].sources[1]);
    flow_add(flow, op);
}

word flow_norm_sums(const struct flow *flow, int index, word gradient) {
    struct op op = flow_layer_op(flow, OP_NORM_CHUNKS, index);
    const double pixels =
        (double)flow->device_job->learner.job->recipe.slice * op.picture.height * op.picture.width;
    const size_t pairs = (size_t)flow->slice_count * op.picture.channels;
    op.norm = (struct op_norm){(word)sqrt(pixels), gradient != 0, NORM_EPSILON};
    op.items = (word)pairs * op.norm.chunks;
    op.in[1] = flow->layers[index].statistics;
    op.in[2] = gradient;
    op.out = plan_zeros(flow->plan, 2 * pairs * op.norm.chunks);
    flow_add(flow, op);
    op.kind = OP_NORM_SLICES;
    op.items = (word)pairs;
    op.in[2] = op.out;
    op.out = plan_zeros(flow->plan, 2 * pairs);
    flow_add(flow, op);
    return op.out;
}

static void norm(const struct flow *flow, int index) {
    struct op op = flow_layer_op(flow, OP_NORM, index);
    op.in[1] = flow->layers[index].statistics = flow_norm_sums(flow, index, 0);
    op.in[2] = flow->layers[index].biases;
    flow_add(flow, op);
}

static void (*const FORWARD[LAYER_KIND_COUNT])(const struct flow *, int) = {
    [LAYER_EMBED] = embed,   [LAYER_DENSE] = weighted,   [LAYER_CONVOLUTION] = weighted,
    [LAYER_MAX_POOL] = pool, [LAYER_GLOBAL_MEAN] = mean, [LAYER_ADD] = add,
    [LAYER_NORM] = norm};

saep_status flow_check(const struct network *network, saep_error *error) {
    for (int i = 0; i < network->layer_count; i++)
        if (!FORWARD[network->layers[i].kind])
            return FAIL(error, SAEP_UNAVAILABLE, "a %s layer trains only with --device cpu",
                        layer_kind_name(network->layers[i].kind));
    return SAEP_OK;
}

void flow_forward(const struct flow *flow) {
    for (int i = 0; i < flow->network->layer_count; i++) {
        const struct layer *layer = &flow->network->layers[i];
        struct placed_layer *placed = &flow->layers[i];
        const size_t size = flow->common.rows * shape_size(layer->shape);
        const bool trained = flow->trainable && flow->trainable[i];
        placed->output = plan_zeros(flow->plan, size);
        placed->gradient = trained ? plan_zeros(flow->plan, size) : 0;
        placed->slopes = trained && bends(flow, i) ? plan_zeros(flow->plan, size) : 0;
        placed->statistics = 0;
        placed->has_gradient = false;
        FORWARD[layer->kind](flow, i);
    }
}
