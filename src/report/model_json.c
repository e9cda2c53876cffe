#include "report/model_json.h"

#include "model/history_json.h"
#include "model/names.h"
#include "model/subset.h"

static json_t *describe_count(size_t count) {
    return json_integer((json_int_t)count);
}

static json_t *describe_name(const char *name) {
    if (!name)
        return json_null();
    struct buffer readable = {0};
    name_add_readable(&readable, name);
    json_t *text = readable.failed ? NULL : json_string(readable.bytes);
    buffer_free(&readable);
    return text;
}

static json_t *describe_names(char *const *names, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        array = array_with(array, describe_name(names[i]));
    return array;
}

static json_t *describe_numbers(const int *numbers, int count) {
    json_t *array = json_array();
    for (int i = 0; i < count; i++)
        array = array_with(array, json_integer(numbers[i]));
    return array;
}

static json_t *with_origin(json_t *object, struct conversion conversion) {
    return conversion.origin == 0 ? object
                                  : object_with(object, "origin", json_real(conversion.origin));
}

const char *input_kind_word(enum input_kind kind) {
    static const char *const NAMES[] = {"number", "category", "date", "image"};
    return NAMES[kind];
}

static json_t *describe_inputs(const struct schema *schema) {
    json_t *array = json_array();
    for (size_t i = 0; i < schema->input_count; i++) {
        const struct input *input = &schema->inputs[i];
        json_t *item = object_with(json_object(), "name", describe_name(input->name));
        item = object_with(item, "kind", json_string(input_kind_word(input->kind)));
        item = with_origin(item, input->conversion);
        if (input->kind == INPUT_CATEGORY)
            item = object_with(item, "levels", describe_names(input->levels, input->level_count));
        if (input->kind == INPUT_IMAGE) {
            item = object_with(item, "height", json_integer(schema->image.height));
            item = object_with(item, "width", json_integer(schema->image.width));
            item = object_with(item, "channels", json_integer(schema->image.channels));
        }
        if (schema->black < schema->white) {
            item = object_with(item, "black", json_real(schema->black));
            item = object_with(item, "white", json_real(schema->white));
        }
        array = array_with(array, item);
    }
    return array;
}

static json_t *describe_members(const struct model *model) {
    json_t *array = json_array();
    for (int i = 0; i < model->member_count; i++) {
        const struct member *member = &model->members[i];
        size_t parameters = 0;
        const bool counted = member_parameters(model, member, &parameters, NULL) == SAEP_OK;
        json_t *item = object_with(json_object(), "round", json_integer(member->round));
        item = object_with(item, "architecture", describe_name(member->architecture));
        item = object_with(item, "depth", json_integer(member->depth));
        item = object_with(item, "parameters", counted ? describe_count(parameters) : NULL);
        item = object_with(item, "weight", json_real(member->weight));
        array = array_with(
            array, object_with(item, "heads", describe_numbers(member->heads, member->head_count)));
    }
    return array;
}

static json_t *describe_layers(const struct network *network) {
    json_t *array = json_array();
    for (int i = 0; i < network->layer_count; i++) {
        const struct layer *layer = &network->layers[i];
        const int shape[] = {layer->shape.height, layer->shape.width, layer->shape.channels};
        json_t *item =
            object_with(json_object(), "kind", json_string(layer_kind_name(layer->kind)));
        item = object_with(item, "activation", json_string(activation_name(layer->activation)));
        item = object_with(item, "sources", describe_numbers(layer->sources, layer->source_count));
        item = object_with(item, "round", json_integer(layer->round));
        item = object_with(item, "shape", describe_numbers(shape, COUNT_OF(shape)));
        item = object_with(item, "parameters",
                           describe_count(layer->weight_count + layer->bias_count));
        array = array_with(array, item);
    }
    return array;
}

/* From a copy, which has the file's digits, so that `fit` and `show` print the same. */
static json_t *with_history(json_t *description, const struct history *history) {
    struct history *copy = NULL;
    json_t *parts = history_copy(history, &copy, NULL) == SAEP_OK ? history_to_json(copy) : NULL;
    history_free(copy);
    if (!json_object_get(parts, "rounds"))
        parts = object_with(parts, "rounds", json_array());
    if (json_object_update_new(description, parts) == 0)
        return description;
    json_decref(description);
    return NULL;
}

saep_status model_describe(const struct model *model, json_t **description, saep_error *error) {
    const struct schema *schema = &model->schema;
    size_t bytes = model->file_bytes;
    *description = NULL;
    if (!bytes)
        TRY(model_file_bytes(model, &bytes, error));
    json_t *all = object_with(json_object(), "task", json_string(task_name(schema->task)));
    all = object_with(all, "target", describe_name(schema->target));
    all = with_origin(all, schema->conversion);
    all = object_with(all, "rows", describe_count(model->rows));
    all = object_with(all, "classes", describe_names(schema->classes, (size_t)schema->class_count));
    all = object_with(all, "size", json_integer(model->member_count));
    all = object_with(all, "parameters", describe_count(network_parameters(&model->network)));
    all = object_with(all, "bytes", describe_count(bytes));
    all = object_with(all, "precision", json_string(precision_name(model->precision)));
    all = object_with(all, "disagreement", json_real(model->disagreement));
    all = object_with(all, "inputs", describe_inputs(schema));
    all = object_with(all, "members", describe_members(model));
    all = object_with(all, "layers", describe_layers(&model->network));
    *description = with_history(all, model->history);
    return *description ? SAEP_OK : FAIL_MEMORY(error);
}
