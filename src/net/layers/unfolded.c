#include "net/layers/unfolded.h"

#include "net/panels.h"

#include <string.h>

enum {
    BLOCK_FLOATS = 32 * 1024,
    LEAST_BLOCK_POINTS = 48,
    OUTPUT_FLOATS = 4 * 1024,
    TILE_POINTS = 24
};

/* Each block of points fetches all of the weights, so large ones get large blocks. */
enum { LEAST_PANEL_WEIGHTS = 12 * 1024, LEAST_PANEL_POINTS = 200 };

static size_t patch_size(const struct layer *layer) {
    return layer->weight_count / (size_t)layer->units;
}

static bool has_panels(const struct layer *layer) {
    return layer->weight_count >= LEAST_PANEL_WEIGHTS;
}

static size_t block_points(const struct layer *layer) {
    const size_t fitting = BLOCK_FLOATS / patch_size(layer);
    return MAX(fitting, has_panels(layer) ? LEAST_PANEL_POINTS : LEAST_BLOCK_POINTS);
}

/* Its patches are the input as it lies. */
static bool is_pointwise(const struct layer *layer) {
    return window_equal(layer->window, POINT_WINDOW);
}

void unfolded_cost(const struct layer *layer, struct cost *cost) {
    const double points = (double)layer->shape.height * layer->shape.width;
    cost->products += points * (double)layer->weight_count;
    cost->trained_products += points * (double)layer->weight_count;
    cost->batch.weights += (double)layer->weight_count;
    cost->batch.direct += points * (double)(patch_size(layer) * whole_lines((size_t)layer->units));
    cost->batch.values += is_pointwise(layer) ? 0 : points * (double)patch_size(layer);
}

/* `packed` has the panels, if any, and then the transposed weights if the source is trained. */
static size_t transposed_offset(const struct layer *layer) {
    return has_panels(layer) ? whole_lines(layer->weight_count) : 0;
}

struct needs unfolded_needs(const struct pass *pass) {
    const struct layer *layer = pass->layer;
    return (struct needs){
        .packed =
            transposed_offset(layer) + (pass_source(pass, 0)->trained ? layer->weight_count : 0),
        .scratch = is_pointwise(layer) ? 0 : block_points(layer) * patch_size(layer),
        .saved = layer->activation > ACTIVATION_RELU ? pass->rows * shape_size(layer->shape) : 0};
}

void unfolded_pack(const struct pass *pass) {
    const struct layer *layer = pass->layer;
    const size_t units = (size_t)layer->units, depth = patch_size(layer);
    float *transposed = pass->packed + transposed_offset(layer);
    if (has_panels(layer))
        panels_pack(pass->kernels, layer->weights, depth, units, pass->packed);
    if (pass_source(pass, 0)->trained && has_panels(layer))
        panels_pack_transposed(pass->kernels, layer->weights, depth, units, transposed);
    else if (pass_source(pass, 0)->trained)
        pass->kernels->product->transpose(layer->weights, depth, units, transposed);
}

static void multiply_by_weights(const struct pass *pass, const struct product *product) {
    if (has_panels(pass->layer))
        panels_multiply(pass->kernels, pass->trained, product);
    else
        kernels_multiply(pass->kernels, pass->trained, product);
}

/* Copies some output points' patches into the scratch; or adds them from there to `gradient`, a
 * point at a time so that the order of the sums is that of the points. */
