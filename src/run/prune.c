#include "run/prune.h"

#include "base/memory.h"
#include "base/random.h"
#include "io/tables/predictions.h"
#include "model/subset.h"
#include "run/source.h"

#include <math.h>

/* ---- The options ---- */

enum { REMEMBERED_SUBSETS = 2048 };

struct limits {
    const struct model *model; /* NULL for files of predictions */
    size_t members, bytes;     /* 0: no limit */
    saep_status status;        /* `fits` cannot fail, so a failure waits here */
    struct subset_size {
        uint64_t key;
        size_t bytes;
    } known[REMEMBERED_SUBSETS]; /* each costs a copy of the model, and is asked for many times */
};

static saep_status subset_bytes(const struct model *model, const int *ids, int count, size_t *bytes,
                                saep_error *error) {
    struct model *subset;
    TRY(model_subset(model, ids, NULL, count, &subset, error));
    const saep_status status = model_file_bytes(subset, bytes, error);
    model_free(subset);
    return status;
}

static bool fits(void *context, const int *ids, int count) {
    struct limits *limits = context;
    if (limits->members && (size_t)count > limits->members)
        return false;
    if (!limits->bytes || limits->status != SAEP_OK)
        return true;
    const uint64_t key = hash_bytes(0, ids, (size_t)count * sizeof *ids);
    struct subset_size *size = &limits->known[key % REMEMBERED_SUBSETS];
    if (size->key != key)
        limits->status = subset_bytes(limits->model, ids, count, &size->bytes, NULL);
    size->key = key;
    return size->bytes <= limits->bytes;
}

static saep_status check_bytes(const struct limits *limits, saep_error *error) {
    size_t least = SIZE_MAX, bytes;
    for (int i = 0; i < limits->model->member_count; i++) {
        TRY(subset_bytes(limits->model, &i, 1, &bytes, error));
        least = MIN(least, bytes);
    }
    if (least <= limits->bytes)
        return SAEP_OK;
    return FAIL(error, SAEP_OVER_LIMIT,
                "--max-bytes is %zu, but the smallest member alone makes a file of %zu bytes",
                limits->bytes, least);
}

static struct selector_settings settings_for(const saep_options *options, enum score_kind scores,
                                             const struct ensemble *whole) {
    struct selector_settings settings = options_selector_settings(options);
    settings.scores = scores;
    settings.finished = true;
    settings.keep = (int)option_number(options, "keep");
    for (int i = 1; i < whole->size && !option_was_set(options, "weights"); i++)
        settings.learned_weights |= whole->weights[i] != whole->weights[0];
    if (!option_was_set(options, "prune-on") && scores == SCORES_LABELS)
        settings.prune_on = MEASURE_ERROR;
    if (!option_was_set(options, "objective") && scores == SCORES_LABELS)
        settings.objective = MEASURE_ERROR;
    return settings;
}

/* `model` is NULL for files of predictions. */
static saep_status prune(const struct member_outputs *selection, const struct member_outputs *test,
                         const struct model *model, const saep_options *options, struct run *run,
                         struct pruning *pruning, saep_error *error) {
    const int count = (int)selection->count, keep = (int)option_number(options, "keep");
    if (keep > count)
        return FAIL(error, SAEP_BAD_USAGE, "--keep is %d, but the ensemble has only %d member%s",
                    keep, count, count == 1 ? "" : "s");
    struct limits limits = {model, (size_t)option_number(options, "max-members"),
                            model ? (size_t)option_number(options, "max-bytes") : 0,
                            .status = SAEP_OK};
    if (limits.bytes)
        TRY(check_bytes(&limits, error));
    struct finished finished = {
        .constraint = {limits.members || limits.bytes ? fits : NULL, &limits},
        .seed = hash_text(0, option_text(options, "seed")),
        .selection = {selection->dataset.targets, selection->members},
        .test = {test->dataset.targets, test->members},
        .calibrate = model != NULL,
        .low = model ? model->low : -INFINITY,
        .high = model ? model->high : INFINITY};
    TRY(ensemble_create(count, &finished.whole, error));
    for (int i = 0; i < count; i++) {
        finished.whole.ids[finished.whole.size++] = i;
        finished.whole.weights[i] = model ? model->members[i].weight : 1.0 / count;
    }
    finished.settings = settings_for(options, selection->scores, &finished.whole);
    saep_status status = pruning_select(&finished, run, true, pruning, error);
    if (status == SAEP_OK)
        status = pruning_measure(&finished, run, pruning, error);
    ensemble_free(&finished.whole);
    return limits.status == SAEP_OK ? status : FAIL_MEMORY(error);
}

/* ---- A model ---- */

