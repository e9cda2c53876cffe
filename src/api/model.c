/* Models: all that libsaep-predict has. */
#include "api/checks.h"
#include "model/file.h"
#include "model/history.h"
#include "model/subset.h"
#include "net/layer.h"
#include "report/reports.h"

#include <string.h>

void saep_model_free(saep_model *model) {
    model_handle_free(model);
}

saep_status saep_model_load(const char *path, saep_model **model, saep_error *error) {
    REQUIRE_PLACE(model);
    REQUIRE(path);
    struct model *loaded;
    TRY(model_load(path, &loaded, error));
    return model_handle_create(loaded, model, error);
}

saep_status saep_model_from_bytes(const void *bytes, size_t length, saep_model **model,
                                  saep_error *error) {
    REQUIRE_PLACE(model);
    REQUIRE(bytes || !length);
    struct model *decoded;
    TRY(model_decode(bytes, length, &decoded, error));
    return model_handle_create(decoded, model, error);
}

saep_status saep_model_save(const saep_model *model, const char *path, saep_error *error) {
    REQUIRE(model && path);
    return model_save(model->model, path, error);
}

saep_status saep_model_to_bytes(const saep_model *model, void **bytes, size_t *length,
                                saep_error *error) {
    REQUIRE_PLACE(bytes);
    REQUIRE(length);
    *length = 0;
    REQUIRE(model);
    struct buffer file = {0};
    TRY(model_encode(model->model, &file, error));
    *bytes = file.bytes;
    *length = file.length;
    return SAEP_OK;
}

saep_status saep_model_describe(const saep_model *model, char **json, saep_error *error) {
    REQUIRE_PLACE(json);
    REQUIRE(model);
    return answer_json(model_json(model->model), json, error);
}

const saep_layout *saep_model_layout(const saep_model *model) {
    return model ? &model->layout : NULL;
}

static saep_status check_kind(const saep_model *model, const char *given, saep_error *error) {
    const struct schema *schema = model ? &model->model->schema : NULL;
    if (!schema || strcmp(schema_reads(schema), given) == 0)
        return SAEP_OK;
    return FAIL(error, SAEP_BAD_USAGE, "the model reads %s; call saep_model_predict_%s",
                schema_reads(schema),
                schema_is_table(schema) ? "rows"
                : schema->signal.length ? "samples"
                                        : "pixels");
}

static saep_status check_rows(const char *caller, const saep_model *model,
                              const struct raw_rows *rows, const void *out, saep_error *error) {
    TRY(check_kind(model, "a table", error));
    if (!model ||
        (rows->count && (!out || (model->layout.number_count && !rows->numbers && !rows->doubles) ||
                         (model->layout.category_count && !rows->categories))))
        return FAIL(error, SAEP_BAD_USAGE, "%s was given NULL", caller);
    return SAEP_OK;
}

saep_status saep_model_predict_rows(const saep_model *model, size_t rows, const float *numbers,
                                    const char *const *categories, int threads, float *out,
                                    saep_error *error) {
    const struct raw_rows raw = {.count = rows, .numbers = numbers, .categories = categories};
    TRY(check_rows(__func__, model, &raw, out, error));
    return model_handle_predict(model, &raw, threads, out, error);
}

saep_status saep_model_predict_doubles(const saep_model *model, size_t rows, const double *numbers,
                                       const char *const *categories, int threads, double *out,
                                       saep_error *error) {
    const struct raw_rows raw = {.count = rows, .doubles = numbers, .categories = categories};
    TRY(check_rows(__func__, model, &raw, out, error));
    return model_handle_predict_doubles(model, &raw, threads, out, error);
}

saep_status saep_model_predict_pixels(const saep_model *model, size_t rows,
                                      const unsigned char *pixels, int threads, float *out,
                                      saep_error *error) {
    TRY(check_kind(model, "pictures", error));
    REQUIRE(model && (!rows || (out && pixels)));
    return model_handle_predict(model, &(struct raw_rows){.count = rows, .pixels = pixels}, threads,
                                out, error);
}

saep_status saep_model_predict_samples(const saep_model *model, size_t rows, const float *samples,
                                       int threads, float *out, saep_error *error) {
    TRY(check_kind(model, "signals", error));
    REQUIRE(model && (!rows || (out && samples)));
    return model_handle_predict(model, &(struct raw_rows){.count = rows, .samples = samples},
                                threads, out, error);
}

saep_status saep_model_member(const saep_model *model, int index, saep_model **member,
                              saep_error *error) {
    REQUIRE_PLACE(member);
    REQUIRE(model);
    struct model *subset;
    TRY(model_subset(model->model, &index, NULL, 1, &subset, error));
    history_drop_rounds(subset->history); /* they are about the whole ensemble */
    if (model->model->member_count > 1) { /* and so are its residuals */
        free(subset->ranges);
        subset->ranges = NULL;
    }
    return model_handle_create(subset, member, error);
}

saep_status saep_model_convert(const saep_model *model, const char *precision,
                               saep_model **converted, saep_error *error) {
    REQUIRE_PLACE(converted);
    REQUIRE(model && precision);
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
    REQUIRE(model && layer);
    *layer = (saep_layer){0};
    const struct network *network = &model->model->network;
    if (index < 0 || index >= network->layer_count)
        return FAIL(error, SAEP_BAD_USAGE, "there is no layer %d; the layers are 0 to %d", index,
                    network->layer_count - 1);
    const struct layer *own = &network->layers[index];
    const size_t units = (size_t)own->units, count = own->weight_count;
    const size_t height = (size_t)own->window.down.size, width = (size_t)own->window.across.size;
    if (layer_type(own)->embeds)
        *layer = (saep_layer){.rank = 1, .shape = {count}};
    else if (count && height)
        *layer = (saep_layer){.rank = 4,
                              .shape = {height, width, count / units / height / width, units}};
    else if (count)
        *layer = (saep_layer){.rank = 2, .shape = {count / units, units}};
    layer->kind = layer_kind_name(own->kind);
    layer->weights = count ? own->weights : NULL;
    layer->biases = own->bias_count ? own->biases : NULL;
    layer->bias_count = own->bias_count;
    return SAEP_OK;
}
