/* Testing the models that a fold's searches ended with. */
#include "base/machine.h"
#include "base/memory.h"
#include "data/sample.h"
#include "predict/predictor.h"
#include "study/fold.h"
#include "task/metrics_json.h"

#include <string.h>

struct testing {
    struct fold *fold;
    struct run *run;
    struct dataset test;
};

static void finish_arm(void *context, size_t index) {
    const struct testing *scoring = context;
    struct arm *arm = &scoring->fold->arms[index];
    if (run_check(scoring->run, &arm->error) != SAEP_OK)
        return;
    const double start = machine_seconds();
    arm->error.status = search_model(arm->search, &arm->model, &arm->error);
    arm->seconds += machine_seconds() - start;
}

static bool same_items(const void *a, const void *b, size_t count, size_t size) {
    return count == 0 || memcmp(a, b, count * size) == 0;
}

static bool same_layer(const struct layer *a, const struct layer *b) {
    return a->kind == b->kind && a->activation == b->activation && a->units == b->units &&
           a->source_count == b->source_count && a->weight_count == b->weight_count &&
           a->bias_count == b->bias_count &&
           same_items(a->sources, b->sources, (size_t)a->source_count, sizeof(int)) &&
           same_items(a->biases, b->biases, a->bias_count, sizeof(float)) &&
           same_items(a->weights, b->weights, a->weight_count, sizeof(float));
}

/* For models of one problem, which share their schema. */
static bool predict_alike(const struct model *a, const struct model *b) {
    bool same = a->member_count == b->member_count && a->precision == b->precision &&
                a->network.layer_count == b->network.layer_count && a->scale == b->scale &&
                a->shift == b->shift;
    for (int i = 0; same && i < a->member_count; i++) {
        const struct member *left = &a->members[i], *right = &b->members[i];
        same = left->weight == right->weight && left->head_count == right->head_count &&
               same_items(left->heads, right->heads, (size_t)left->head_count, sizeof(int));
    }
    for (int i = 0; same && i < a->network.layer_count; i++)
        same = same_layer(&a->network.layers[i], &b->network.layers[i]);
    return same;
}

static saep_status test_model(const struct testing *scoring, struct arm *arm, saep_error *error) {
    const struct targets *targets = &scoring->test.targets;
    float *predictions = NEW_FLOATS(targets->rows * (size_t)targets_outputs(targets));
    struct predictor *predictor = NULL;
    json_t *metrics = NULL;
    saep_status status =
        predictions ? predictor_create(arm->model, &predictor, error) : FAIL_MEMORY(error);
    if (status == SAEP_OK)
        status = predictor_dataset(predictor, scoring->run, &scoring->test, predictions, error);
    if (status == SAEP_OK)
        status = metrics_report(targets, predictions, &metrics, error);
    arm->accuracy =
        json_number_value(json_object_get(metrics, targets->classes ? "accuracy" : "r2"));
    arm->loss = json_number_value(json_object_get(metrics, targets->classes ? "log_loss" : "rmse"));
    json_decref(metrics);
    predictor_free(predictor);
    free(predictions);
    return status;
}

static void test_arm(void *context, size_t index) {
    const struct testing *scoring = context;
    struct arm *arm = &scoring->fold->arms[index];
    if ((size_t)arm->twin == index)
        arm->error.status = test_model(scoring, arm, &arm->error);
}

static saep_status record_arm(const struct fold *fold, int method, const struct results *results,
                              saep_error *error) {
    const struct arm *arm = &fold->arms[method];
    const struct model *model = arm->model;
    size_t bytes = 0;
    TRY(model_file_bytes(model, &bytes, error));
    struct kept_member *kept = NEW(struct kept_member, (size_t)model->member_count);
    if (!kept)
        return FAIL_MEMORY(error);
    for (int i = 0; i < model->member_count; i++)
        kept[i] = (struct kept_member){model->members[i].round, model->members[i].depth};

    const double values[QUANTITY_COUNT] = {
        [QUANTITY_ACCURACY] = fold->arms[arm->twin].accuracy,
        [QUANTITY_SIZE] = model->member_count,
        [QUANTITY_SECONDS] = arm->seconds,
        [QUANTITY_DISAGREEMENT] = model->disagreement,
        [QUANTITY_BYTES] = (double)bytes,
        [QUANTITY_PARAMETERS] = (double)network_parameters(&model->network),
        [QUANTITY_LOSS] = fold->arms[arm->twin].loss,
    };
    struct trial *trial = results_trial(results, fold->data, method);
    trial->kept[fold->index] = kept;
    for (int quantity = 0; quantity < QUANTITY_COUNT; quantity++)
        trial->values[quantity][fold->index] = values[quantity];
    return SAEP_OK;
}

saep_status fold_score(struct fold *fold, struct run *run, const struct results *results,
                       saep_error *error) {
    struct testing scoring = {.fold = fold, .run = run};
    TRY(fold_each_arm(fold, run, finish_arm, &scoring, error));
    for (int i = 0; i < fold->methods->count; i++) {
        struct arm *arm = &fold->arms[i];
        while (arm->twin < i && !predict_alike(fold->arms[arm->twin].model, arm->model))
            arm->twin++;
    }
    const struct subject *subject = fold->subject;
    saep_status status = dataset_sample(subject->dataset, &subject->schema,
                                        subject->splits[fold->index].held, &scoring.test, error);
    if (status == SAEP_OK)
        status = fold_each_arm(fold, run, test_arm, &scoring, error);
    for (int i = 0; status == SAEP_OK && i < fold->methods->count; i++)
        status = record_arm(fold, i, results, error);
    dataset_free(&scoring.test);
    return status;
}
