/* Dense layers and convolutions as products. Our kernel finds the patches of a 3 x 3 window as it
 * goes. Other windows, and the library, need them written out. */
#include "train/device/site.h"

#include <math.h>

enum { NARROW_LINE = 8 /* values in 16 bytes */, LEAST_CHUNK_ROWS = 16 };
/* With fewer, writing patches of 32-bit floats takes longer than the library saves. */
enum { LEAST_UNFOLDED_UNITS = 64 };

static bool slides(struct site at) {
    return at.layer->window.down.size && !window_equal(at.layer->window, POINT_WINDOW);
}

static size_t depth_of(struct site at, int source) {
    const size_t depth = at.layer->window.down.size
                             ? at.layer->weight_count / (size_t)at.layer->units
                             : shape_size(site_source_shape(at, source));
    return at.placed->narrow ? (size_t)divide_up(depth, NARROW_LINE) * NARROW_LINE : depth;
}

static size_t words_for(struct site at, size_t values) {
    return at.placed->narrow ? (values + 1) / 2 : values;
}

/* A source times its weights. With a window, the rows are pixels and the depth is their taps. */
static struct op source_product(struct site at, int source, word weights) {
    const size_t units = (size_t)at.layer->units;
    const word input = flow_output(at.flow, at.layer->sources[source]);
    struct op op = flow_product(at.flow, at.placed->saved ? at.placed->saved : input, weights,
                                at.op.items / units, depth_of(at, source), units);
    op.narrow_in = at.placed->narrow;
    if (slides(at) && !at.placed->saved) {
        op.picture = at.op.picture;
        op.product.a = (struct operand){.outer.form = AXIS_PIXELS, .depth.form = AXIS_TAPS};
    }
    return op;
}

static void write_patches(struct site at) {
    const struct op product = source_product(at, 0, 0);
    const bool large = product_is_large(at.flow, &product.product);
    const bool usual = window_equal(at.layer->window, layer_type(at.layer)->usual_window);
    at.placed->narrow = large && product.product.rough && at.layer->units % NARROW_LINE == 0;
    if (!at.placed->narrow &&
        (!slides(at) || (usual && !(large && at.layer->units >= LEAST_UNFOLDED_UNITS))))
        return;
    struct op unfold = site_inputs_op(at, OP_UNFOLD);
    unfold.narrow_out = at.placed->narrow;
    unfold.window.pitch = (word)depth_of(at, 0);
    at.placed->saved =
        flow_emit(at.flow, unfold, words_for(at, (size_t)product.product.rows * depth_of(at, 0)));
    if (!at.placed->narrow)
        return;
    struct op copy = flow_sum(at.flow, at.placed->weights, at.layer->weight_count, 1);
    copy.narrow_out = true;
    at.placed->factors =
        flow_emit(at.flow, copy, words_for(at, depth_of(at, 0) * (size_t)at.layer->units));
}

static struct op forward_product(struct site at, int source, word weights) {
    struct op op = source_product(at, source, weights);
    product_arrange(at.flow, &op, true);
    return op;
}

/* A lone product applies its own biases and ReLU. Otherwise an op sums the products' parts. */
void weighted_forward(struct site at) {
    at.placed->factors = at.placed->weights;
    if (at.layer->window.down.size)
        write_patches(at);
    struct op sum = at.op;
    sum.parts = 0;
    for (int i = 0; i < at.layer->source_count; i++)
        sum.parts += forward_product(at, i, 0).parts;
    if (sum.parts == 1 && !site_keeps_slopes(at)) {
        struct op op = forward_product(at, 0, at.placed->factors);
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
    word weights = at.placed->factors, parts = sum.in[0];
    for (int i = 0; i < at.layer->source_count; i++) {
        struct op op = forward_product(at, i, weights);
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
    struct op op =
        flow_product(at.flow, at.placed->gradient, forward.in[1], p->rows, p->columns, p->depth);
    op.product.b = transposed(p->b);
    if (at.placed->saved) {
        op.narrow_in = op.narrow_out = at.placed->narrow;
        product_arrange(at.flow, &op, false);
        struct op fold = site_inputs_op(at, OP_FOLD);
        fold.narrow_in = at.placed->narrow;
        fold.window.pitch = p->depth;
        fold.in[0] = flow_emit(at.flow, op, words_for(at, (size_t)p->rows * p->depth));
        flow_deliver(at.flow, at.layer->sources[source], fold);
        return;
    }
    if (slides(at)) {
        op.picture = picture_of(at.layer->shape);
        op.product.columns = forward.picture.channels;
        op.product.depth = op.product.part_depth = p->depth / op.product.columns * p->columns;
        op.product.a = p->a;
        op.product.b.depth = (struct axis){AXIS_FLIPPED_TAPS, 0};
    }
    flow_deliver(at.flow, at.layer->sources[source], product_whole(at.flow, op));
}

void weighted_backward(struct site at) {
    const size_t units = (size_t)at.layer->units;
    struct op op =
        flow_product(at.flow, 0, at.placed->gradient,
                     at.layer->source_count > 1 ? at.layer->weight_count / units : depth_of(at, 0),
                     at.op.items / units, units);
    op.narrow_in = at.placed->narrow;
    op.part_stride = op.product.rows * op.product.columns;
    op.product.a = transposed(source_product(at, 0, 0).product.a);
    product_arrange(at.flow, &op, true);
    const struct parts gradient = {graph_zeros(at.flow->graph, (size_t)op.parts * op.part_stride),
                                   op.parts, op.part_stride};
    op.out = gradient.at;
    for (int i = 0; i < at.layer->source_count; i++) {
        const struct op forward = source_product(at, i, at.placed->factors + op.out - gradient.at);
        struct op own = op;
        own.in[0] = forward.in[0];
        own.picture = forward.picture;
        own.product.rows = forward.product.depth;
        own.product.a = transposed(forward.product.a);
        if (!product_is_large(at.flow, &own.product))
            own.kind = OP_PRODUCT;
        flow_add(at.flow, own);
        if (flow_trains(at.flow, at.layer->sources[i]))
            pass_back(at, i, forward);
        op.out += own.product.rows * own.product.columns;
    }
    flow_update(at.flow, &at.flow->learner->layers[at.index].weights, at.placed->weights, gradient,
                0);
    update_biases(at);
}

/* A batch norm takes away whatever is added before it, or before its pool. */
static bool only_norm_reads(const struct network *network, int index) {
    const struct layer *layer = &network->layers[index];
    if (layer->last_reader != index + 1 || layer->activation != ACTIVATION_NONE)
        return false;
    return layer[1].kind == LAYER_NORM ||
           (layer[1].kind == LAYER_MAX_POOL && only_norm_reads(network, index + 1));
}

void update_biases(struct site at) {
    if (only_norm_reads(at.flow->network, at.index))
        return;
    const size_t units = at.layer->bias_count, rows = at.op.items / units;
    struct op sums = column_sums_op(at.flow, at.placed->gradient, rows, units,
                                    MAX(LEAST_CHUNK_ROWS, (size_t)sqrt((double)rows)));
    sums.narrow_in = at.placed->narrow;
    const struct parts gradient = {flow_emit(at.flow, sums, sums.items), sums.items / (word)units,
                                   (word)units};
    flow_update(at.flow, &at.flow->learner->layers[at.index].biases, at.placed->biases, gradient,
                0);
}
