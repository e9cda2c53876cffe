/* Convolves each channel by itself, with weights[height][width][channels] and biases. */
#include "net/layer.h"

#include <string.h>

static const double TRAINING_SHARE = 3; /* of a dense product's time */
static const double TAP_WORK = 0.2;     /* in the units of batch.values */

static const char *measure(const struct network *network, struct layer *layer) {
    const int channels = network_source_shape(network, layer->sources[0]).channels;
    layer_slide(network, layer, layer->window, channels);
    layer->weight_count = window_taps(layer->window) * (size_t)channels;
    layer->bias_count = (size_t)channels;
    return layer->units == channels ? NULL : "it must have a unit for each channel";
}

static void cost(const struct network *network, const struct layer *layer, struct cost *cost) {
    (void)network;
    const double products = (double)layer->weight_count * layer->shape.height * layer->shape.width;
    cost->products += products;
    cost->trained_products += TRAINING_SHARE * products;
    cost->batch.weights += (double)layer->weight_count;
    cost->batch.values += TAP_WORK * products;
}

static struct needs needs(const struct pass *pass) {
    const bool saves = pass->layer->activation > ACTIVATION_RELU;
    return (struct needs){.saved = saves ? pass->rows * shape_size(pass->layer->shape) : 0};
}

static void slide(const struct pass *pass, bool forwards) {
    const struct layer *layer = pass->layer;
    const struct shape in = pass_source_shape(pass, 0);
    const struct window window = layer->window;
    const size_t channels = (size_t)in.channels, line = (size_t)in.width * channels;
    const struct signal_kernels *kernels = pass->kernels->signal;
    const float *input = pass_input(pass, 0);
    float *gradient = forwards ? NULL : pass_input_gradient(pass, 0);
    struct taps taps = {channels, .input_row = (size_t)window.down.dilation * line,
                        .input_column = (size_t)window.across.dilation * channels,
                        .weight_row = (size_t)window.across.size * channels};
    for (size_t row = 0, at = 0; row < pass->rows; row++)
        for (int y = 0; y < layer->shape.height; y++) {
            const struct reach down = window_reach(window.down, y, in.height);
            for (int x = 0; x < layer->shape.width; x++, at += channels) {
                const struct reach across = window_reach(window.across, x, in.width);
                const size_t point =
                    row * shape_size(in) + down.input * line + across.input * channels;
                const size_t tap = down.tap * taps.weight_row + across.tap * channels;
                taps.rows = down.count;
                taps.columns = across.count;
                if (forwards)
                    kernels->depthwise(&taps, input + point, layer->weights + tap, layer->biases,
                                       activation_is_fused(pass), pass->output + at);
                else
                    kernels->depthwise_gradient(
                        &taps, input + point, layer->weights + tap, pass->output_gradient + at,
                        gradient ? gradient + point : NULL, pass->weight_gradient + tap);
            }
        }
}

static void forward(const struct pass *pass) {
    slide(pass, true);
    activation_forward(pass);
}

static void backward(const struct pass *pass) {
    windowed_backward_start(pass);
    slide(pass, false);
}

const struct layer_type DEPTHWISE_LAYER = {"depthwise",
                                           'w',
                                           1,
                                           1,
                                           measure,
                                           cost,
                                           forward,
                                           backward,
                                           .activates = true,
                                           .usual_window = {{3, 1, 1, 1}, {3, 1, 1, 1}},
                                           .needs = needs};