static void move_patches(const struct pass *pass, size_t first, size_t count, float *gradient) {
    const struct layer *layer = pass->layer;
    const struct elementwise_kernels *kernels = pass->kernels->elementwise;
    const struct shape in = pass_source_shape(pass, 0);
    const struct window window = layer->window;
    const size_t channels = (size_t)in.channels, line = (size_t)in.width * channels;
    const size_t width = (size_t)layer->shape.width, height = (size_t)layer->shape.height;
    const size_t depth = patch_size(layer), end = first + count;
    /* Taps that lie side by side move as one. */
    const bool whole_rows = window.across.dilation == 1;
    const bool whole_patch = in.width == 1 && window.across.size == 1 && window.down.dilation == 1;
    /* A run of points with the same taps goes across a picture, and down a signal. */
    const size_t step =
        width == 1 ? (size_t)window.down.stride * line : (size_t)window.across.stride * channels;
    float *patch = pass->scratch;
    for (size_t point = first, run = 1; point < end; point += run, patch += run * depth) {
        const int top = (int)(point / width % height), left = (int)(point % width);
        const struct reach down = window_reach(window.down, top, in.height);
        const struct reach across = window_reach(window.across, left, in.width);
        const size_t rows = whole_patch ? 1 : down.count, columns = whole_rows ? 1 : across.count;
        const size_t size =
            channels * (whole_patch ? down.count : 1) * (whole_rows ? across.count : 1);
        if (!gradient) {
            run = (size_t)(width == 1 ? window_run(window.down, top, (int)height, in.height)
                                      : window_run(window.across, left, (int)width, in.width));
            run = MIN(run, end - point);
            if (down.count * across.count < window_taps(window))
                memset(patch, 0, run * depth * sizeof *patch);
        }
        for (size_t y = 0; y < rows; y++)
            for (size_t x = 0; x < columns; x++) {
                float *taps =
                    patch +
                    ((down.tap + y) * (size_t)window.across.size + across.tap + x) * channels;
                const size_t at = point / width / height * shape_size(in) +
                                  (down.input + y * (size_t)window.down.dilation) * line +
                                  (across.input + x * (size_t)window.across.dilation) * channels;
                if (gradient)
                    kernels->add(gradient + at, 1, taps, gradient + at, size);
                else
                    kernels->copy_rows(pass_input(pass, 0) + at, step, run, size, taps, depth);
            }
    }
}

static const float *patches_of(const struct pass *pass, size_t first, size_t count) {
    if (is_pointwise(pass->layer))
        return pass_input(pass, 0) + first * patch_size(pass->layer);
    move_patches(pass, first, count, NULL);
    return pass->scratch;
}

void unfolded_forward(const struct pass *pass) {
    const struct layer *layer = pass->layer;
    const size_t units = (size_t)layer->units, depth = patch_size(layer);
    const size_t points = pass->rows * shape_size(layer->shape) / units;
    /* The product goes down a few units at a time, so the outputs should stay in cache too. */
    const size_t fitting = MAX(OUTPUT_FLOATS / units / TILE_POINTS, 1) * TILE_POINTS;
    const size_t block =
        has_panels(layer) ? block_points(layer) : MIN(block_points(layer), fitting);
    for (size_t first = 0, count; first < points; first += count) {
        count = MIN(block, points - first);
        multiply_by_weights(
            pass, &(struct product){count, units, depth, patches_of(pass, first, count), depth, 1,
                                    has_panels(layer) ? pass->packed : layer->weights, units,
                                    pass->output + first * units, units, .bias = layer->biases,
                                    .relu = activation_is_fused(pass),
                                    .hard = fused_hard_activation(pass)});
    }
    if (!fused_hard_activation(pass))
        activation_forward(pass);
}

void unfolded_backward(const struct pass *pass) {
    const struct layer *layer = pass->layer;
    const size_t units = (size_t)layer->units, depth = patch_size(layer);
    const size_t points = pass->rows * shape_size(layer->shape) / units;
    const bool pointwise = is_pointwise(layer);
    float *input_gradient = pass_input_gradient(pass, 0);
    windowed_backward_start(pass);
    for (size_t first = 0, count; first < points; first += count) {
        const float *gradient = pass->output_gradient + first * units;
        count = MIN(block_points(layer), points - first);
        kernels_multiply(pass->kernels, pass->trained,
                         &(struct product){depth, units, count, patches_of(pass, first, count), 1,
                                           depth, gradient, units, pass->weight_gradient, units,
                                           .accumulate = true});
        if (!input_gradient)
            continue;
        multiply_by_weights(
            pass, &(struct product){count, depth, units, gradient, units, 1,
                                    pass->packed + transposed_offset(layer), depth,
                                    pointwise ? input_gradient + first * depth : pass->scratch,
                                    depth, .accumulate = pointwise});
        if (!pointwise)
            move_patches(pass, first, count, input_gradient);
    }
}
