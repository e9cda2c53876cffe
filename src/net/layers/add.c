/* The sum of two sources of one shape, and perhaps a ReLU. */
#include "net/layer.h"

static const char *measure(const struct network *network, struct layer *layer) {
    const struct shape a = network_source_shape(network, layer->sources[0]);
    const struct shape b = network_source_shape(network, layer->sources[1]);
    layer->shape = a;
    const bool same = a.height == b.height && a.width == b.width && a.channels == b.channels;
    if (layer->activation > ACTIVATION_RELU)
        return "only ReLU may follow it";
    return same ? NULL : "its sources differ in shape";
}

static void forward(const struct pass *pass) {
    const struct elementwise_kernels *kernels = pass->kernels->elementwise;
    const size_t count = pass->rows * shape_size(pass->layer->shape);
    if (pass->layer->activation == ACTIVATION_RELU)
        kernels->add_rectified(pass_input(pass, 0), pass_input(pass, 1), pass->output, count);
    else
        kernels->add(pass_input(pass, 0), 1, pass_input(pass, 1), pass->output, count);
}

static void backward(const struct pass *pass) {
    activation_backward(pass);
    gradient_deliver(pass, 0, pass->output_gradient);
    gradient_deliver(pass, 1, pass->output_gradient);
}

const struct layer_type ADD_LAYER = {
    "add", 'a', 2, 2, measure, cost_of_reading, forward, backward, .activates = true};
