/* The channels that a product sums over go in bands, and those that it gives in panels. The weights
 * and their gradient are held as blocks[panel][band][9][band's channels][panel's channels], and the
 * planes that are summed over as bands[][36][tiles][BAND], so all are read in order. */
#include "net/layers/wide.h"

#include "net/panels.h"

#include <string.h>

enum { LEAST_CHANNELS = 80, BAND = 32, MOST_TILES = 64 };

/* Some tiles of the input and of the output, and the scratch for them. */
struct work {
    const struct pass *pass;
    struct tiles in, out;
    size_t most_tiles; /* at a time */
    size_t band_plane, panel_plane, block_plane;
    float *block, *block_taps, *panel, *in_bands, *out_bands;
};

bool wide_suits(size_t inputs, size_t units) {
    return MIN(inputs, units) >= LEAST_CHANNELS;
}

static size_t bands_size(const struct work *work, size_t channels) {
    return (channels + BAND - 1) / BAND * WINOGRAD_PLANES * work->band_plane;
}

static struct work work_without_memory(const struct pass *pass, size_t most_tiles) {
    const struct shape in = pass_source_shape(pass, 0);
    const size_t height = (size_t)in.height, width = (size_t)in.width;
    const bool pooled = layer_absorbs_next(pass->network, pass->layer);
    const struct tiles inputs = {height, width, (size_t)in.channels, .pooled = pooled};
    const size_t tiles = pass->rows * picture_tiles(&inputs);
    const size_t turns = MAX((tiles + MOST_TILES - 1) / MOST_TILES, 1);
    most_tiles = most_tiles ? MIN(most_tiles, tiles) : (tiles + turns - 1) / turns;
    return (struct work){pass,
                         inputs,
                         {height, width, (size_t)pass->layer->units, .pooled = pooled, pass->saved},
                         most_tiles,
                         plane_stride(most_tiles * BAND),
                         plane_stride(most_tiles * pass->kernels->panel->width),
                         .block_plane = plane_stride(BAND * pass->kernels->panel->width)};
}

static struct work work_of(const struct pass *pass) {
    struct work work = work_without_memory(pass, 0);
    work.block = pass->scratch;
    work.block_taps = work.block + WINOGRAD_PLANES * work.block_plane;
    work.panel = work.block_taps + WINOGRAD_TAPS * work.block_plane;
    work.in_bands = work.panel + WINOGRAD_PLANES * work.panel_plane;
    work.out_bands = work.in_bands + bands_size(&work, work.in.channels);
    return work;
}

/* `packed` has the blocks and then, if the source is trained, those of the transposes. */
struct needs wide_needs(const struct pass *pass, size_t saved) {
    const struct work work = work_without_memory(pass, MOST_TILES);
    const size_t weights = whole_lines(pass->layer->weight_count);
    return (struct needs){.packed = pass_source(pass, 0)->trained ? 2 * weights : weights,
                          .scratch = (WINOGRAD_PLANES + WINOGRAD_TAPS) * work.block_plane +
                                     WINOGRAD_PLANES * work.panel_plane +
                                     bands_size(&work, work.in.channels) +
                                     (pass->trained ? bands_size(&work, work.out.channels) : 0),
                          saved};
}

struct block {
    size_t depth, width, offset;
};

/* The one that begins at this row and column of each tap's matrix. */
static struct block block_at(const struct pass *pass, size_t rows, size_t columns, size_t row,
                             size_t column) {
    const size_t width = MIN(pass->kernels->panel->width, columns - column);
    return (struct block){MIN(BAND, rows - row), width,
                          WINOGRAD_TAPS * (column * rows + row * width)};
}

enum move { PACK, PACK_TRANSPOSED, UNPACK };

