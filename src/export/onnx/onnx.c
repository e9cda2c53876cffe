#include "base/files.h"
#include "base/json.h"
#include "base/memory.h"
#include "export/export.h"
#include "export/onnx/layers.h"
#include "model/names.h"
#include "model/subset.h"
#include "task/task.h"

#include <jansson.h>

static void add_pixels(struct onnx_network *writer) {
    struct onnx_graph *graph = writer->graph;
    const struct shape shape = writer->network->input;
    const int pixels =
        onnx_port(graph, false, "pixels", ONNX_UINT8,
                  (struct onnx_dims){4, {ONNX_ROWS, shape.height, shape.width, shape.channels}});
    const int floats = onnx_cast(graph, ONNX(graph, "Flatten", pixels), ONNX_FLOAT);
    writer->forms[NETWORK_INPUT].flat = ONNX(graph, "Mul", floats, onnx_float(graph, 1.0F / 255));
}

static int add_mixture(struct onnx_network *writer, const struct model *model) {
    struct onnx_graph *graph = writer->graph;
    int sum = onnx_float(graph, 0);
    for (int i = 0; i < model->network.layer_count; i++) {
        const float share = model_layer_share(model, i);
        if (share == 0 && i != model->members[0].heads[0]) /* one head gives the sum its shape */
            continue;
        const int head = onnx_flat(writer, i);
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

static void give_value(struct onnx_graph *graph, struct conversion conversion, int value) {
    if (conversion.origin != 0) {
        value = ONNX(graph, "Add", value, onnx_float(graph, origin_tail(conversion)));
        value = ONNX(graph, "Add", value, onnx_float(graph, origin_head(conversion)));
    }
    onnx_give(graph, ONNX(graph, "Squeeze", value, onnx_list(graph, (int64_t[]){1}, 1)),
              PREDICTION);
}

static void give_class(struct onnx_graph *graph, const struct schema *schema, int probabilities) {
    onnx_give(graph, probabilities, PROBABILITIES);
    onnx_set_integer(graph, "axis", 1);
    onnx_set_integer(graph, "keepdims", 0);
    const int best = ONNX(graph, "ArgMax", probabilities);
    onnx_set_integers(graph, "keys_int64s", NULL, (size_t)schema->class_count);
    onnx_set_texts(graph, "values_strings", schema->classes, (size_t)schema->class_count);
    onnx_give(graph, ONNX(graph, "LabelEncoder", best), PREDICTION);
}

static void give_outputs(struct onnx_graph *graph, const struct model *model, int sum) {
    switch (task_type(model->schema.task)->link) {
    case LINK_SOFTMAX:
        give_class(graph, &model->schema, ONNX(graph, "Softmax", sum));
        break;
    case LINK_CLAMP:
        give_value(graph, model->schema.conversion, onnx_clip(graph, sum, model->low, model->high));
    }
}

static saep_status build(struct onnx_network *writer, const struct model *model,
                         saep_error *error) {
    declare_outputs(writer->graph, &model->schema);
    if (model->features.count)
        TRY(onnx_table_inputs(writer->graph, model, &writer->lookup, error));
    else
        add_pixels(writer);
    for (int i = 0; i < model->network.layer_count; i++)
        TRY(onnx_add_layer(writer, i, error));
    give_outputs(writer->graph, model, add_mixture(writer, model));
    return SAEP_OK;
}

saep_status export_onnx(const struct model *model, const char *path, const char *name,
                        saep_error *error) {
    OWNED struct onnx_forms *forms = NEW(struct onnx_forms, (size_t)model->network.layer_count + 1);
    json_auto_t *names = json_array();
    for (int i = 0; i < model->schema.class_count; i++)
        names = array_with(names, name_json(model->schema.classes[i]));
    OWNED char *classes = json_dumps(names, 0);
    if (!forms || !classes)
        return FAIL_MEMORY(error);
    SCOPED(onnx_free) struct onnx_graph graph = {0};
    const saep_status status =
        build(&(struct onnx_network){&graph, &model->network, .forms = forms + 1}, model, error);
    for (int i = 0; i <= model->network.layer_count; i++)
        free(forms[i].columns);
    TRY(status);
    SCOPED(buffer_free) struct buffer file = {0};
    TRY(onnx_finish(&graph, name && *name ? name : "saep",
                    model->schema.class_count ? classes : NULL, &file, error));
    return file_write(path, file.bytes, file.length, error);
}
