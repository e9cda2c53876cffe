#include "base/memory.h"
#include "kernels/isa.h"
#include "model/file.h"
#include "model/history.h"
#include "model/subset.h"
#include "report/model_json.h"
#include "run/handles.h"

#include <string.h>

#define FAIL_NULL(error) FAIL(error, SAEP_BAD_USAGE, "%s was given NULL", __func__)

static saep_status lay_out(saep_model *handle, saep_error *error) {
    const struct schema *schema = &handle->model->schema;
    const char **names = handle->names = NEW(const char *, schema->input_count);
    if (!names)
        return FAIL_MEMORY(error);
    size_t numbers = 0, categories = 0;
    for (size_t i = 0; i < schema->input_count; i++)
        if (schema->inputs[i].kind == INPUT_NUMBER || schema->inputs[i].kind == INPUT_DATE)
            names[numbers++] = schema->inputs[i].name;
    for (size_t i = 0; i < schema->input_count; i++)
        if (schema->inputs[i].kind == INPUT_CATEGORY)
            names[numbers + categories++] = schema->inputs[i].name;
    handle->layout =
        (saep_layout){.number_count = numbers,
                      .category_count = categories,
                      .number_names = names,
                      .category_names = names + numbers,
                      .height = schema->image.height,
                      .width = schema->image.width,
                      .channels = schema->image.channels,
                      .output_count = (size_t)schema_outputs(schema),
                      .classes = schema->class_count ? (const char *const *)schema->classes : NULL};
    return SAEP_OK;
}

saep_status model_handle_create(struct model *model, saep_model **handle, saep_error *error) {
    *handle = NEW(saep_model, 1);
    if (!*handle) {
        model_free(model);
        return FAIL_MEMORY(error);
    }
    (*handle)->model = model;
    model_note_ranges(model);
    saep_status status = isa_check(error);
    if (status == SAEP_OK)
        status = lay_out(*handle, error);
    if (status == SAEP_OK)
        status = predictor_create(model, &(*handle)->predictor, error);
    if (status != SAEP_OK) {
        saep_model_free(*handle);
        *handle = NULL;
    }
    return status;
}

void saep_model_free(saep_model *model) {
    if (!model)
        return;
    predictor_free(model->predictor);
    model_free(model->model);
    free((void *)model->names);
    free(model);
}

saep_status saep_model_load(const char *path, saep_model **model, saep_error *error) {
    if (model)
        *model = NULL;
    if (!path || !model)
        return FAIL_NULL(error);
    struct model *loaded;
    TRY(model_load(path, &loaded, error));
    return model_handle_create(loaded, model, error);
}

saep_status saep_model_from_bytes(const void *bytes, size_t length, saep_model **model,
                                  saep_error *error) {
    if (model)
        *model = NULL;
    if ((!bytes && length) || !model)
        return FAIL_NULL(error);
    struct model *decoded;
    TRY(model_decode(bytes, length, &decoded, error));
    return model_handle_create(decoded, model, error);
}

saep_status saep_model_save(const saep_model *model, const char *path, saep_error *error) {
    return model && path ? model_save(model->model, path, error) : FAIL_NULL(error);
}

saep_status saep_model_to_bytes(const saep_model *model, void **bytes, size_t *length,
                                saep_error *error) {
    if (!bytes || !length)
        return FAIL_NULL(error);
    struct buffer file = {0};
    const saep_status status = model ? model_encode(model->model, &file, error) : FAIL_NULL(error);
    *bytes = file.bytes;
    *length = file.length;
    return status;
}

saep_status saep_model_describe(const saep_model *model, char **json, saep_error *error) {
    if (json)
        *json = NULL;
    if (!model || !json)
        return FAIL_NULL(error);
    json_t *description;
    TRY(model_describe(model->model, &description, error));
    return answer_json(description, json, error);
}

const saep_layout *saep_model_layout(const saep_model *model) {
    return model ? &model->layout : NULL;
}

static saep_status predict_relative(const saep_model *model, const struct raw_rows *rows,
                                    const double *doubles, int threads, float *out,
                                    saep_error *error) {
    if (threads < 0)
        return FAIL(error, SAEP_BAD_USAGE, "threads is %d; use 0 for all cores", threads);
    if (threads == 1 || rows->count <= 1)
        return predictor_doubles(model->predictor, NULL, rows, doubles, out, error);
    struct run *run;
    TRY(run_start(&(struct run_settings){.threads = threads}, &run, error));
    const saep_status status = predictor_doubles(model->predictor, run, rows, doubles, out, error);
    run_end(run);
    return status;
}

