#include "base/files.h"
#include "base/memory.h"
#include "export/export.h"
#include "export/onnx/table.h"
#include "model/subset.h"
#include "report/model_json.h"

#include <string.h>

/* A layer's output in either form, each made when first wanted; 0 until then. */
struct forms {
    int flat;   /* [N][height * width * channels]; an embedding's is padded */
    int planes; /* [N][channels][height][width] */
};

struct writer {
    struct onnx_graph graph;
    const struct network *network;
    struct forms *forms; /* by source, so from NETWORK_INPUT */
    struct onnx_lookup lookup;
};

static bool is_embedding(const struct network *network, int source) {
    return source != NETWORK_INPUT && network->layers[source].kind == LAYER_EMBED;
}

static size_t flat_size(const struct network *network, int source) {
    if (!is_embedding(network, source))
        return shape_size(network_source_shape(network, source));
    return (size_t)network->input.channels *
           (size_t)onnx_embedding_width(network, &network->layers[source]);
}

/* Where each of a source's values lies in its flat form; NULL if memory ran out. */
static int64_t *flat_columns(const struct network *network, int source) {
    const size_t count = shape_size(network_source_shape(network, source));
    int64_t *columns = NEW(int64_t, count), *next = columns;
    for (size_t i = 0; columns && i < count; i++)
        columns[i] = (int64_t)i;
    if (!columns || !is_embedding(network, source))
        return columns;
    const struct layer *layer = &network->layers[source];
    const int64_t padded = onnx_embedding_width(network, layer);
    for (int i = 0; i < network->input.channels; i++)
        for (int k = 0; k < embedding_width(network->slots[i], layer->units); k++)
            *next++ = i * padded + k;
    return columns;
}

static int transpose(struct onnx_graph *graph, int value, const int64_t order[4]) {
    onnx_set_integers(graph, "perm", order, 4);
    return ONNX(graph, "Transpose", value);
}

static int as_flat(struct writer *writer, int source) {
    struct forms *forms = &writer->forms[source];
    if (!forms->flat)
        forms->flat = ONNX(&writer->graph, "Flatten",
                           transpose(&writer->graph, forms->planes, (int64_t[]){0, 2, 3, 1}));
    return forms->flat;
}

static int as_unpadded(struct writer *writer, int source) {
    if (!is_embedding(writer->network, source))
        return as_flat(writer, source);
    const struct onnx_dims dims = {1, {writer->network->layers[source].shape.channels}};
    int64_t *columns = flat_columns(writer->network, source);
    writer->graph.nodes.failed |= !columns;
    const int indexes = columns ? onnx_integers(&writer->graph, columns, dims) : 0;
    free(columns);
    onnx_set_integer(&writer->graph, "axis", 1);
    return ONNX(&writer->graph, "Gather", writer->forms[source].flat, indexes);
}

static int as_planes(struct writer *writer, int source) {
    struct onnx_graph *graph = &writer->graph;
    if (!writer->forms[source].planes) {
        const struct shape shape = network_source_shape(writer->network, source);
        const int64_t sizes[] = {-1, shape.height, shape.width, shape.channels};
        const int flat = as_unpadded(writer, source);
        const int points =
            ONNX(graph, "Reshape", flat, onnx_integers(graph, sizes, (struct onnx_dims){1, {4}}));
        writer->forms[source].planes = transpose(graph, points, (int64_t[]){0, 3, 1, 2});
    }
    return writer->forms[source].planes;
}

static int activate(struct onnx_graph *graph, int value, enum activation activation) {
    if (activation == ACTIVATION_NONE)
        return value;
    const int applied = ONNX(graph, activation == ACTIVATION_RELU ? "Relu" : "Sigmoid", value);
    return activation == ACTIVATION_SILU ? ONNX(graph, "Mul", value, applied) : applied;
}

/* Fills matrix[flat inputs][units], whose rows for an embedding's padding stay 0. */
static bool spread_weights(const struct network *network, const struct layer *layer,
                           float *matrix) {
    const size_t units = (size_t)layer->units;
    const float *from = layer->weights;
    for (int s = 0; s < layer->source_count; s++) {
        const int source = layer->sources[s];
        int64_t *columns = flat_columns(network, source);
        if (!columns)
            return false;
        for (size_t k = 0; k < shape_size(network_source_shape(network, source));
             k++, from += units)
            memcpy(matrix + (size_t)columns[k] * units, from, units * sizeof *from);
        matrix += flat_size(network, source) * units;
        free(columns);
    }
    return true;
}

