/* out[rows][units] = activation(in[rows][inputs] * w[inputs][units] + b), where `in` is the sources
 * flattened and concatenated. */
#include "kernels/row.h"
#include "net/layer.h"

#include <math.h>

enum { PANEL_UNITS = 64, DOT_OVERHEAD = 6 /* vectors */ };
static const double ACTIVE_SHARE = 0.5; /* of the outputs of a ReLU; all pixels count as lit */

static const char *measure(const struct network *network, struct layer *layer) {
    size_t inputs = 0;
    for (int i = 0; i < layer->source_count; i++)
        inputs += shape_size(network_source_shape(network, layer->sources[i]));
    layer->shape = (struct shape){1, 1, layer->units};
    layer->weight_count = inputs * (size_t)layer->units;
    layer->bias_count = (size_t)layer->units;
    return NULL;
}

static bool reads_adjacent_places(const struct network *network, const struct layer *layer) {
    const int source = layer->sources[0];
    return layer->source_count == 1 &&
           (source == NETWORK_INPUT || !layer_type(&network->layers[source])->embeds);
}

bool dense_row_is_narrow(const struct network *network, const struct layer *layer) {
    return layer->units <= ROW_NARROW && reads_adjacent_places(network, layer);
}

bool dense_row_is_sparse(const struct network *network, const struct layer *layer) {
    const int source = layer->sources[0];
    return reads_adjacent_places(network, layer) &&
           layer->weight_count / (size_t)layer->units <= ROW_MOST_SPARSE &&
           (source == NETWORK_INPUT || network->layers[source].activation == ACTIVATION_RELU);
}

static void cost(const struct network *network, const struct layer *layer, struct cost *cost) {
    const size_t inputs = layer->weight_count / (size_t)layer->units;
    const double weights = (double)layer->weight_count,
                 units = (double)row_padded((size_t)layer->units);
    cost->products += weights;
    cost->trained_products += weights;
    cost->dense_weights += weights;
    cost->row.layers++;
    cost->row.sigmoids += layer->activation > ACTIVATION_RELU ? units / ROW_PAD : 0;
    if (dense_row_is_narrow(network, layer)) {
        cost->row.dots += layer->units * ((double)row_padded(inputs) / ROW_PAD + DOT_OVERHEAD);
        cost->row.dot_weights += weights;
        return;
    }
    const bool pixels = layer->sources[0] == NETWORK_INPUT;
    const bool skips = dense_row_is_sparse(network, layer) && !pixels && units > ROW_THIN;
    const double active = (double)inputs * (skips ? ACTIVE_SHARE : 1);
    cost->row.inputs += active * (pixels ? units / PANEL_UNITS : ceil(units / PANEL_UNITS));
    cost->row.products += active * units / ROW_PAD;
}

/* A few units on a feature map would leave most of a vector idle, so the vectors run along the
 * inputs instead, on transposed weights. */
static bool is_narrow(const struct pass *pass) {
    const struct layer *layer = pass->layer;
    return layer->units < 16 && layer->source_count == 1 && layer->sources[0] != NETWORK_INPUT &&
           pass_source_shape(pass, 0).height > 1;
}

/* A trained source's gradient needs the weights transposed too. */
static struct needs needs(const struct pass *pass) {
    bool packs = is_narrow(pass);
    for (int i = 0; i < pass->layer->source_count; i++)
        packs |= pass_source(pass, i)->trained;
    return (struct needs){.packed = packs ? pass->layer->weight_count : 0,
                          .saved = pass->rows * (size_t)pass->layer->units};
}

static void pack(const struct pass *pass) {
    const size_t units = (size_t)pass->layer->units;
    size_t at = 0;
    for (int i = 0; i < pass->layer->source_count; i++) {
        const size_t inputs = shape_size(pass_source_shape(pass, i));
        if (is_narrow(pass) || pass_source(pass, i)->trained)
            pass->kernels->product->transpose(pass->layer->weights + at, inputs, units,
                                              pass->packed + at);
        at += inputs * units;
    }
}

static float *unpack_gradient(const struct pass *pass, float *room) {
    const size_t units = (size_t)pass->layer->units;
    if (!is_narrow(pass))
        return pass->weight_gradient;
    pass->kernels->product->transpose(pass->weight_gradient, units,
                                      pass->layer->weight_count / units, room);
    return room;
}

static void forward(const struct pass *pass) {
    const struct layer *layer = pass->layer;
    const size_t units = (size_t)layer->units;
    const bool narrow = is_narrow(pass);
    const float *weights = narrow ? pass->packed : layer->weights;
    for (int i = 0; i < layer->source_count; i++) {
        const size_t inputs = shape_size(pass_source_shape(pass, i));
        const bool relu = i == layer->source_count - 1 && activation_is_fused(pass);
        const struct product product = {pass->rows,
                                        units,
                                        inputs,
                                        pass_input(pass, i),
                                        inputs,
                                        1,
                                        weights,
                                        narrow ? inputs : units,
                                        pass->output,
                                        units,
                                        .accumulate = i > 0,
                                        .bias = layer->biases,
                                        .relu = relu};
        if (narrow)
            pass->kernels->product->multiply_narrow(&product);
        else
            kernels_multiply(pass->kernels, pass->trained, &product);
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
        if (is_narrow(pass))
            kernels_multiply(pass->kernels, true,
                             &(struct product){units, inputs, pass->rows, gradient, 1, units,
                                               pass_input(pass, i), inputs, pass->weight_gradient,
                                               inputs, .accumulate = !pass->fresh});
        else
            kernels_multiply(pass->kernels, true,
                             &(struct product){inputs, units, pass->rows, pass_input(pass, i), 1,
                                               inputs, gradient, units, pass->weight_gradient + at,
                                               units, .accumulate = !pass->fresh});
        if (pass_input_gradient(pass, i))
            kernels_multiply(pass->kernels, true,
                             &(struct product){pass->rows, inputs, units, gradient, units, 1,
                                               pass->packed + at, inputs,
                                               pass_input_gradient(pass, i), inputs,
                                               .accumulate = gradient_accumulates(pass, i)});
        at += inputs * units;
    }
}

const struct layer_type DENSE_LAYER = {"dense",
                                       'd',
                                       1,
                                       MOST_SOURCES,
                                       measure,
                                       cost,
                                       forward,
                                       backward,
                                       .activates = true,
                                       .drops_out = true,
                                       .needs = needs,
                                       .pack = pack,
                                       .unpack_gradient = unpack_gradient};
