#include "net/layer.h"

#include <string.h>

static int window_places(struct window_axis axis, int length) {
    const int room = length + 2 * axis.padding - (axis.size - 1) * axis.dilation - 1;
    return room < 0 ? 0 : room / axis.stride + 1;
}

void layer_slide(const struct network *network, struct layer *layer, struct window window,
                 int channels) {
    const struct shape in = network_source_shape(network, layer->sources[0]);
    layer->window = window;
    layer->shape = (struct shape){window_places(window.down, in.height),
                                  window_places(window.across, in.width), channels};
}

static size_t output_count(const struct pass *pass) {
    return pass->rows *
           shape_size(pass->layer[layer_absorbs_next(pass->network, pass->layer)].shape);
}

static bool keeps_slopes(const struct pass *pass) {
    return pass->dropout > 0 || pass->layer->activation > ACTIVATION_RELU;
}

void activation_forward(const struct pass *pass) {
    const struct nonlinearity how = {pass->layer->activation, pass->dropout, pass->key,
                                     pass->saved};
    if (keeps_slopes(pass))
        pass->kernels->elementwise->activate(&how, pass->output, output_count(pass));
}

void activation_backward(const struct pass *pass) {
    const struct elementwise_kernels *kernels = pass->kernels->elementwise;
    if (keeps_slopes(pass))
        kernels->multiply(pass->saved, pass->output_gradient, pass->output_gradient,
                          output_count(pass));
    else if (activation_is_fused(pass))
        kernels->gate(pass->output, pass->output_gradient, output_count(pass));
}

/* Backward goes from the last layer, so the last reader of a layer sets its gradient. */
bool gradient_accumulates(const struct pass *pass, int source) {
    const struct layer *layers = pass->network->layers;
    const int *sources = pass->layer->sources;
    bool again = false;
    for (int earlier = 0; earlier < source; earlier++)
        again |= sources[earlier] == sources[source];
    return pass_source(pass, source)->trained &&
           (again || &layers[layers[sources[source]].last_reader] != pass->layer);
}

float *gradient_destination(const struct pass *pass, int source) {
    float *own = pass_input_gradient(pass, source);
    return own && !gradient_accumulates(pass, source) ? own : pass->scratch;
}

void gradient_deliver(const struct pass *pass, int source, const float *gradient) {
    float *to = pass_input_gradient(pass, source);
    const size_t count = pass->rows * shape_size(pass_source_shape(pass, source));
    if (to && gradient_accumulates(pass, source))
        pass->kernels->elementwise->add(to, 1, gradient, to, count);
    else if (to && to != gradient)
        memcpy(to, gradient, count * sizeof(float));
}

void windowed_backward_start(const struct pass *pass) {
    const size_t units = (size_t)pass->layer->units;
    float *input_gradient = pass_input_gradient(pass, 0);
    activation_backward(pass);
    pass->kernels->elementwise->sum_columns(pass->output_gradient, output_count(pass) / units,
                                            units, pass->bias_gradient);
    if (pass->fresh)
        memset(pass->weight_gradient, 0, pass->layer->weight_count * sizeof(float));
    if (input_gradient && !gradient_accumulates(pass, 0))
        memset(input_gradient, 0,
               pass->rows * shape_size(pass_source_shape(pass, 0)) * sizeof(float));
}