static void move_blocks(const struct pass *pass, enum move move, float *taps, float *blocks) {
    const struct kernels *kernels = pass->kernels;
    const size_t units = (size_t)pass->layer->units;
    const size_t inputs = (size_t)pass_source_shape(pass, 0).channels;
    const bool turned = move == PACK_TRANSPOSED;
    const size_t rows = turned ? units : inputs, columns = turned ? inputs : units;
    const size_t row_step = BAND, column_step = kernels->panel->width;
    for (size_t tap = 0; tap < WINOGRAD_TAPS; tap++)
        for (size_t input = 0; input < inputs; input += turned ? column_step : row_step)
            for (size_t unit = 0; unit < units; unit += turned ? row_step : column_step) {
                const struct block b =
                    block_at(pass, rows, columns, turned ? unit : input, turned ? input : unit);
                float *plain = taps + (tap * inputs + input) * units + unit;
                float *block = blocks + b.offset + tap * b.depth * b.width;
                if (move == PACK)
                    kernels->elementwise->copy_rows(plain, units, b.depth, b.width, block, b.width);
                else if (move == UNPACK)
                    kernels->elementwise->copy_rows(block, b.width, b.depth, b.width, plain, units);
                else
                    kernels->product->transpose_part(plain, units, b.width, b.depth, block);
            }
}

static float *transposed_blocks(const struct pass *pass) {
    return pass->packed + whole_lines(pass->layer->weight_count);
}

void wide_pack(const struct pass *pass) {
    move_blocks(pass, PACK, pass->layer->weights, pass->packed);
    if (pass_source(pass, 0)->trained)
        move_blocks(pass, PACK_TRANSPOSED, pass->layer->weights, transposed_blocks(pass));
}

float *wide_unpack_gradient(const struct pass *pass, float *room) {
    move_blocks(pass, UNPACK, room, pass->weight_gradient);
    return room;
}

/* Moves both sides on to the next tiles; false after the last. */
static bool next_tiles(struct work *work) {
    return tiles_advance(&work->in, work->pass->rows, work->most_tiles) &&
           tiles_advance(&work->out, work->pass->rows, work->most_tiles);
}

/* Up to `stride` of their channels. */
static struct tiles some_channels(struct tiles tiles, size_t first, size_t stride, size_t plane) {
    tiles.first_channel = first;
    tiles.band = MIN(stride, tiles.channels - first);
    tiles.tile_stride = stride;
    tiles.plane_stride = plane;
    return tiles;
}

/* Where a channel's first plane begins. */
static size_t place_in_bands(const struct work *work, size_t channel) {
    return channel / BAND * WINOGRAD_PLANES * work->band_plane + channel % BAND;
}

static void fill_bands(const struct work *work, const struct tiles *tiles,
                       void (*transform)(const struct tiles *, const float *, float *),
                       const float *pictures, float *bands) {
    for (size_t channel = 0; channel < tiles->channels; channel += BAND) {
        const struct tiles band = some_channels(*tiles, channel, BAND, work->band_plane);
        transform(&band, pictures, bands + place_in_bands(work, channel));
    }
}

/* Fills `work->panel` with the planes of the channels of `to` from `column` on, and returns their
 * tiles. The products with one block fetch the next. Only gradients may be rounded. */
static struct tiles fill_panel(const struct work *work, const float *bands, size_t rows,
                               const float *blocks, const struct tiles *to, size_t column) {
    const struct kernels *kernels = work->pass->kernels;
    const size_t weights = work->pass->layer->weight_count;
    const bool forward = to == &work->out;
    for (size_t row = 0; row < rows; row += BAND) {
        const struct block b = block_at(work->pass, rows, to->channels, row, column);
        const size_t size = b.depth * b.width, next = b.offset + WINOGRAD_TAPS * size;
        const size_t share =
            MIN(weights - next, kernels->panel->width * WINOGRAD_TAPS * BAND) / WINOGRAD_PLANES;
        kernels->winograd->weights(blocks + b.offset, size, work->block, work->block_plane);
        struct product product = {.columns = b.width,
                                  b.depth,
                                  .a_row = BAND,
                                  1,
                                  .b_row = b.width,
                                  .c_row = kernels->panel->width,
                                  .accumulate = row > 0};
        for (size_t plane = 0; plane < WINOGRAD_PLANES; plane++) {
            const struct plane_part part = plane_part(to, plane);
            product.rows = part.count;
            product.bias =
                forward && plane == WINOGRAD_SUM_PLANE ? work->pass->layer->biases + column : NULL;
            product.a =
                bands + place_in_bands(work, row) + plane * work->band_plane + part.first * BAND;
            product.b = work->block + plane * work->block_plane;
            product.c = work->panel + plane * work->panel_plane + part.first * product.c_row;
            panel_multiply(kernels, !forward, &product, blocks + next + plane * share, share);
        }
    }
    return some_channels(*to, column, kernels->panel->width, work->panel_plane);
}

