#include "net/layer.h"

static const char *plan(const struct network *network, struct layer *layer) {
    const struct shape in = network_source_shape(network, layer->sources[0]);
    layer->shape = (struct shape){in.height / 2, in.width / 2, in.channels};
    return in.height < 2 || in.width < 2 ? "its input is too small to pool" : NULL;
}

static struct needs needs(const struct network *network, const struct layer *layer, size_t rows,
                          bool training) {
    if (layer > network->layers && layer_pools(network, layer - 1))
        return (struct needs){0};
    const size_t inputs = rows * shape_size(network_source_shape(network, layer->sources[0]));
    return (struct needs){.scratch = training ? inputs : 0,
                          .saved = rows * shape_size(layer->shape)};
}

static struct pooling pooling_of(const struct pass *pass) {
    const struct shape in = pass_source_shape(pass, 0);
    return (struct pooling){pass->rows, (size_t)in.height, (size_t)in.width, (size_t)in.channels};
}

static void forward(const struct pass *pass) {
    const struct pooling pooling = pooling_of(pass);
    if (!pass->pooled)
        pass->kernels->spatial->max_pool(&pooling, pass->inputs[0], pass->output, pass->saved);
}

static void backward(const struct pass *pass) {
    if (pass->pooled)
        return;
    const struct pooling pooling = pooling_of(pass);
    float *gradient = gradient_destination(pass, 0);
    pass->kernels->spatial->max_pool_gradient(&pooling, pass->output_gradient, pass->saved,
                                              gradient);
    gradient_deliver(pass, 0, gradient);
}

const struct layer_type MAX_POOL_LAYER = {"max_pool", 1,        1,     false, plan,
                                          forward,    backward, needs, NULL,  NULL};
