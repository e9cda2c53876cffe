/* out[rows][units] = activation(in[rows][inputs] * w + b), a source at a time. */
#include "net/layer.h"

static const char *plan(const struct network *network, struct layer *layer) {
    size_t inputs = 0;
    for (int i = 0; i < layer->source_count; i++)
        inputs += shape_size(network_source_shape(network, layer->sources[i]));
    layer->shape = (struct shape){1, 1, layer->units};
    layer->weight_count = inputs * (size_t)layer->units;
    layer->bias_count = (size_t)layer->units;
    return NULL;
}

static bool passes_gradient_on(const struct layer *layer) {
    return layer->source_count > 1 || layer->sources[0] != NETWORK_INPUT;
}

/* A few units on a feature map would leave most of a vector idle, so the vectors run along the
 * inputs instead, on transposed weights. */
static bool is_narrow(const struct network *network, const struct layer *layer) {
    return layer->units < 16 && layer->source_count == 1 && layer->sources[0] != NETWORK_INPUT &&
           network_source_shape(network, layer->sources[0]).height > 1;
}

/* Training keeps each source's weights transposed too, for the input's gradient. */
static struct needs needs(const struct network *network, const struct layer *layer, size_t rows,
                          bool training) {
    const bool packs = is_narrow(network, layer) || (training && passes_gradient_on(layer));
    return (struct needs){.packed = packs ? layer->weight_count : 0,
                          .saved = rows * (size_t)layer->units};
}

static void pack(const struct pass *pass) {
    const size_t units = (size_t)pass->layer->units;
    size_t at = 0;
    for (int i = 0; i < pass->layer->source_count; i++) {
        const size_t inputs = shape_size(pass_source_shape(pass, i));
        if (is_narrow(pass->network, pass->layer) || (pass->saved && pass->input_gradients[i]))
            pass->kernels->product->transpose(pass->layer->weights + at, inputs, units,
                                              pass->packed + at);
        at += inputs * units;
    }
}

static float *unpack_gradient(const struct pass *pass, float *room) {
    const size_t units = (size_t)pass->layer->units;
    if (!is_narrow(pass->network, pass->layer))
        return pass->weight_gradient;
    pass->kernels->product->transpose(pass->weight_gradient, units,
                                      pass->layer->weight_count / units, room);
    return room;
}

static void forward(const struct pass *pass) {
    const struct layer *layer = pass->layer;
    const size_t units = (size_t)layer->units;
    const float *weights = layer->weights;
    for (int i = 0; i < layer->source_count; i++) {
        const size_t inputs = shape_size(pass_source_shape(pass, i));
        struct product product = {pass->rows,
                                  units,
                                  inputs,
                                  pass->inputs[i],
                                  inputs,
                                  1,
                                  weights,
                                  units,
                                  pass->output,
                                  units,
                                  .accumulate = i > 0,
                                  .bias = layer->biases,
                                  .relu =
                                      i == layer->source_count - 1 && activation_is_fused(pass)};
        if (is_narrow(pass->network, layer)) {
            product.b = pass->packed;
            product.b_row = inputs;
            pass->kernels->product->multiply_narrow(&product);
        } else {
            pass->kernels->product->multiply(&product);
        }
        weights += inputs * units;
    }
    activation_forward(pass);
}

static void backward(const struct pass *pass) {
    const size_t units = (size_t)pass->layer->units;
    const float *gradient = pass->output_gradient;
    activation_backward(pass);
    pass->kernels->elementwise->sum_columns(gradient, pass->rows, units, pass->bias_gradient);
    size_t at = 0;
    for (int i = 0; i < pass->layer->source_count; i++) {
        const size_t inputs = shape_size(pass_source_shape(pass, i));
        if (is_narrow(pass->network, pass->layer))
            pass->kernels->product->multiply(&(struct product){
                units, inputs, pass->rows, gradient, 1, units, pass->inputs[i], inputs,
                pass->weight_gradient, inputs, .accumulate = !pass->fresh});
        else
            pass->kernels->product->multiply(&(struct product){
                inputs, units, pass->rows, pass->inputs[i], 1, inputs, gradient, units,
                pass->weight_gradient + at, units, .accumulate = !pass->fresh});
        if (pass->input_gradients[i])
            pass->kernels->product->multiply(&(struct product){
                pass->rows, inputs, units, gradient, units, 1, pass->packed + at, inputs,
                pass->input_gradients[i], inputs, .accumulate = pass->adds[i]});
        at += inputs * units;
    }
}

const struct layer_type DENSE_LAYER = {"dense", 1,        MOST_SOURCES, true, plan,
                                       forward, backward, needs,        pack, unpack_gradient};