void wide_forward(const struct pass *pass) {
    const struct winograd_kernels *winograd = pass->kernels->winograd;
    struct work work = work_of(pass);
    while (next_tiles(&work)) {
        fill_bands(&work, &work.in, winograd->input, pass_input(pass, 0), work.in_bands);
        for (size_t unit = 0; unit < work.out.channels; unit += pass->kernels->panel->width) {
            const struct tiles panel =
                fill_panel(&work, work.in_bands, work.in.channels, pass->packed, &work.out, unit);
            winograd->output(&panel, work.panel, activation_is_fused(pass), pass->output);
        }
    }
}

static void add_bias_gradient(const struct work *work) {
    const float *sums = work->out_bands + WINOGRAD_SUM_PLANE * work->band_plane;
    for (size_t unit = 0; unit < work->out.channels; unit += BAND)
        kernels_add_rows(work->pass->kernels, sums + place_in_bands(work, unit), BAND,
                         work->out.count, MIN(BAND, work->out.channels - unit),
                         work->pass->bias_gradient + unit);
}

static void add_block_gradient(const struct work *work, size_t input, size_t unit) {
    const struct pass *pass = work->pass;
    const struct block b = block_at(pass, work->in.channels, work->out.channels, input, unit);
    const size_t size = b.depth * b.width, share = WINOGRAD_TAPS * size / WINOGRAD_PLANES;
    float *gradient = pass->weight_gradient + b.offset;
    struct product product = {b.depth, b.width, .a_row = 1, BAND, .b_row = BAND, .c_row = b.width};
    for (size_t plane = 0; plane < WINOGRAD_PLANES; plane++) {
        const struct plane_part part = plane_part(&work->in, plane);
        const size_t start = plane * work->band_plane + part.first * BAND;
        product.depth = part.count;
        product.a = work->in_bands + place_in_bands(work, input) + start;
        product.b = work->out_bands + place_in_bands(work, unit) + start;
        product.c = work->block + plane * work->block_plane;
        panel_multiply(pass->kernels, true, &product, gradient + plane * share, share);
    }
    const bool fresh = pass->fresh && work->in.first == 0;
    pass->kernels->winograd->weights_adjoint(work->block, work->block_plane, size,
                                             fresh ? gradient : work->block_taps);
    if (!fresh)
        pass->kernels->elementwise->add(gradient, 1, work->block_taps, gradient,
                                        WINOGRAD_TAPS * size);
}

void wide_backward(const struct pass *pass) {
    const struct winograd_kernels *winograd = pass->kernels->winograd;
    const size_t width = pass->kernels->panel->width;
    struct work work = work_of(pass);
    float *input_gradient = pass_input_gradient(pass, 0);
    activation_backward(pass);
    if (input_gradient && !gradient_accumulates(pass, 0))
        memset(input_gradient, 0,
               pass->rows * shape_size(pass_source_shape(pass, 0)) * sizeof(float));
    while (next_tiles(&work)) {
        fill_bands(&work, &work.out, winograd->output_adjoint, pass->output_gradient,
                   work.out_bands);
        fill_bands(&work, &work.in, winograd->input, pass_input(pass, 0), work.in_bands);
        add_bias_gradient(&work);
        for (size_t input = 0; input < work.in.channels; input += BAND)
            for (size_t unit = 0; unit < work.out.channels; unit += width)
                add_block_gradient(&work, input, unit);
        for (size_t input = 0; input_gradient && input < work.in.channels; input += width) {
            const struct tiles panel = fill_panel(&work, work.out_bands, work.out.channels,
                                                  transposed_blocks(pass), &work.in, input);
            winograd->input_adjoint(&panel, work.panel, input_gradient);
        }
    }
}
