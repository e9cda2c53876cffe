/* Each channel's mean over height and width. */
#include "net/layer.h"

#include <string.h>

static const char *measure(const struct network *network, struct layer *layer) {
    layer->shape = (struct shape){1, 1, network_source_shape(network, layer->sources[0]).channels};
    return NULL;
}

static size_t pixel_count(const struct pass *pass) {
    const struct shape in = pass_source_shape(pass, 0);
    return (size_t)in.height * (size_t)in.width;
}

static void forward(const struct pass *pass) {
    const size_t pixels = pixel_count(pass), channels = (size_t)pass->layer->shape.channels;
    memset(pass->output, 0, pass->rows * channels * sizeof(float));
    for (size_t row = 0; row < pass->rows; row++)
        pass->kernels->elementwise->sum_columns(pass_input(pass, 0) + row * pixels * channels,
                                                pixels, channels, pass->output + row * channels);
    for (size_t i = 0; i < pass->rows * channels; i++)
        pass->output[i] *= 1 / (float)pixels;
}

static void backward(const struct pass *pass) {
    const size_t pixels = pixel_count(pass), channels = (size_t)pass->layer->shape.channels;
    float *to = pass_input_gradient(pass, 0);
    if (to && !gradient_accumulates(pass, 0))
        memset(to, 0, pass->rows * pixels * channels * sizeof(float));
    for (size_t row = 0; to && row < pass->rows; row++)
        for (size_t pixel = 0; pixel < pixels; pixel++, to += channels)
            pass->kernels->elementwise->add(to, 1 / (float)pixels,
                                            pass->output_gradient + row * channels, to, channels);
}

const struct layer_type GLOBAL_MEAN_LAYER = {
    "global_mean", 'g', 1, 1, measure, cost_of_reading, forward, .backward = backward};