static saep_status add_dense(struct writer *writer, const struct layer *layer, int *value,
                             saep_error *error) {
    struct onnx_graph *graph = &writer->graph;
    size_t inputs = 0;
    for (int s = 0; s < layer->source_count; s++)
        inputs += flat_size(writer->network, layer->sources[s]);
    float *matrix = memory_zeroed(inputs, (size_t)layer->units * sizeof *matrix);
    int *sources = NEW(int, (size_t)layer->source_count);
    const bool made = matrix && sources && spread_weights(writer->network, layer, matrix);
    if (made) {
        for (int s = 0; s < layer->source_count; s++)
            sources[s] = as_flat(writer, layer->sources[s]);
        const int in = onnx_concatenate(graph, sources, (size_t)layer->source_count);
        const int weights =
            onnx_floats(graph, matrix, (struct onnx_dims){2, {(int64_t)inputs, layer->units}});
        const int biases = onnx_floats(graph, layer->biases, (struct onnx_dims){1, {layer->units}});
        *value = activate(graph, ONNX(graph, "Gemm", in, weights, biases), layer->activation);
    }
    free(matrix);
    free(sources);
    return made ? SAEP_OK : FAIL_MEMORY(error);
}

static saep_status add_convolution(struct writer *writer, const struct layer *layer, int *value,
                                   saep_error *error) {
    enum { TAPS = 9 };
    struct onnx_graph *graph = &writer->graph;
    const size_t units = (size_t)layer->units, channels = layer->weight_count / units / TAPS;
    float *filters = NEW(float, layer->weight_count); /* [units][channels][3][3] */
    if (!filters)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < layer->weight_count; i++) {
        const size_t unit = i % units, channel = i / units % channels, tap = i / units / channels;
        filters[(unit * channels + channel) * TAPS + tap] = layer->weights[i];
    }
    const int weights =
        onnx_floats(graph, filters, (struct onnx_dims){4, {layer->units, (int64_t)channels, 3, 3}});
    free(filters);
    const int biases = onnx_floats(graph, layer->biases, (struct onnx_dims){1, {layer->units}});
    const int in = as_planes(writer, layer->sources[0]);
    onnx_set_integers(graph, "kernel_shape", (int64_t[]){3, 3}, 2);
    onnx_set_integers(graph, "pads", (int64_t[]){1, 1, 1, 1}, 4);
    *value = activate(graph, ONNX(graph, "Conv", in, weights, biases), layer->activation);
    return SAEP_OK;
}

static saep_status add_layer(struct writer *writer, int index, saep_error *error) {
    struct onnx_graph *graph = &writer->graph;
    const struct layer *layer = &writer->network->layers[index];
    struct forms *forms = &writer->forms[index];
    if (layer->kind == LAYER_EMBED)
        return onnx_embed(graph, writer->network, layer, writer->lookup, &forms->flat, error);
    if (layer->kind == LAYER_DENSE)
        return add_dense(writer, layer, &forms->flat, error);
    if (layer->kind == LAYER_CONVOLUTION)
        return add_convolution(writer, layer, &forms->planes, error);
    const int in = as_planes(writer, layer->sources[0]);
    if (layer->kind == LAYER_MAX_POOL) {
        onnx_set_integers(graph, "kernel_shape", (int64_t[]){2, 2}, 2);
        onnx_set_integers(graph, "strides", (int64_t[]){2, 2}, 2);
        forms->planes = ONNX(graph, "MaxPool", in);
    } else if (layer->kind == LAYER_GLOBAL_MEAN) {
        forms->flat = ONNX(graph, "Flatten", ONNX(graph, "GlobalAveragePool", in));
    } else if (layer->kind == LAYER_ADD) {
        forms->planes = ONNX(graph, "Add", in, as_planes(writer, layer->sources[1]));
    } else {
        return FAIL(error, SAEP_UNAVAILABLE, "cannot export a %s layer to ONNX",
                    layer_kind_name(layer->kind));
    }
    return SAEP_OK;
}

static void add_pixels(struct writer *writer) {
    struct onnx_graph *graph = &writer->graph;
    const struct shape shape = writer->network->input;
    const int pixels =
        onnx_port(graph, false, "pixels", ONNX_UINT8,
                  (struct onnx_dims){4, {ONNX_ROWS, shape.height, shape.width, shape.channels}});
    const int floats = onnx_cast(graph, ONNX(graph, "Flatten", pixels), ONNX_FLOAT);
    writer->forms[NETWORK_INPUT].flat = ONNX(graph, "Mul", floats, onnx_float(graph, 1.0F / 255));
}

