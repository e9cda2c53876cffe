/* Convolves each channel by itself, with weights[height][width][channels] and biases. */
#include "net/layer.h"

#include <string.h>

enum { BAND_WEIGHTS = 3200 };

static const double TRAINING_SHARE = 3; /* of a dense product's time */
/* In the units of batch.values: for a point by itself, and for one in a run across a picture. */
static const double TAP_WORK = 0.2, RUN_TAP_WORK = 0.08;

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
    cost->batch.values += (layer->shape.width > 3 ? RUN_TAP_WORK : TAP_WORK) * products;
}

static struct needs needs(const struct pass *pass) {
    const bool saves = pass->layer->activation > ACTIVATION_RELU;
    return (struct needs){.saved = saves ? pass->rows * shape_size(pass->layer->shape) : 0};
}

/* Some channels of one line of a picture's output. */
struct line {
    size_t row, first_channel, channels;
    int y;
};

/* Forwards, it goes by runs of points that have the same taps. */
static void slide_along(const struct pass *pass, struct line line, bool forwards) {
    const struct layer *layer = pass->layer;
    const struct shape in = pass_source_shape(pass, 0), out = layer->shape;
    const struct window window = layer->window;
    const size_t channels = (size_t)in.channels, input_line = (size_t)in.width * channels;
    const struct reach down = window_reach(window.down, line.y, in.height);
    const struct depthwise_kernels *kernels = pass->kernels->depthwise;
    const float *input = pass_input(pass, 0);
    float *gradient = forwards ? NULL : pass_input_gradient(pass, 0);
    struct taps taps = {line.channels,
                        down.count,
                        .input_row = (size_t)window.down.dilation * input_line,
                        .input_column = (size_t)window.across.dilation * channels,
                        .weight_row = (size_t)window.across.size * channels,
                        channels};
    for (int x = 0, points; x < out.width; x += points) {
        const struct reach across = window_reach(window.across, x, in.width);
        const size_t point = line.row * shape_size(in) + down.input * input_line +
                             across.input * channels + line.first_channel;
        const size_t tap = down.tap * taps.weight_row + across.tap * channels + line.first_channel;
        const size_t at = line.row * shape_size(out) + (size_t)(line.y * out.width + x) * channels +
                          line.first_channel;
        points = forwards ? window_run(window.across, x, out.width, in.width) : 1;
        taps.columns = across.count;
        if (forwards)
            kernels->convolve(&taps, &(struct depthwise_run){
                                         (size_t)points, input + point,
                                         (size_t)window.across.stride * channels, pass->output + at,
                                         channels, layer->weights + tap,
                                         layer->biases + line.first_channel,
                                         activation_is_fused(pass), fused_hard_activation(pass)});
        else
            kernels->gradient(&taps, input + point, layer->weights + tap,
                              pass->output_gradient + at, gradient ? gradient + point : NULL,
                              pass->weight_gradient + tap);
    }
}

/* The channels go in bands whose weights stay in the first-level cache. */
static void slide(const struct pass *pass, bool forwards) {
    const size_t channels = (size_t)pass->layer->units;
    const size_t band = MAX(BAND_WEIGHTS / window_taps(pass->layer->window) / 32, 1) * 32;
    for (size_t row = 0; row < pass->rows; row++)
        for (size_t first = 0; first < channels; first += band)
            for (int y = 0; y < pass->layer->shape.height; y++)
                slide_along(pass, (struct line){row, first, MIN(band, channels - first), y},
                            forwards);
}

static void forward(const struct pass *pass) {
    slide(pass, true);
    if (!fused_hard_activation(pass))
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
