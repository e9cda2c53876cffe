/* Batch norm with a shift but no learned scale. The scale being positive, it commutes with a max
 * pool, so it can be folded into the convolution before one. `saved` has means, then scales. */
#include "net/layer.h"

static const char *plan(const struct network *network, struct layer *layer) {
    layer->shape = network_source_shape(network, layer->sources[0]);
    layer->bias_count = (size_t)layer->shape.channels;
    return layer->activation > ACTIVATION_RELU ? "only ReLU may follow it" : NULL;
}

static struct needs needs(const struct network *network, const struct layer *layer, size_t rows,
                          bool training) {
    (void)network, (void)training;
    return (struct needs){.scratch = rows * shape_size(layer->shape),
                          .saved = 2 * layer->bias_count};
}

static struct norm norm_of(const struct pass *pass) {
    const struct layer *layer = pass->layer;
    return (struct norm){pass->rows * (size_t)layer->shape.height * (size_t)layer->shape.width,
                         layer->bias_count,
                         pass->saved,
                         pass->saved + layer->bias_count,
                         layer->biases,
                         layer->activation == ACTIVATION_RELU};
}

static void forward(const struct pass *pass) {
    const struct norm norm = norm_of(pass);
    pass->kernels->spatial->normalise(&norm, pass->inputs[0], pass->output);
}

static void backward(const struct pass *pass) {
    const struct norm norm = norm_of(pass);
    float *gradient = pass->input_gradients[0] ? gradient_destination(pass, 0) : pass->scratch;
    pass->kernels->spatial->normalise_gradient(&norm, pass->inputs[0], pass->output_gradient,
                                               pass->bias_gradient, gradient);
    gradient_deliver(pass, 0, gradient);
}

const struct layer_type NORM_LAYER = {"norm",  1,        1,     true, plan,
                                      forward, backward, needs, NULL, NULL};
