/* The first source, with each channel multiplied by that channel's one value in the second: the
 * last step of squeeze-and-excitation. */
#include "net/layer.h"

#include <string.h>

static const char *measure(const struct network *network, struct layer *layer) {
    const struct shape gates = network_source_shape(network, layer->sources[1]);
    layer->shape = network_source_shape(network, layer->sources[0]);
    const bool suits =
        gates.height == 1 && gates.width == 1 && gates.channels == layer->shape.channels;
    return suits ? NULL : "its second source must have one value for each channel";
}

static struct needs needs(const struct pass *pass) {
    const struct shape shape = pass->layer->shape;
    return (struct needs){
        .scratch = pass->trained ? pass->rows * (shape_size(shape) + (size_t)shape.channels) : 0};
}

static void apply(const struct pass *pass, const float *values, float *products) {
    const size_t size = shape_size(pass->layer->shape),
                 channels = (size_t)pass->layer->shape.channels;
    for (size_t row = 0; row < pass->rows; row++)
        for (size_t at = row * size; at < (row + 1) * size; at += channels)
            pass->kernels->elementwise->multiply(values + at, pass_input(pass, 1) + row * channels,
                                                 products + at, channels);
}

static void forward(const struct pass *pass) {
    apply(pass, pass_input(pass, 0), pass->output);
}

static void backward(const struct pass *pass) {
    const struct elementwise_kernels *kernels = pass->kernels->elementwise;
    const size_t size = shape_size(pass->layer->shape),
                 channels = (size_t)pass->layer->shape.channels;
    float *products = pass->scratch, *sums = products + pass->rows * size;
    apply(pass, pass->output_gradient, products);
    gradient_deliver(pass, 0, products);
    kernels->multiply(pass->output_gradient, pass_input(pass, 0), products, pass->rows * size);
    memset(sums, 0, pass->rows * channels * sizeof *sums);
    for (size_t row = 0; row < pass->rows; row++)
        kernels->sum_columns(products + row * size, size / channels, channels,
                             sums + row * channels);
    gradient_deliver(pass, 1, sums);
}

const struct layer_type GATE_LAYER = {
    "gate", 'x', 2, 2, measure, cost_of_reading, forward, backward, .needs = needs};