static saep_status predict(const saep_model *model, const struct raw_rows *rows, int threads,
                           float *out, saep_error *error) {
    const double origin = model->model->schema.conversion.origin;
    TRY(predict_relative(model, rows, NULL, threads, out, error));
    for (size_t row = 0; origin != 0 && row < rows->count; row++)
        out[row] = (float)(out[row] + origin);
    return SAEP_OK;
}

static saep_status check_rows(const char *caller, const saep_model *model,
                              const struct raw_rows *rows, const void *numbers, const void *out,
                              saep_error *error) {
    if (model && model->layout.height)
        return FAIL(error, SAEP_BAD_USAGE,
                    "the model reads pictures; call saep_model_predict_pixels");
    if (!model || (rows->count && (!out || (model->layout.number_count && !numbers) ||
                                   (model->layout.category_count && !rows->categories))))
        return FAIL(error, SAEP_BAD_USAGE, "%s was given NULL", caller);
    return SAEP_OK;
}

saep_status saep_model_predict_rows(const saep_model *model, size_t rows, const float *numbers,
                                    const char *const *categories, int threads, float *out,
                                    saep_error *error) {
    const struct raw_rows raw = {.count = rows, .numbers = numbers, .categories = categories};
    TRY(check_rows(__func__, model, &raw, numbers, out, error));
    return predict(model, &raw, threads, out, error);
}

saep_status saep_model_predict_doubles(const saep_model *model, size_t rows, const double *numbers,
                                       const char *const *categories, int threads, double *out,
                                       saep_error *error) {
    const struct raw_rows raw = {.count = rows, .categories = categories};
    TRY(check_rows(__func__, model, &raw, numbers, out, error));
    float *relative = memory_zeroed(rows, model->layout.output_count * sizeof *relative);
    const saep_status status =
        relative ? predict_relative(model, &raw, numbers, threads, relative, error)
                 : FAIL_MEMORY(error);
    for (size_t i = 0; status == SAEP_OK && i < rows * model->layout.output_count; i++)
        out[i] = relative[i] + model->model->schema.conversion.origin;
    free(relative);
    return status;
}

saep_status saep_model_predict_pixels(const saep_model *model, size_t rows,
                                      const unsigned char *pixels, int threads, float *out,
                                      saep_error *error) {
    if (model && !model->layout.height)
        return FAIL(error, SAEP_BAD_USAGE, "the model reads a table; call saep_model_predict_rows");
    if (!model || (rows && (!out || !pixels)))
        return FAIL_NULL(error);
    return predict(model, &(struct raw_rows){.count = rows, .pixels = pixels}, threads, out, error);
}

saep_status saep_model_member(const saep_model *model, int index, saep_model **member,
                              saep_error *error) {
    if (member)
        *member = NULL;
    if (!model || !member)
        return FAIL_NULL(error);
    struct model *subset;
    TRY(model_subset(model->model, &index, NULL, 1, &subset, error));
    history_drop_rounds(subset->history); /* they are about the whole ensemble */
    return model_handle_create(subset, member, error);
}

saep_status saep_model_convert(const saep_model *model, const char *precision,
                               saep_model **converted, saep_error *error) {
    if (converted)
        *converted = NULL;
    if (!model || !precision || !converted)
        return FAIL_NULL(error);
    for (enum precision named = PRECISION_F32; named < PRECISION_COUNT; named++) {
        if (strcmp(precision, precision_name(named)) != 0)
            continue;
        struct model *copy;
        TRY(model_convert(model->model, named, &copy, error));
        return model_handle_create(copy, converted, error);
    }
    return FAIL(error, SAEP_BAD_USAGE, "there is no precision \"%s\"; use f32, f16 or int8",
                precision);
}

saep_status saep_model_layer(const saep_model *model, int index, saep_layer *layer,
                             saep_error *error) {
    if (!model || !layer)
        return FAIL_NULL(error);
    *layer = (saep_layer){0};
    const struct network *network = &model->model->network;
    if (index < 0 || index >= network->layer_count)
        return FAIL(error, SAEP_BAD_USAGE, "there is no layer %d; the layers are 0 to %d", index,
                    network->layer_count - 1);
    const struct layer *own = &network->layers[index];
    const size_t units = (size_t)own->units, count = own->weight_count;
    if (own->kind == LAYER_EMBED)
        *layer = (saep_layer){.rank = 1, .shape = {count}};
    if (own->kind == LAYER_DENSE)
        *layer = (saep_layer){.rank = 2, .shape = {count / units, units}};
    if (own->kind == LAYER_CONVOLUTION)
        *layer = (saep_layer){.rank = 4, .shape = {3, 3, count / units / 9, units}};
    layer->kind = layer_kind_name(own->kind);
    layer->weights = count ? own->weights : NULL;
    layer->biases = own->bias_count ? own->biases : NULL;
    layer->bias_count = own->bias_count;
    return SAEP_OK;
}
