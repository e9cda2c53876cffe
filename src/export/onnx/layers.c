#include "export/onnx/layers.h"

#include "base/memory.h"
#include "export/onnx/forest.h"
#include "export/onnx/quantised.h"
#include "export/onnx/signal.h"
#include "net/layer.h"

static bool is_swish(enum activation activation) {
    return activation == ACTIVATION_SILU || activation == ACTIVATION_HARD_SWISH;
}

static int activate(struct onnx_graph *graph, int value, enum activation activation) {
    if (activation == ACTIVATION_NONE)
        return value;
    if (activation == ACTIVATION_RELU6)
        return onnx_clip(graph, value, 0, 6);
    const bool hard = activation >= ACTIVATION_HARD_SIGMOID;
    if (hard) {
        onnx_set_float(graph, "alpha", 1.0F / 6);
        onnx_set_float(graph, "beta", 0.5F);
    }
    const int applied = ONNX(graph,
                             hard                            ? "HardSigmoid"
                             : activation == ACTIVATION_RELU ? "Relu"
                                                             : "Sigmoid",
                             value);
    return is_swish(activation) ? ONNX(graph, "Mul", value, applied) : applied;
}

static void set_window(struct onnx_graph *graph, struct window window) {
    const struct window_axis y = window.down, x = window.across;
    onnx_set_integers(graph, "kernel_shape", (int64_t[]){y.size, x.size}, 2);
    onnx_set_integers(graph, "strides", (int64_t[]){y.stride, x.stride}, 2);
    onnx_set_integers(graph, "pads", (int64_t[]){y.padding, x.padding, y.padding, x.padding}, 4);
    onnx_set_integers(graph, "dilations", (int64_t[]){y.dilation, x.dilation}, 2);
}

/* The tables are padded to one width and laid end to end, with a spare row for `high` past the
 * last. */
static bool embed(struct onnx_network *writer, const struct layer *layer, struct onnx_forms *out) {
    struct onnx_graph *graph = writer->graph;
    size_t width = 0, rows = 1;
    for (struct lookup at = {0}; next_lookup(writer->network, layer, &at); rows += at.slots)
        width = MAX(width, at.width);
    OWNED float *floats = memory_zeroed(rows, width * sizeof(float));
    float *to = floats;
    out->columns = floats ? NEW(int64_t, (size_t)layer->shape.channels) : NULL;
    for (struct lookup at = {0}; out->columns && next_lookup(writer->network, layer, &at);) {
        for (size_t slot = 0; slot < at.slots; slot++, to += width)
            for (size_t k = 0; k < at.width; k++)
                to[k] = layer->weights[at.weight + slot * at.width + k] /
                        (writer->scales ? writer->scales[at.feature] : 1);
        for (size_t k = 0; k < at.width; k++)
            out->columns[at.output + k] = out->padded_size + (int64_t)k;
        out->padded_size += (int64_t)width;
    }
    const int table = out->columns ? onnx_steps(writer, floats, (int64_t)rows, (int64_t)width) : 0;
    const int low = ONNX(graph, "Gather", table, writer->lookup.low);
    const int rise = ONNX(graph, "Sub", ONNX(graph, "Gather", table, writer->lookup.high), low);
    const int values = ONNX(graph, "Add", low, ONNX(graph, "Mul", rise, writer->lookup.rest));
    out->padded =
        ONNX(graph, "Flatten", onnx_rescale(writer, values, writer->network->input.channels));
    return table != 0;
}

static int64_t dense_inputs(const struct onnx_network *writer, int source) {
    const struct onnx_forms *forms = &writer->forms[source];
    return forms->padded ? forms->padded_size
                         : (int64_t)shape_size(network_source_shape(writer->network, source));
}

/* The matrix has zeros for its sources' padding. It is [units][inputs], because onnxruntime takes
 * int8 weights in the other order as leave to round the inputs too. */
static bool dense(struct onnx_network *writer, const struct layer *layer, struct onnx_forms *out) {
    struct onnx_graph *graph = writer->graph;
    const size_t units = (size_t)layer->units;
    int64_t inputs = 0;
    for (int i = 0; i < layer->source_count; i++)
        inputs += dense_inputs(writer, layer->sources[i]);
    float *matrix = memory_zeroed((size_t)inputs, units * sizeof *matrix), *to = matrix;
    if (!matrix)
        return false;
    int values[MOST_SOURCES];
    const float *from = layer->weights;
    for (int i = 0; i < layer->source_count; i++) {
        const int source = layer->sources[i];
        const struct onnx_forms *in = &writer->forms[source];
        for (size_t k = 0; k < shape_size(network_source_shape(writer->network, source));
             k++, from += units)
            for (size_t unit = 0; unit < units; unit++)
                to[unit * (size_t)inputs + (in->padded ? (size_t)in->columns[k] : k)] = from[unit];
        to += dense_inputs(writer, source);
        values[i] = in->padded ? in->padded : onnx_flat(writer, source);
    }
    const int in = onnx_quantise_input(
        writer, layer, onnx_concatenate(graph, values, (size_t)layer->source_count));
    const int weights =
        onnx_weights(writer, matrix, (struct onnx_dims){2, {layer->units, inputs}}, 0);
    free(matrix);
    const int biases = onnx_floats(graph, layer->biases, (struct onnx_dims){1, {layer->units}});
    onnx_set_integer(graph, "transB", 1);
    out->flat = activate(graph, ONNX(graph, "Gemm", in, weights, biases), layer->activation);
    return weights != 0;
}

