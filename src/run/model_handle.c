#include "run/model_handle.h"

#include "base/memory.h"
#include "kernels/isa.h"

static saep_status lay_out(saep_model *handle, saep_error *error) {
    const struct schema *schema = &handle->model->schema;
    const char **names = handle->names = NEW(const char *, 2 * schema->input_count);
    if (!names)
        return FAIL_MEMORY(error);
    size_t numbers = 0, categories = 0;
    for (size_t i = 0; i < schema->input_count; i++)
        if (kind_traits(schema->inputs[i].kind)->passing == PASSED_AS_NUMBER)
            names[numbers++] = schema->inputs[i].name;
    for (size_t i = 0; i < schema->input_count; i++)
        if (kind_traits(schema->inputs[i].kind)->passing == PASSED_AS_TEXT)
            names[numbers + categories++] = schema->inputs[i].name;
    for (size_t i = 0; i < schema->input_count; i++)
        names[schema->input_count + i] = schema->inputs[i].name;
    const size_t count = (size_t)MAX(1, schema->target_count);
    if (!(handle->targets = NEW(saep_target, count)))
        return FAIL_MEMORY(error);
    for (size_t i = 0, first = 0; i < count; first += handle->targets[i++].output_count) {
        const struct schema *own = schema->target_count ? &schema->targets[i] : schema;
        handle->targets[i] =
            (saep_target){own->target,
                          first,
                          (size_t)schema_outputs(own),
                          own->class_count ? (const char *const *)own->classes : NULL,
                          own->class_count == 2 ? rule_positive(handle->model->rule) : -1,
                          handle->model->rule.threshold};
    }
    handle->layout = (saep_layout){
        .number_count = numbers,
        .category_count = categories,
        .number_names = names,
        .category_names = names + numbers,
        .height = schema->image.height,
        .width = schema->image.width,
        .channels = schema->signal.length ? (int)schema->input_count : schema->image.channels,
        .output_count = (size_t)schema_outputs(schema),
        .classes = schema->class_count ? (const char *const *)schema->classes : NULL,
        .target_count = count,
        .targets = handle->targets,
        .input_count = schema->input_count,
        .input_names = names + schema->input_count,
        .length = schema->signal.length,
        .stride = schema->signal.stride,
        .sample_rate = schema->signal.rate,
        .detects_anomalies = schema->task == TASK_ANOMALY};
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
        model_handle_free(*handle);
        *handle = NULL;
    }
    return status;
}

void model_handle_free(saep_model *model) {
    if (!model)
        return;
    predictor_free(model->predictor);
    model_free(model->model);
    free((void *)model->names);
    free(model->targets);
    free(model);
}

static saep_status predict_relative(const saep_model *model, const struct raw_rows *rows,
                                    int threads, float *out, saep_error *error) {
    if (threads < 0)
        return FAIL(error, SAEP_BAD_USAGE, "threads is %d; use 0 for all cores", threads);
    if (threads == 1 || rows->count <= 1)
        return predictor_raw(model->predictor, NULL, rows, out, error);
    SCOPED_HANDLE(run_end) struct run *run = NULL;
    TRY(run_start(&(struct run_settings){.threads = threads}, &run, error));
    return predictor_raw(model->predictor, run, rows, out, error);
}

saep_status model_handle_predict(const saep_model *model, const struct raw_rows *rows, int threads,
                                 float *out, saep_error *error) {
    const double origin = model->model->schema.conversion.origin;
    TRY(predict_relative(model, rows, threads, out, error));
    for (size_t row = 0; origin != 0 && row < rows->count; row++)
        out[row] = (float)(out[row] + origin);
    return SAEP_OK;
}

saep_status model_handle_predict_doubles(const saep_model *model, const struct raw_rows *rows,
                                         int threads, double *out, saep_error *error) {
    OWNED float *relative =
        memory_zeroed(rows->count, model->layout.output_count * sizeof *relative);
    TRY(relative ? predict_relative(model, rows, threads, relative, error) : FAIL_MEMORY(error));
    for (size_t i = 0; i < rows->count * model->layout.output_count; i++)
        out[i] = relative[i] + model->model->schema.conversion.origin;
    return SAEP_OK;
}
