#include "base/files.h"
#include "base/json.h"
#include "base/memory.h"
#include "export/export.h"
#include "export/onnx/layers.h"
#include "export/onnx/ranges.h"
#include "export/onnx/signal.h"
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

static void declare_output(struct onnx_graph *graph, const char *kind, const char *target,
                           enum onnx_type type, struct onnx_dims dims) {
    SCOPED(buffer_free) struct buffer name = {0};
    buffer_print(&name, target ? "%s_" : "%s", kind);
    if (target)
        name_add_readable(&name, target);
    graph->names.failed |= name.failed;
    onnx_port(graph, true, name.failed ? "" : name.bytes, type, dims);
}

/* These are the graph's first values. With several targets, each is named after its own. */
static void declare_outputs(struct onnx_graph *graph, const struct schema *schema,
                            const char *target) {
    for (int i = 0; i < schema->target_count; i++)
        declare_outputs(graph, &schema->targets[i], schema->targets[i].target);
    if (!schema->target_count)
        declare_output(graph, "prediction", target,
                       schema->class_count            ? ONNX_STRING
                       : schema->task == TASK_ANOMALY ? ONNX_INT64
                                                      : ONNX_FLOAT,
                       (struct onnx_dims){1, {ONNX_ROWS}});
    if (schema->task == TASK_ANOMALY)
        declare_output(graph, "score", target, ONNX_FLOAT, (struct onnx_dims){1, {ONNX_ROWS}});
    if (schema->class_count)
        declare_output(graph, "probabilities", target, ONNX_FLOAT,
                       (struct onnx_dims){2, {ONNX_ROWS, schema->class_count}});
}

static void give_value(struct onnx_graph *graph, struct conversion conversion, int value,
                       int port) {
    if (conversion.origin != 0) {
        value = ONNX(graph, "Add", value, onnx_float(graph, origin_tail(conversion)));
        value = ONNX(graph, "Add", value, onnx_float(graph, origin_head(conversion)));
    }
    onnx_give(graph, ONNX(graph, "Squeeze", value, onnx_list(graph, (int64_t[]){1}, 1)), port);
}

static int choose_class(struct onnx_graph *graph, struct decision_rule rule, int probabilities) {
    if (rule.threshold > 0) {
        const int positive = onnx_integer(graph, rule_positive(rule));
        onnx_set_integer(graph, "axis", 1);
        const int own = ONNX(graph, "Gather", probabilities, positive);
        const int below = ONNX(graph, "Less", own, onnx_float(graph, rule.threshold));
        return ONNX(graph, "Where", below, onnx_integer(graph, !rule_positive(rule)), positive);
    }
    onnx_set_integer(graph, "axis", 1);
    onnx_set_integer(graph, "keepdims", 0);
    return ONNX(graph, "ArgMax", probabilities);
}

static void give_class(struct onnx_graph *graph, const struct schema *schema,
                       struct decision_rule rule, int logits, int port) {
    const int probabilities = ONNX(graph, "Softmax", logits);
    onnx_give(graph, probabilities, port + 1);
    const int best = choose_class(graph, rule, probabilities);
    onnx_set_integers(graph, "keys_int64s", NULL, (size_t)schema->class_count);
    onnx_set_texts(graph, "values_strings", schema->classes, (size_t)schema->class_count);
    onnx_give(graph, ONNX(graph, "LabelEncoder", best), port);
}

/* The ranges' outputs follow all the others. */
static void declare_ranges(struct onnx_graph *graph, const struct schema *schema) {
    for (int i = 0; i < 2 * target_count(schema); i++)
        if (!target_schema(schema, i / 2)->class_count)
            declare_output(graph, i % 2 ? "high" : "low",
                           schema->target_count ? schema->targets[i / 2].target : NULL, ONNX_FLOAT,
                           (struct onnx_dims){1, {ONNX_ROWS}});
}

static void give_number(struct onnx_network *writer, const struct model *model, int target,
                        int value, int port) {
    const struct schema *schema = &model->schema;
    const struct conversion conversion = target_schema(schema, target)->conversion;
    value = onnx_clip(writer->graph, value, model_limit(model, target, false),
                      model_limit(model, target, true));
    give_value(writer->graph, conversion, value, port);
    if (!(model->coverage > 0))
        return;
    int ends[2], first = 2 * target_count(schema) - number_target_count(schema);
    for (int i = 0; i < target; i++)
        first += schema->targets[i].class_count ? 0 : 2;
    onnx_range(writer->graph, model, target, writer->lookup.positions, value, ends);
    for (int end = 0; end < 2; end++)
        give_value(writer->graph, conversion, ends[end], first + end);
}

static void give_several(struct onnx_network *writer, const struct model *model, int sum) {
    struct onnx_graph *graph = writer->graph;
    const struct schema *schema = &model->schema;
    for (int i = 0, port = 0; i < schema->target_count;
         port += schema->parts[i++].classes ? 2 : 1) {
        const struct target_part *part = &schema->parts[i];
        const int64_t bounds[] = {parts_outputs(schema->parts, i),
                                  parts_outputs(schema->parts, i + 1), 1};
        const int lists[] = {onnx_list(graph, bounds, 1), onnx_list(graph, bounds + 1, 1)};
        int own = ONNX(graph, "Slice", sum, lists[0], lists[1], onnx_list(graph, bounds + 2, 1));
        if (part->classes) {
            give_class(graph, &schema->targets[i], model->rule, own, port);
            continue;
        }
        own = ONNX(graph, "Mul", own, onnx_float(graph, part->spread));
        own = ONNX(graph, "Add", own, onnx_float(graph, part->centre));
        give_number(writer, model, i, own, port);
    }
}

static void give_outputs(struct onnx_network *writer, const struct model *model, int sum) {
    struct onnx_graph *graph = writer->graph;
    const enum link link = task_type(model->schema.task)->link;
    if (link == LINK_EXP)
        sum = ONNX(graph, "Exp", onnx_clip(graph, sum, -MOST_EXPONENT, MOST_EXPONENT));
    if (link == LINK_SOFTMAX)
        give_class(graph, &model->schema, model->rule, sum, 0);
    else if (link == LINK_SEVERAL)
        give_several(writer, model, sum);
    else
        give_number(writer, model, 0, sum, model->schema.task == TASK_ANOMALY);
    if (model->schema.task != TASK_ANOMALY)
        return;
    const int alarms = ONNX(graph, "Greater", ONNX_RESHAPE(graph, sum, -1), onnx_float(graph, 0));
    onnx_give(graph, onnx_cast(graph, alarms, ONNX_INT64), 0);
}

static saep_status build(struct onnx_network *writer, const struct model *model,
                         saep_error *error) {
    declare_outputs(writer->graph, &model->schema, NULL);
    if (model->coverage > 0)
        declare_ranges(writer->graph, &model->schema);
    if (model->features.count)
        TRY(onnx_table_inputs(writer->graph, model, &writer->lookup, error));
    else if (!model->schema.signal.length)
        add_pixels(writer);
    else if (!onnx_signal_input(writer, &model->schema))
        return FAIL_MEMORY(error);
    for (int i = 0; i < model->network.layer_count; i++)
        TRY(onnx_add_layer(writer, i, error));
    give_outputs(writer, model, add_mixture(writer, model));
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