static int add_mixture(struct writer *writer, const struct model *model) {
    struct onnx_graph *graph = &writer->graph;
    int sum = onnx_float(graph, 0);
    for (int i = 0; i < model->network.layer_count; i++) {
        const float share = model_layer_share(model, i);
        if (share == 0 && i != model->members[0].heads[0]) /* one head gives the sum its shape */
            continue;
        const int head = as_unpadded(writer, i);
        sum = ONNX(graph, "Add", sum, ONNX(graph, "Mul", head, onnx_float(graph, share)));
    }
    sum = ONNX(graph, "Mul", sum, onnx_float(graph, model->scale));
    return ONNX(graph, "Add", sum, onnx_float(graph, model->shift));
}

enum { PREDICTION, PROBABILITIES }; /* the first values declared */

static void declare_outputs(struct onnx_graph *graph, const struct schema *schema) {
    onnx_port(graph, true, "prediction", schema->class_count ? ONNX_STRING : ONNX_FLOAT,
              (struct onnx_dims){1, {ONNX_ROWS}});
    if (schema->class_count)
        onnx_port(graph, true, "probabilities", ONNX_FLOAT,
                  (struct onnx_dims){2, {ONNX_ROWS, schema->class_count}});
}

static void give_outputs(struct onnx_graph *graph, const struct model *model, int sum) {
    const size_t classes = (size_t)model->schema.class_count;
    if (!classes) {
        const int low = onnx_float(graph, model->low);
        int value = ONNX(graph, "Clip", sum, low, onnx_float(graph, model->high));
        if (model->schema.conversion.origin != 0) {
            value =
                ONNX(graph, "Add", value, onnx_float(graph, origin_tail(model->schema.conversion)));
            value =
                ONNX(graph, "Add", value, onnx_float(graph, origin_head(model->schema.conversion)));
        }
        const int axis = onnx_integers(graph, (int64_t[]){1}, (struct onnx_dims){1, {1}});
        onnx_give(graph, ONNX(graph, "Squeeze", value, axis), PREDICTION);
        return;
    }
    const int probabilities = ONNX(graph, "Softmax", sum);
    onnx_give(graph, probabilities, PROBABILITIES);
    onnx_set_integer(graph, "axis", 1);
    onnx_set_integer(graph, "keepdims", 0);
    const int best = ONNX(graph, "ArgMax", probabilities);
    onnx_set_range(graph, "keys_int64s", classes);
    onnx_set_texts(graph, "values_strings", model->schema.classes, classes);
    onnx_give(graph, ONNX(graph, "LabelEncoder", best), PREDICTION);
}

static saep_status build(struct writer *writer, const struct model *model, saep_error *error) {
    declare_outputs(&writer->graph, &model->schema);
    if (model->features.count)
        TRY(onnx_table_inputs(&writer->graph, model, &writer->lookup, error));
    else
        add_pixels(writer);
    for (int i = 0; i < model->network.layer_count; i++)
        TRY(add_layer(writer, i, error));
    give_outputs(&writer->graph, model, add_mixture(writer, model));
    return SAEP_OK;
}

/* As a JSON array; NULL in regression. */
static saep_status list_classes(const struct model *model, char **classes, saep_error *error) {
    json_t *description;
    if (!model->schema.class_count)
        return SAEP_OK;
    TRY(model_describe(model, &description, error));
    *classes = json_dumps(json_object_get(description, "classes"), 0);
    json_decref(description);
    return *classes ? SAEP_OK : FAIL_MEMORY(error);
}

saep_status export_onnx(const struct model *model, const char *path, const char *name,
                        saep_error *error) {
    struct forms *forms = NEW(struct forms, (size_t)model->network.layer_count + 1);
    if (!forms)
        return FAIL_MEMORY(error);
    struct writer writer = {.network = &model->network, .forms = forms + 1};
    struct buffer file = {0};
    char *classes = NULL;
    saep_status status = build(&writer, model, error);
    if (status == SAEP_OK)
        status = list_classes(model, &classes, error);
    const saep_status finished = onnx_finish(&writer.graph, name && *name ? name : "saep", classes,
                                             &file, status == SAEP_OK ? error : NULL);
    if (status == SAEP_OK)
        status = finished == SAEP_OK ? file_write(path, file.bytes, file.length, error) : finished;
    buffer_free(&file);
    free(classes);
    free(forms);
    return status;
}
