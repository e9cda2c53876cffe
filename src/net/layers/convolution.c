/* A convolution with weights[height][width][inputs][units] and biases. The usual one is 3 x 3 and
 * padded to the same size; all others are left to unfolded.h. A picture's few channels are
 * convolved directly, and anything else goes through Winograd's transforms, a block of tiles at a
 * time; wide.h does that for layers with many weights. `saved` has the slopes, or the winners of a
 * pool that it absorbs. */
#include "net/layer.h"
#include "net/layers/unfolded.h"
#include "net/layers/wide.h"

#include <string.h>

enum { BLOCK_FLOATS = 48 * 1024 }; /* a block's planes should stay in the second-level cache */

static const double TRAINING_SHARE = 0.3; /* of a dense product's time */

struct geometry {
    size_t height, width, inputs, units;
    bool direct, wide;
    size_t picture_tiles, block_tiles;
    size_t weight_plane;
    struct tiles in, out;
};

static struct tiles tiles_of(const struct geometry *g, size_t channels) {
    return (struct tiles){g->height, g->width, channels, .tile_stride = whole_lines(channels),
                          .plane_stride = plane_stride(g->block_tiles * whole_lines(channels))};
}

static bool is_unfolded(const struct layer *layer) {
    return !window_equal(layer->window, layer_type(layer)->usual_window);
}

/* A max pool that alone reads it. Its own output, four times as large, is then never stored. */
static bool absorbs_next(const struct network *network, const struct layer *layer) {
    return &network->layers[layer->last_reader] == layer + 1 && layer[1].kind == LAYER_MAX_POOL &&
           window_equal(layer[1].window, MAX_POOL_LAYER.usual_window) &&
           layer->activation <= ACTIVATION_RELU && !is_unfolded(layer);
}

static struct geometry geometry_of(const struct network *network, const struct layer *layer) {
    const struct shape in = network_source_shape(network, layer->sources[0]);
    struct geometry g = {(size_t)in.height, (size_t)in.width, (size_t)in.channels,
                         .units = (size_t)layer->units};
    g.direct = layer->sources[0] == NETWORK_INPUT && g.inputs <= DIRECT_CHANNELS;
    g.wide = !g.direct && wide_suits(g.inputs, g.units);
    g.picture_tiles = winograd_tiles(g.height, g.width);
    const size_t fitting = BLOCK_FLOATS / (WINOGRAD_PLANES * (g.inputs + g.units));
    g.block_tiles = CLAMP(fitting & ~(size_t)7, 32, 64);
    g.weight_plane = plane_stride(g.inputs * g.units);
    g.in = tiles_of(&g, g.inputs);
    g.out = tiles_of(&g, g.units);
    return g;
}

static struct geometry geometry_of_pass(const struct pass *pass) {
    struct geometry g = geometry_of(pass->network, pass->layer);
    g.out.pooled = absorbs_next(pass->network, pass->layer);
    g.out.winners = pass->saved;
    return g;
}

static const char *measure(const struct network *network, struct layer *layer) {
    const struct shape in = network_source_shape(network, layer->sources[0]);
    layer_slide(network, layer, layer->window, layer->units);
    layer->weight_count = window_taps(layer->window) * (size_t)in.channels * (size_t)layer->units;
    layer->bias_count = (size_t)layer->units;
    return NULL;
}

static void cost(const struct network *network, const struct layer *layer, struct cost *cost) {
    if (is_unfolded(layer)) {
        unfolded_cost(layer, cost);
        return;
    }
    const struct geometry g = geometry_of(network, layer);
    const double pixels = (double)(g.height * g.width), weights = (double)layer->weight_count;
    const double taps = WINOGRAD_TAPS * (double)(g.inputs * g.out.tile_stride);
    const double tiled = (double)g.picture_tiles * WINOGRAD_TILE * WINOGRAD_TILE;
    cost->products += weights * pixels;
    cost->trained_products += TRAINING_SHARE * weights * (g.wide ? tiled : pixels);
    cost->batch.weights += g.direct || g.wide ? weights : weights / WINOGRAD_TAPS * WINOGRAD_PLANES;
    if (g.direct) {
        cost->batch.direct += taps * pixels;
        return;
    }
    cost->batch.winograd += taps * tiled;
    cost->batch.filters += taps;
    cost->batch.values += tiled * (double)(g.in.tile_stride + g.out.tile_stride);
}