/* The outputs carry the model's scale and shift, so that their loss is the model's own. */
static saep_status run_members(const saep_model *handle, const saep_data *data,
                               const saep_options *options, struct run *run,
                               struct loaded_data **loaded, struct member_outputs *result,
                               saep_error *error) {
    const struct model *model = handle->model;
    if (model->schema.task == TASK_ANOMALY)
        return FAIL(error, SAEP_BAD_USAGE,
                    "a detector's threshold holds only for all its members; to get a smaller one, "
                    "fit again with --max-bytes or --max-members");
    TRY(data_read_as(data, &model->schema, options, run, loaded, error));
    const struct dataset *dataset = loaded_dataset(*loaded);
    const size_t count = result->count = (size_t)model->member_count;
    const size_t floats = dataset->rows * (size_t)schema_outputs(&model->schema);
    float *outputs = dataset_allocate(&result->dataset, count, floats * sizeof(float));
    result->members = dataset_allocate(&result->dataset, count, sizeof *result->members);
    result->dataset.targets = dataset->targets;
    if (!outputs || !result->members)
        return FAIL_MEMORY(error);
    run_stage(run, "running the members", 0, 1, dataset->rows);
    TRY(predictor_members(handle->predictor, run, dataset, outputs, error));
    for (size_t i = 0; i < count * floats; i++)
        outputs[i] = outputs[i] * model->scale + model->shift;
    for (size_t i = 0; i < count; i++) {
        struct base_model *member = &result->members[i];
        *member = (struct base_model){outputs + i * floats, .depth = model->members[i].depth};
        TRY(member_parameters(model, &model->members[i], &member->parameters, error));
        if (!option_equals(options, "preset", "paper"))
            member->cost = (double)(member->parameters * precision_weight_bytes(model->precision));
    }
    return SAEP_OK;
}

/* The option "test", whose labels, if they come apart, are in "test-labels". */
static saep_status open_test(const saep_options *options, saep_data **data, saep_options **own,
                             saep_error *error) {
    TRY(saep_data_open(option_text(options, "test"), data, error));
    TRY(options_copy(options, own, error));
    return option_set(*own, "labels", option_text(options, "test-labels"), error);
}

static saep_status shrink(const struct model *model, struct pruning *pruning, saep_model **smaller,
                          saep_error *error) {
    const struct ensemble *kept = &pruning->kept;
    struct model *subset;
    TRY(model_subset(model, kept->ids, kept->weights, kept->size, &subset, error));
    subset->scale = (float)(pruning->calibration.scale * model->scale);
    subset->shift = (float)(pruning->calibration.scale * model->shift + pruning->calibration.shift);
    TRY(model_handle_create(subset, smaller, error));
    TRY(model_file_bytes(model, &pruning->before.bytes, error));
    return model_file_bytes(subset, &pruning->after.bytes, error);
}

saep_status prune_model(const saep_model *handle, const saep_data *data,
                        const saep_options *options, struct run *run, struct pruning *pruning,
                        saep_model **smaller, saep_error *error) {
    SCOPED(member_outputs_free) struct member_outputs selection = {0}, test = {0};
    SCOPED_HANDLE(loaded_free) struct loaded_data *loaded = NULL, *test_reading = NULL;
    saep_data *test_data = NULL;
    saep_options *test_options = NULL;
    saep_status status = run_members(handle, data, options, run, &loaded, &selection, error);
    if (status == SAEP_OK && option_text(options, "test"))
        status = open_test(options, &test_data, &test_options, error);
    if (status == SAEP_OK && test_data)
        status = run_members(handle, test_data, test_options, run, &test_reading, &test, error);
    if (status == SAEP_OK)
        status = prune(&selection, &test, handle->model, options, run, pruning, error);
    options_free(test_options);
    saep_data_free(test_data);
    return status == SAEP_OK ? shrink(handle->model, pruning, smaller, error) : status;
}

/* ---- Files of predictions ---- */

static saep_status read_files(struct prediction_files files, const saep_data *const *members,
                              const saep_data *labels, struct run *run,
                              struct member_outputs *result, saep_error *error) {
    OWNED struct prediction_source *sources = NEW(struct prediction_source, files.count + 1);
    if (!(files.sources = sources))
        return FAIL_MEMORY(error);
    for (size_t i = 0; i <= files.count; i++) {
        const saep_data *data = i < files.count ? members[i] : labels;
        files.sources[i] = (struct prediction_source){.path = data->path, .table = data->raw.table};
    }
    files.has_values = labels->has_values;
    return predictions_read(&files, run, result, error);
}

saep_status prune_files(const struct member_files *files, const saep_options *options,
                        struct run *run, struct pruning *pruning, struct schema *schema,
                        saep_error *error) {
    struct prediction_files request = {.count = files->count,
                                       .scores_given = option_was_set(options, "scores"),
                                       .scores = (enum score_kind)option_number(options, "scores")};
    TRY(options_read_settings(options, NULL, &request.settings, error));
    SCOPED(member_outputs_free) struct member_outputs selection = {0}, test = {0};
    TRY(read_files(request, files->members, files->labels, run, &selection, error));
    request.like = &selection;
    if (files->test_members)
        TRY(read_files(request, files->test_members, files->test_labels, run, &test, error));
    TRY(prune(&selection, &test, NULL, options, run, pruning, error));
    return schema_copy(&selection.schema, schema, error);
}
