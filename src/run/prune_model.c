/* Pruning a fitted model: its members' outputs in, a smaller model out. */
#include "run/prune.h"

#include "base/memory.h"
#include "model/subset.h"

/* What is behind a struct evidence. */
struct sample {
    struct reading *reading;
    float *outputs;
    struct base_model *members;
};

struct budget {
    const struct model *model;
    size_t bytes;
    saep_status status; /* `fits` cannot fail, so a failure waits here */
};

/* The outputs carry the model's scale and shift, so that their loss is the model's own. */
static saep_status sample_read(const saep_model *handle, const saep_data *data,
                               const saep_options *options, struct run *run, struct sample *sample,
                               saep_error *error) {
    const struct model *model = handle->model;
    TRY(data_read_as(data, &model->schema, options, run, &sample->reading, error));
    const struct dataset *dataset = reading_dataset(sample->reading);
    const size_t count = (size_t)model->member_count;
    const size_t floats = dataset->rows * (size_t)schema_outputs(&model->schema);
    sample->outputs = memory_aligned(count, floats * sizeof(float));
    sample->members = NEW(struct base_model, count);
    if (!sample->outputs || !sample->members)
        return FAIL_MEMORY(error);
    run_stage(run, "running the members", 0, 1, dataset->rows);
    TRY(predictor_members(handle->predictor, run, dataset, sample->outputs, error));
    for (size_t i = 0; i < count * floats; i++)
        sample->outputs[i] = sample->outputs[i] * model->scale + model->shift;
    for (size_t i = 0; i < count; i++) {
        sample->members[i].outputs = sample->outputs + i * floats;
        sample->members[i].depth = model->members[i].depth;
        TRY(member_parameters(model, &model->members[i], &sample->members[i].parameters, error));
    }
    return SAEP_OK;
}

static struct evidence evidence_of(const struct sample *sample, const struct model *model) {
    if (!sample->reading)
        return (struct evidence){0};
    return (struct evidence){reading_dataset(sample->reading)->targets, sample->members,
                             model->member_count};
}

static void sample_free(struct sample *sample) {
    reading_free(sample->reading);
    free(sample->outputs);
    free(sample->members);
}

static saep_status subset_bytes(const struct model *model, const int *ids, int count, size_t *bytes,
                                saep_error *error) {
    struct model *subset;
    TRY(model_subset(model, ids, NULL, count, &subset, error));
    const saep_status status = model_file_bytes(subset, bytes, error);
    model_free(subset);
    return status;
}

static bool within_bytes(void *context, const int *ids, int count) {
    struct budget *budget = context;
    size_t bytes = 0;
    if (budget->status == SAEP_OK)
        budget->status = subset_bytes(budget->model, ids, count, &bytes, NULL);
    return budget->status == SAEP_OK && bytes <= budget->bytes;
}

static saep_status check_budget(const struct budget *budget, saep_error *error) {
    size_t least = SIZE_MAX, bytes;
    for (int i = 0; i < budget->model->member_count; i++) {
        TRY(subset_bytes(budget->model, &i, 1, &bytes, error));
        least = MIN(least, bytes);
    }
    if (least <= budget->bytes)
        return SAEP_OK;
    return FAIL(error, SAEP_OVER_LIMIT,
                "--max-bytes is %zu, but the smallest member alone makes a file of %zu bytes",
                budget->bytes, least);
}

static saep_status add_bytes(json_t *report, const char *when, const struct model *model,
                             saep_error *error) {
    size_t bytes;
    TRY(model_file_bytes(model, &bytes, error));
    const int failed = json_object_set_new(json_object_get(report, when), "bytes",
                                           json_integer((json_int_t)bytes));
    return failed ? FAIL_MEMORY(error) : SAEP_OK;
}

static saep_status shrink(struct pruning pruning, saep_model **smaller, json_t **report,
                          saep_error *error) {
    struct budget budget = {pruning.model, (size_t)option_number(pruning.options, "max-bytes"),
                            SAEP_OK};
    if (budget.bytes) {
        TRY(check_budget(&budget, error));
        pruning.constraint = (struct constraint){within_bytes, &budget};
    }
    struct ensemble kept;
    struct model *subset = NULL;
    saep_status status = pruning_run(&pruning, &kept, report, error);
    if (budget.status != SAEP_OK)
        status = FAIL_MEMORY(error);
    if (status == SAEP_OK)
        status = model_subset(pruning.model, kept.ids, kept.weights, kept.size, &subset, error);
    ensemble_free(&kept);
    if (status == SAEP_OK)
        status = add_bytes(*report, "before", pruning.model, error);
    if (status == SAEP_OK)
        status = add_bytes(*report, "after", subset, error);
    if (status == SAEP_OK)
        return model_handle_create(subset, smaller, error);
    model_free(subset);
    return status;
}

/* The option "test", whose labels, if they come apart, are in "test-labels". */
static saep_status read_test(const saep_model *model, const saep_options *options, struct run *run,
                             saep_data **data, struct sample *sample, saep_error *error) {
    const char *path = saep_options_get(options, "test");
    if (!path)
        return SAEP_OK;
    saep_options *own;
    TRY(saep_data_open(path, data, error));
    TRY(options_copy(options, &own, error));
    saep_status status =
        saep_options_set(own, "labels", saep_options_get(options, "test-labels"), error);
    if (status == SAEP_OK)
        status = sample_read(model, *data, own, run, sample, error);
    saep_options_free(own);
    return status;
}

saep_status saep_model_prune(const saep_model *model, const saep_data *data,
                             const saep_options *options, saep_model **smaller, char **json,
                             saep_error *error) {
    if (!model || !data || !smaller)
        return FAIL(error, SAEP_BAD_USAGE,
                    "pruning needs a model, data and a place for the result");
    *smaller = NULL;
    struct run *run;
    TRY(options_start_run(options, NULL, &run, error));
    struct sample selection = {0}, test = {0};
    saep_data *test_data = NULL;
    json_t *report = NULL;
    saep_status status = sample_read(model, data, options, run, &selection, error);
    if (status == SAEP_OK)
        status = read_test(model, options, run, &test_data, &test, error);
    if (status == SAEP_OK)
        status = shrink((struct pruning){options, run, evidence_of(&selection, model->model),
                                         evidence_of(&test, model->model), SCORES_LOGITS,
                                         &model->model->schema, .model = model->model},
                        smaller, &report, error);
    if (status == SAEP_OK && json)
        status = answer_json(json_incref(report), json, error);
    if (status != SAEP_OK) {
        saep_model_free(*smaller);
        *smaller = NULL;
    }
    json_decref(report);
    sample_free(&selection);
    sample_free(&test);
    saep_data_free(test_data);
    run_end(run);
    return status;
}