static struct needs needs(const struct pass *pass) {
    const struct layer *layer = pass->layer;
    if (is_unfolded(layer))
        return unfolded_needs(pass);
    const struct geometry g = geometry_of_pass(pass);
    const bool saves = g.out.pooled || layer->activation > ACTIVATION_RELU;
    const size_t saved = saves ? pass->rows * shape_size(layer[g.out.pooled].shape) : 0;
    if (g.direct)
        return (struct needs){.scratch = direct_scratch(g.height, g.width, g.inputs),
                              .saved = saved};
    if (g.wide)
        return wide_needs(pass, saved);
    const size_t planes = WINOGRAD_PLANES * g.weight_plane;
    return (struct needs){pass->trained ? 2 * planes : planes, planes,
                          WINOGRAD_PLANES * (g.in.plane_stride + g.out.plane_stride), saved};
}

/* The planes of the weights and, in training, those of their transposes. */
static void pack(const struct pass *pass) {
    const struct geometry g = geometry_of(pass->network, pass->layer);
    const size_t tap = g.inputs * g.units;
    if (is_unfolded(pass->layer))
        unfolded_pack(pass);
    else if (g.wide)
        wide_pack(pass);
    if (g.direct || g.wide || is_unfolded(pass->layer))
        return;
    pass->kernels->winograd->weights(pass->layer->weights, tap, pass->packed, g.weight_plane);
    if (!pass_source(pass, 0)->trained)
        return;
    for (size_t at = 0; at < WINOGRAD_TAPS * tap; at += tap)
        pass->kernels->product->transpose(pass->layer->weights + at, g.inputs, g.units,
                                          pass->scratch + at);
    pass->kernels->winograd->weights(
        pass->scratch, tap, pass->packed + WINOGRAD_PLANES * g.weight_plane, g.weight_plane);
}

static float *unpack_gradient(const struct pass *pass, float *room) {
    const struct geometry g = geometry_of(pass->network, pass->layer);
    if (g.direct || is_unfolded(pass->layer))
        return pass->weight_gradient;
    if (g.wide)
        return wide_unpack_gradient(pass, room);
    pass->kernels->winograd->weights_adjoint(pass->weight_gradient, g.weight_plane,
                                             g.inputs * g.units, room);
    return room;
}

static struct direct direct_of(const struct pass *pass, const struct geometry *g) {
    return (struct direct){pass->rows,    g->height,    g->width,
                           g->inputs,     g->units,     pass_input(pass, 0),
                           pass->scratch, pass->output, activation_is_fused(pass),
                           g->out.pooled, pass->saved};
}

static void forward_direct(const struct pass *pass, const struct geometry *g) {
    const struct direct direct = direct_of(pass, g);
    pass->kernels->direct->convolve(&direct, pass->layer->weights, pass->layer->biases);
}

static void backward_direct(const struct pass *pass, const struct geometry *g) {
    const struct direct direct = direct_of(pass, g);
    if (!direct.relu)
        activation_backward(pass);
    if (pass->fresh)
        memset(pass->weight_gradient, 0, pass->layer->weight_count * sizeof(float));
    pass->kernels->direct->gradient(&direct, pass->output_gradient, pass->weight_gradient,
                                    pass->bias_gradient);
}

/* Moves both sides on to the next block of tiles; false after the last. */
static bool next_block(struct geometry *g, size_t rows) {
    g->in.first = g->out.first = g->in.first + g->in.count;
    g->in.count = g->out.count = MIN(g->block_tiles, rows * g->picture_tiles - g->in.first);
    return g->in.count > 0;
}

/* The same product for each plane, with the operands' planes this far apart. The transforms magnify
 * the error of bfloat16 tenfold, to 2%. That is far below a batch's own noise in a gradient, but
 * too much for an output. */
static void multiply_planes(const struct pass *pass, bool gradient, struct product product,
                            size_t a_plane, size_t b_plane, size_t c_plane) {
    for (int plane = 0; plane < WINOGRAD_PLANES; plane++) {
        kernels_multiply(pass->kernels, gradient, &product);
        product.a += a_plane;
        product.b += b_plane;
        product.c += c_plane;
    }
}

