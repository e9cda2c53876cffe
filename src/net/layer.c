#include "net/layer.h"

#include <string.h>

struct needs layer_needs(const struct network *network, const struct layer *layer, size_t rows,
                         bool training) {
    struct needs needs = {0};
    if (layer_type(layer)->needs)
        needs = layer_type(layer)->needs(network, layer, rows, training);
    needs.gradient = MAX(needs.gradient, layer->weight_count);
    if (!training)
        needs.gradient = needs.saved = 0;
    return (struct needs){whole_lines(needs.packed), whole_lines(needs.gradient),
                          whole_lines(needs.scratch), whole_lines(needs.saved)};
}

bool layer_pools(const struct network *network, const struct layer *layer) {
    const int index = (int)(layer - network->layers);
    if (layer->kind != LAYER_CONVOLUTION || layer->activation > ACTIVATION_RELU ||
        index + 1 == network->layer_count || layer[1].kind != LAYER_MAX_POOL ||
        layer[1].sources[0] != index)
        return false;
    for (int i = index + 2; i < network->layer_count; i++)
        for (int k = 0; k < network->layers[i].source_count; k++)
            if (network->layers[i].sources[k] == index)
                return false;
    return true;
}

static size_t output_count(const struct pass *pass) {
    return pass->rows * shape_size(pass->layer[pass->pooled].shape);
}

bool activation_is_fused(const struct pass *pass) {
    return pass->layer->activation == ACTIVATION_RELU && pass->dropout == 0;
}

static bool needs_bending(const struct pass *pass) {
    return pass->dropout > 0 || pass->layer->activation > ACTIVATION_RELU;
}

void activation_forward(const struct pass *pass) {
    static const enum curve CURVES[ACTIVATION_COUNT] = {CURVE_LINE, CURVE_RELU, CURVE_SIGMOID,
                                                        CURVE_SILU};
    const struct bend bend = {CURVES[pass->layer->activation], pass->dropout, pass->key,
                              pass->saved};
    if (needs_bending(pass))
        pass->kernels->elementwise->bend(&bend, pass->output, output_count(pass));
}

void activation_backward(const struct pass *pass) {
    const struct elementwise_kernels *kernels = pass->kernels->elementwise;
    if (needs_bending(pass))
        kernels->multiply(pass->saved, pass->output_gradient, pass->output_gradient,
                          output_count(pass));
    else if (activation_is_fused(pass))
        kernels->gate(pass->output, pass->output_gradient, output_count(pass));
}

float *gradient_destination(const struct pass *pass, int source) {
    return pass->adds[source] ? pass->scratch : pass->input_gradients[source];
}

void gradient_deliver(const struct pass *pass, int source, const float *gradient) {
    float *to = pass->input_gradients[source];
    const size_t count = pass->rows * shape_size(pass_source_shape(pass, source));
    if (to && pass->adds[source])
        pass->kernels->elementwise->add(to, 1, gradient, to, count);
    else if (to && to != gradient)
        memcpy(to, gradient, count * sizeof(float));
}
