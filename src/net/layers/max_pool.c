/* The largest of each 2 x 2, dropping an odd last row or column. `saved` has the winners. */
#include "net/layer.h"

static const char *measure(const struct network *network, struct layer *layer) {
    const int channels = network_source_shape(network, layer->sources[0]).channels;
    layer_slide(network, layer, layer->window, channels);
    if (!window_equal(layer->window, layer_type(layer)->usual_window))
        return "it cannot have that window";
    return shape_size(layer->shape) ? NULL : "its input is too small to pool";
}

static struct needs needs(const struct pass *pass) {
    const size_t inputs = pass->rows * shape_size(pass_source_shape(pass, 0));
    return (struct needs){.scratch = pass->trained ? inputs : 0,
                          .saved = pass->rows * shape_size(pass->layer->shape)};
}

static struct pooling pooling_of(const struct pass *pass) {
    const struct shape in = pass_source_shape(pass, 0);
    return (struct pooling){pass->rows, (size_t)in.height, (size_t)in.width, (size_t)in.channels};
}

static void forward(const struct pass *pass) {
    const struct pooling pooling = pooling_of(pass);
    pass->kernels->spatial->max_pool(&pooling, pass_input(pass, 0), pass->output, pass->saved);
}

static void backward(const struct pass *pass) {
    const struct pooling pooling = pooling_of(pass);
    float *gradient = gradient_destination(pass, 0);
    pass->kernels->spatial->max_pool_gradient(&pooling, pass->output_gradient, pass->saved,
                                              gradient);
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