static bool convolution(struct onnx_network *writer, const struct layer *layer,
                        struct onnx_forms *out) {
    struct onnx_graph *graph = writer->graph;
    const int height = layer->window.down.size, width = layer->window.across.size;
    const size_t taps = (size_t)height * (size_t)width;
    const size_t units = (size_t)layer->units, channels = layer->weight_count / units / taps;
    OWNED float *filters = NEW(float, layer->weight_count); /* [units][channels][height][width] */
    if (!filters)
        return false;
    for (size_t i = 0; i < layer->weight_count; i++) {
        const size_t unit = i % units, channel = i / units % channels, tap = i / units / channels;
        filters[(unit * channels + channel) * taps + tap] = layer->weights[i];
    }
    const int weights =
        onnx_weights(writer, filters,
                     (struct onnx_dims){4, {layer->units, (int64_t)channels, height, width}}, 0);
    const int biases = onnx_floats(graph, layer->biases, (struct onnx_dims){1, {layer->units}});
    const int in = onnx_quantise_input(writer, layer, onnx_planes(writer, layer->sources[0]));
    if (layer->kind == LAYER_DEPTHWISE)
        onnx_set_integer(graph, "group", layer->units);
    set_window(graph, layer->window);
    out->planes = activate(graph, ONNX(graph, "Conv", in, weights, biases), layer->activation);
    return weights != 0;
}

/* A layer has a function, which is false without memory; or is one operator on its sources' planes.
 */
static const struct {
    bool (*add)(struct onnx_network *writer, const struct layer *layer, struct onnx_forms *out);
    const char *operation;
    bool multiplies; /* in int8, under --integer */
} ONNX_LAYERS[LAYER_KIND_COUNT] = {
    [LAYER_EMBED] = {.add = embed},
    [LAYER_DENSE] = {.add = dense, .multiplies = true},
    [LAYER_CONVOLUTION] = {.add = convolution, .multiplies = true},
    [LAYER_MAX_POOL] = {.operation = "MaxPool"},
    [LAYER_GLOBAL_MEAN] = {.operation = "GlobalAveragePool"},
    [LAYER_FOREST] = {.add = onnx_forest},
    [LAYER_ADD] = {.operation = "Add"},
    [LAYER_DEPTHWISE] = {.add = convolution, .multiplies = true},
    [LAYER_DILATED] = {.add = onnx_dilated},
    [LAYER_QUANTILES] = {.add = onnx_quantiles},
    [LAYER_SPECTRUM] = {.add = onnx_spectrum},
    [LAYER_PROTOTYPES] = {.add = onnx_prototypes},
    [LAYER_GATE] = {.operation = "Mul"},
    [LAYER_DIRECTION] = {.add = onnx_direction},
};

static saep_status add_by_function(struct onnx_network *writer, int index, saep_error *error) {
    const struct model *model = writer->model;
    const struct layer *layer = &writer->network->layers[index];
    const bool integer = model->integer && ONNX_LAYERS[layer->kind].multiplies;
    if (integer)
        TRY(onnx_check_calibrated(writer->network, layer, error));
    OWNED float *scales = NULL;
    if (integer || (model->portable && model->precision == PRECISION_INT8))
        TRY(onnx_find_scales(writer->network, index, &scales, error));
    writer->scales = scales;
    const bool added = ONNX_LAYERS[layer->kind].add(writer, layer, &writer->forms[index]);
    writer->scales = NULL;
    writer->forms[index].never_negative =
        layer->activation != ACTIVATION_NONE && !is_swish(layer->activation);
    return added ? SAEP_OK : FAIL_MEMORY(error);
}

saep_status onnx_add_layer(struct onnx_network *writer, int index, saep_error *error) {
    const struct layer *layer = &writer->network->layers[index];
    struct onnx_forms *out = &writer->forms[index];
    if (ONNX_LAYERS[layer->kind].add)
        return add_by_function(writer, index, error);
    if (!ONNX_LAYERS[layer->kind].operation)
        return FAIL(error, SAEP_UNAVAILABLE, "cannot export a %s layer to ONNX",
                    layer_kind_name(layer->kind));
    int values[MOST_SOURCES];
    out->never_negative = true;
    for (int i = 0; i < layer->source_count; i++) {
        values[i] = onnx_planes(writer, layer->sources[i]);
        out->never_negative &= writer->forms[layer->sources[i]].never_negative;
    }
    /* OpenCV may fail on a pool among int8 layers unless it has a rounding on both sides. */
    const bool rounded = layer->kind == LAYER_MAX_POOL && writer->model->integer;
    if (rounded) {
        TRY(onnx_check_calibrated(writer->network, layer, error));
        values[0] = onnx_quantise_input(writer, layer, onnx_planes(writer, layer->sources[0]));
    }
    if (layer->window.down.size)
        set_window(writer->graph, layer->window);
    out->planes = onnx_node(writer->graph, ONNX_LAYERS[layer->kind].operation, values,
                            (size_t)layer->source_count);
    out->planes = activate(writer->graph, out->planes, layer->activation);
    out->never_negative |= layer->activation == ACTIVATION_RELU;
    if (rounded)
        out->planes = onnx_quantise_input(writer, layer, out->planes);
    if (layer->shape.height * layer->shape.width == 1) /* needs no transposition */
        out->flat = ONNX(writer->graph, "Flatten", out->planes);
    return SAEP_OK;
}
