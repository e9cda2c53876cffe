#include "export/onnx/quantised.h"

#include "base/memory.h"

saep_status onnx_find_scales(const struct network *network, int index, float **scales,
                             saep_error *error) {
    SCOPED(stored_free) struct stored stored = {0};
    TRY(stored_create(network, index, index + 1, PRECISION_INT8, &stored, error));
    if (!(*scales = NEW(float, stored.scale_count)))
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < stored.scale_count; i++)
        (*scales)[i] = stored_scale(&stored, i) > 0 ? stored_scale(&stored, i) : 1;
    return SAEP_OK;
}

/* With a scale for each place along `axis`, or with an axis of -1 one for all. */
static int dequantised(struct onnx_graph *graph, const float *values, struct onnx_dims dims,
                       const float *scales, int axis) {
    size_t count = 1, run = 1;
    for (int i = 0; i < dims.rank; i++) {
        count *= (size_t)dims.sizes[i];
        run *= i > axis ? (size_t)dims.sizes[i] : 1;
    }
    const size_t groups = axis < 0 ? 1 : (size_t)dims.sizes[axis];
    OWNED int8_t *steps = NEW(int8_t, count + groups); /* the zero points follow */
    if (!steps)
        return 0;
    for (size_t i = 0; i < count; i++)
        steps[i] = (int8_t)roundf(CLAMP(values[i] / scales[i / run % groups], -INT8_MAX, INT8_MAX));
    const struct onnx_dims each = {groups > 1, {(int64_t)groups}};
    const int stored = onnx_tensor(graph, steps, ONNX_INT8, dims);
    const int factors = onnx_floats(graph, scales, each);
    const int zeros = onnx_tensor(graph, steps + count, ONNX_INT8, each);
    if (groups > 1)
        onnx_set_integer(graph, "axis", axis);
    return ONNX(graph, "DequantizeLinear", stored, factors, zeros);
}

int onnx_weights(struct onnx_network *writer, const float *values, struct onnx_dims dims,
                 int axis) {
    return writer->scales ? dequantised(writer->graph, values, dims, writer->scales, axis)
                          : onnx_floats(writer->graph, values, dims);
}

int onnx_steps(struct onnx_network *writer, const float *values, int64_t rows, int64_t width) {
    const struct onnx_dims dims = {2, {rows, width}};
    return writer->scales ? dequantised(writer->graph, values, dims, (float[]){1}, -1)
                          : onnx_floats(writer->graph, values, dims);
}

int onnx_rescale(struct onnx_network *writer, int gathered, int64_t groups) {
    if (!writer->scales)
        return gathered;
    return ONNX(writer->graph, "Mul", gathered,
                onnx_floats(writer->graph, writer->scales, (struct onnx_dims){2, {groups, 1}}));
}

static int source_reach(const struct network *network, int source) {
    return source == NETWORK_INPUT ? network->reach : network->layers[source].reach;
}

saep_status onnx_check_calibrated(const struct network *network, const struct layer *layer,
                                  saep_error *error) {
    for (int i = 0; i < layer->source_count; i++)
        if (!source_reach(network, layer->sources[i]))
            return FAIL(error, SAEP_UNAVAILABLE,
                        "the model has no calibrated ranges, which --integer needs; fit it again");
    return SAEP_OK;
}

/* Those that only smooth or scale a backbone's features for a head are not. */
static bool is_inner_depthwise(const struct network *network, const struct layer *layer) {
    const enum layer_kind reader = network->layers[layer->last_reader].kind;
    return layer->kind == LAYER_DEPTHWISE && layer->last_reader &&
           (reader == LAYER_CONVOLUTION || reader == LAYER_GATE);
}

/* Leaving only those layers in floats is not enough, as the other roundings still add up. */
saep_status onnx_check_eight_bits(const struct model *model, saep_error *error) {
    for (int i = 0; *model->backbone.name && i < model->network.layer_count; i++)
        if (is_inner_depthwise(&model->network, &model->network.layers[i]))
            return FAIL(
                error, SAEP_UNAVAILABLE,
                "8-bit activations would spoil this model's answers, as the channels of "
                "its backbone's depthwise layers differ too much in size; leave out "
                "--integer, export C with --integer, which has 16 bits, or fit from a ResNet");
    return SAEP_OK;
}

int onnx_quantise_input(struct onnx_network *writer, const struct layer *layer, int value) {
    struct onnx_graph *graph = writer->graph;
    if (!writer->model->integer)
        return value;
    float most = 0;
    bool never_negative = true;
    for (int i = 0; i < layer->source_count; i++) {
        const int source = layer->sources[i];
        /* Pixels end at 1, and with that range they lose nothing. */
        const bool pixels = source == NETWORK_INPUT && shape_size(writer->model->schema.image);
        most =
            MAX(most, pixels ? 1 : ldexpf(1, source_reach(writer->network, source) - REACH_OF_ONE));
        never_negative &= writer->forms[source].never_negative;
    }
    const int scale = onnx_float(graph, most / (never_negative ? UINT8_MAX : INT8_MAX));
    const int zero = onnx_tensor(graph, (int8_t[]){never_negative ? INT8_MIN : 0}, ONNX_INT8,
                                 (struct onnx_dims){0});
    return ONNX(graph, "DequantizeLinear", ONNX(graph, "QuantizeLinear", value, scale, zero), scale,
                zero);
}
