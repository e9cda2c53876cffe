/* The largest in each window, padding aside. The usual one is 2 x 2, and `saved` has its winners.
 */
#include "net/layer.h"

#include <string.h>

static const char *measure(const struct network *network, struct layer *layer) {
    const int channels = network_source_shape(network, layer->sources[0]).channels;
    layer_slide(network, layer, layer->window, channels);
    if (layer->window.down.dilation > 1 || layer->window.across.dilation > 1)
        return "it cannot have that window";
    return shape_size(layer->shape) ? NULL : "its input is too small to pool";
}

static bool is_usual(const struct layer *layer) {
    return window_equal(layer->window, layer_type(layer)->usual_window);
}

static struct needs needs(const struct pass *pass) {
    const size_t inputs = pass->rows * shape_size(pass_source_shape(pass, 0));
    return (struct needs){
        .scratch = pass->trained ? inputs : 0,
        .saved = is_usual(pass->layer) ? pass->rows * shape_size(pass->layer->shape) : 0};
}

static struct pooling pooling_of(const struct pass *pass) {
    const struct shape in = pass_source_shape(pass, 0);
    return (struct pooling){pass->rows, (size_t)in.height, (size_t)in.width, (size_t)in.channels};
}

/* Forwards, or with `gradient` backwards. */
static void slide(const struct pass *pass, float *gradient) {
    const struct layer *layer = pass->layer;
    const struct shape in = pass_source_shape(pass, 0);
    const size_t channels = (size_t)in.channels, line = (size_t)in.width * channels;
    const struct spatial_kernels *kernels = pass->kernels->spatial;
    for (size_t row = 0, at = 0; row < pass->rows; row++)
        for (int y = 0; y < layer->shape.height; y++) {
            const struct reach down = window_reach(layer->window.down, y, in.height);
            for (int x = 0; x < layer->shape.width; x++, at += channels) {
                const struct reach across = window_reach(layer->window.across, x, in.width);
                const size_t point =
                    row * shape_size(in) + down.input * line + across.input * channels;
                const struct patch patch = {pass_input(pass, 0) + point, down.count, across.count,
                                            channels, line};
                if (gradient)
                    kernels->largest_gradient(&patch, pass->output + at, pass->output_gradient + at,
                                              gradient + point);
                else
                    kernels->largest(&patch, pass->output + at);
            }
        }
}

static void forward(const struct pass *pass) {
    const struct pooling pooling = pooling_of(pass);
    if (is_usual(pass->layer))
        pass->kernels->spatial->max_pool(&pooling, pass_input(pass, 0), pass->output, pass->saved);
    else
        slide(pass, NULL);
}

static void backward(const struct pass *pass) {
    const struct pooling pooling = pooling_of(pass);
    float *gradient = gradient_destination(pass, 0);
    if (is_usual(pass->layer)) {
        pass->kernels->spatial->max_pool_gradient(&pooling, pass->output_gradient, pass->saved,
                                                  gradient);
    } else {
        memset(gradient, 0, pass->rows * shape_size(pass_source_shape(pass, 0)) * sizeof *gradient);
        slide(pass, gradient);
    }
    gradient_deliver(pass, 0, gradient);
}

const struct layer_type MAX_POOL_LAYER = {"max_pool",
                                          'p',
                                          1,
                                          1,
                                          measure,
                                          cost_of_reading,
                                          forward,
                                          backward,
                                          .usual_window = {{2, 2, 0, 1}, {2, 2, 0, 1}},
                                          .needs = needs};
