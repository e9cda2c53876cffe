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
    size_t block_tiles;
    size_t weight_plane;
    struct tiles in, out;
};

static struct tiles tiles_of(const struct geometry *g, size_t channels) {
    return (struct tiles){g->height, g->width, channels, .tile_stride = whole_lines(channels),
                          .plane_stride =
                              plane_stride(g->block_tiles * whole_lines(MAX(g->inputs, g->units)))};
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
    const size_t fitting = BLOCK_FLOATS / (WINOGRAD_PLANES * (g.inputs + g.units));
    g.block_tiles = CLAMP(fitting & ~(size_t)7, 32, 64);
    g.weight_plane = plane_stride(g.inputs * g.units);
    g.in = tiles_of(&g, g.inputs);
    g.out = tiles_of(&g, g.units);
    return g;
}

static struct geometry geometry_of_pass(const struct pass *pass) {
    struct geometry g = geometry_of(pass->network, pass->layer);
    g.in.pooled = g.out.pooled = absorbs_next(pass->network, pass->layer);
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
    const double tiled = (double)picture_tiles(&g.in) * WINOGRAD_TILE * WINOGRAD_TILE;
    cost->products += weights * pixels;
    cost->trained_products += TRAINING_SHARE * weights * (g.wide ? tiled : pixels);
    cost->batch.weights += g.direct || g.wide ? weights : weights / WINOGRAD_TAPS * WINOGRAD_PLANES;
    if (g.direct) {
        /* Two thirds of the products, and about two more to finish each output. */
        cost->batch.direct += (taps * 2 / 3 + 2 * (double)g.out.tile_stride) * pixels;
        return;
    }
    const bool pooled = absorbs_next(network, layer);
    const size_t points =
        tiling_points(tiling_of(g.height, pooled)) * tiling_points(tiling_of(g.width, pooled));
    const double needed = (double)points / WINOGRAD_PLANES * WINOGRAD_TILE * WINOGRAD_TILE;
    cost->batch.winograd += taps * needed;
    cost->batch.filters += taps;
    cost->batch.values += needed * (double)(g.in.tile_stride + g.out.tile_stride);
}