static void forward_tiles(const struct pass *pass, struct geometry *g) {
    const struct winograd_kernels *winograd = pass->kernels->winograd;
    float *in = pass->scratch, *out = in + WINOGRAD_PLANES * g->in.plane_stride;
    while (next_block(g, pass->rows)) {
        winograd->input(&g->in, pass_input(pass, 0), in);
        multiply_planes(pass, false,
                        (struct product){g->in.count, g->units, g->inputs, in, g->in.tile_stride, 1,
                                         pass->packed, g->units, out, .c_row = g->out.tile_stride},
                        g->in.plane_stride, g->weight_plane, g->out.plane_stride);
        winograd->output(&g->out, out, pass->layer->biases, activation_is_fused(pass),
                         pass->output);
    }
}

/* The input's planes are computed again: that is quicker than fetching them from memory. */
static void backward_tiles(const struct pass *pass, struct geometry *g) {
    const struct winograd_kernels *winograd = pass->kernels->winograd;
    const float *transposed = pass->packed + WINOGRAD_PLANES * g->weight_plane;
    float *in = pass->scratch, *out = in + WINOGRAD_PLANES * g->in.plane_stride;
    float *input_gradient = pass_input_gradient(pass, 0);
    const size_t picture = g->height * g->width * g->inputs;
    size_t cleared = gradient_accumulates(pass, 0) ? pass->rows : 0;
    activation_backward(pass);
    while (next_block(g, pass->rows)) {
        winograd->output_adjoint(&g->out, pass->output_gradient, out);
        const float *sums = out + WINOGRAD_SUM_PLANE * g->out.plane_stride;
        for (size_t tile = 0; tile < g->out.count; tile++, sums += g->out.tile_stride)
            pass->kernels->elementwise->add(pass->bias_gradient, 1, sums, pass->bias_gradient,
                                            g->units);
        winograd->input(&g->in, pass_input(pass, 0), in);
        multiply_planes(pass, true,
                        (struct product){g->inputs, g->units, g->in.count, in, 1, g->in.tile_stride,
                                         out, g->out.tile_stride, pass->weight_gradient, g->units,
                                         .accumulate = g->in.first > 0 || !pass->fresh},
                        g->in.plane_stride, g->out.plane_stride, g->weight_plane);
        if (!input_gradient)
            continue;
        multiply_planes(pass, true,
                        (struct product){g->in.count, g->inputs, g->units, out, g->out.tile_stride,
                                         1, transposed, g->inputs, in, .c_row = g->in.tile_stride},
                        g->out.plane_stride, g->weight_plane, g->in.plane_stride);
        for (; cleared * g->picture_tiles < g->in.first + g->in.count; cleared++)
            memset(input_gradient + cleared * picture, 0, picture * sizeof(float));
        winograd->input_adjoint(&g->in, in, input_gradient);
    }
}

static void forward(const struct pass *pass) {
    struct geometry g = geometry_of_pass(pass);
    if (is_unfolded(pass->layer)) {
        unfolded_forward(pass);
        return;
    }
    if (g.direct)
        forward_direct(pass, &g);
    else if (g.wide)
        wide_forward(pass);
    else
        forward_tiles(pass, &g);
    activation_forward(pass);
}

static void backward(const struct pass *pass) {
    struct geometry g = geometry_of_pass(pass);
    if (is_unfolded(pass->layer))
        unfolded_backward(pass);
    else if (g.direct)
        backward_direct(pass, &g);
    else if (g.wide)
        wide_backward(pass);
    else
        backward_tiles(pass, &g);
}

const struct layer_type CONVOLUTION_LAYER = {"convolution",
                                             'c',
                                             1,
                                             1,
                                             measure,
                                             cost,
                                             forward,
                                             backward,
                                             .activates = true,
                                             .usual_window = {{3, 1, 1, 1}, {3, 1, 1, 1}},
                                             .needs = needs,
                                             .pack = pack,
                                             .unpack_gradient = unpack_gradient,
                                             .absorbs_next = absorbs_next};