static struct needs needs(const struct pass *pass) {
    const struct layer *layer = pass->layer;
    if (is_unfolded(layer))
        return unfolded_needs(pass);
    const struct geometry g = geometry_of_pass(pass);
    const bool saves = g.out.pooled || layer->activation > ACTIVATION_RELU;
    const size_t saved = saves ? pass->rows * shape_size(layer[g.out.pooled].shape) : 0;
    if (g.direct)
        return (struct needs){.scratch = direct_scratch(g.width, g.inputs, g.units),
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
    return tiles_advance(&g->in, rows, g->block_tiles) &&
           tiles_advance(&g->out, rows, g->block_tiles);
}

/* The products leave memory idle and the transforms wait for it, so each plane's product begins
 * with fetching a share of the pixels that the next transforms need. */
struct ahead {
    const char *at;
    size_t lines;
};

/* Roughly those of this block of tiles, or of the next. */
static struct ahead ahead_of(const struct pass *pass, const struct tiles *tiles, bool pooled,
                             const float *pictures, bool next) {
    const size_t per_picture = tiles->down.tiles * tiles->across.tiles;
    const size_t first = tiles->first + (next ? tiles->count : 0);
    const size_t count = MIN(tiles->count, pass->rows * per_picture - first);
    if (!pictures || !count || pass->rows == 1)
        return (struct ahead){0};
    const size_t size = (tiles->height >> pooled) * (tiles->width >> pooled) * tiles->channels;
    return (struct ahead){(const char *)(pictures + first * size / per_picture),
                          count * size / (per_picture * whole_lines(1) * WINOGRAD_PLANES)};
}

static void fetch_ahead(struct ahead *ahead, size_t count) {
    for (; count > 0; count--, ahead++)
        for (size_t left = ahead->lines; left > 0;
             left--, ahead->at += whole_lines(1) * sizeof(float))
            __builtin_prefetch(ahead->at, 0, 2);
}

/* A plane of the output takes the place of the input's last, which is still in the cache. */
static void forward_tiles(const struct pass *pass, struct geometry *g) {
    const struct winograd_kernels *winograd = pass->kernels->winograd;
    float *out = pass->scratch, *in = out + g->out.plane_stride;
    struct product product = {.columns = g->units,
                              g->inputs,
                              .a_row = g->in.tile_stride,
                              1,
                              .b_row = g->units,
                              .c_row = g->out.tile_stride};
    while (next_block(g, pass->rows)) {
        winograd->input(&g->in, pass_input(pass, 0), in);
        const bool pooled = g->out.pooled;
        struct ahead ahead[] = {ahead_of(pass, &g->in, false, pass_input(pass, 0), true),
                                ahead_of(pass, &g->out, pooled, pass->output, false),
                                ahead_of(pass, &g->out, true, pooled ? pass->saved : NULL, false)};
        for (size_t plane = 0; plane < WINOGRAD_PLANES; plane++) {
            fetch_ahead(ahead, COUNT_OF(ahead));
            const struct plane_part part = plane_part(&g->in, plane);
            product.rows = part.count;
            product.bias = plane == WINOGRAD_SUM_PLANE ? pass->layer->biases : NULL;
            product.a = in + plane_start(&g->in, plane, part);
            product.b = pass->packed + plane * g->weight_plane;
            product.c = out + plane_start(&g->out, plane, part);
            pass->kernels->product->multiply(&product);
        }
        winograd->output(&g->out, out, activation_is_fused(pass), pass->output);
    }
}

/* Adds to the weights' gradient, and turns the input's planes into those of its gradient. The
 * transforms magnify the error of bfloat16 tenfold, to 2%. That is too much for an output, but far
 * below a batch's own noise in a gradient. */
static void backward_planes(const struct pass *pass, const struct geometry *g, float *in,
                            const float *out) {
    struct product weights = {g->inputs,
                              g->units,
                              .a_row = 1,
                              g->in.tile_stride,
                              .b_row = g->out.tile_stride,
                              .c_row = g->units,
                              .accumulate = g->in.first > 0 || !pass->fresh};
    struct product inputs = {.columns = g->inputs,
                             g->units,
                             .a_row = g->out.tile_stride,
                             1,
                             .b_row = g->inputs,
                             .c_row = g->in.tile_stride};
    const bool pooled = g->out.pooled;
    struct ahead ahead[] = {ahead_of(pass, &g->in, false, pass_input_gradient(pass, 0), false),
                            ahead_of(pass, &g->in, false, pass_input(pass, 0), true),
                            ahead_of(pass, &g->out, pooled, pass->output_gradient, true),
                            ahead_of(pass, &g->out, true, pooled ? pass->saved : NULL, true)};
    for (size_t plane = 0; plane < WINOGRAD_PLANES; plane++) {
        fetch_ahead(ahead, COUNT_OF(ahead));
        const struct plane_part part = plane_part(&g->in, plane);
        weights.depth = inputs.rows = part.count;
        weights.a = inputs.c = in + plane_start(&g->in, plane, part);
        weights.b = inputs.a = out + plane_start(&g->out, plane, part);
        weights.c = pass->weight_gradient + plane * g->weight_plane;
        if (part.count || !weights.accumulate)
            kernels_multiply(pass->kernels, true, &weights);
        if (!pass_input_gradient(pass, 0))
            continue;
        inputs.b = pass->packed + (WINOGRAD_PLANES + plane) * g->weight_plane;
        kernels_multiply(pass->kernels, true, &inputs);
    }
}

/* The input's planes are computed again: that is quicker than fetching them from memory. */
static void backward_tiles(const struct pass *pass, struct geometry *g) {
    const struct winograd_kernels *winograd = pass->kernels->winograd;
    float *in = pass->scratch, *out = in + WINOGRAD_PLANES * g->in.plane_stride;
    float *input_gradient = pass_input_gradient(pass, 0);
    const size_t picture = g->height * g->width * g->inputs;
    size_t cleared = gradient_accumulates(pass, 0) ? pass->rows : 0;
    activation_backward(pass);
    while (next_block(g, pass->rows)) {
        winograd->output_adjoint(&g->out, pass->output_gradient, out);
        kernels_add_rows(pass->kernels, out + WINOGRAD_SUM_PLANE * g->out.plane_stride,
                         g->out.tile_stride, g->out.count, g->units, pass->bias_gradient);
        winograd->input(&g->in, pass_input(pass, 0), in);
        backward_planes(pass, g, in, out);
        if (!input_gradient)
            continue;
        for (; cleared * picture_tiles(&g->in) < g->in.first + g->in.count; cleared++)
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
