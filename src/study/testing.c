/* Testing the models that a fold's searches ended with. */
#include "base/memory.h"
#include "data/sample.h"
#include "predict/predictor.h"
#include "study/fold.h"
#include "task/task.h"

#include <math.h>

struct testing {
    const struct fold *fold;
    struct dataset rows;
};

size_t fold_test_rows(const struct fold *fold) {
    size_t models = 0;
    for (int i = 0; i < fold->arm_count; i++)
        models += fold->arms[i].tested_as == i;
    return fold_is_over(fold) ? models * fold_set(fold)->splits[fold->index].held.count : 0;
}

static saep_status test_arm(struct arm *arm, struct run *run, const void *context) {
    const struct testing *testing = context;
    if (arm != &testing->fold->arms[arm->tested_as])
        return SAEP_OK;
    const struct targets *targets = &testing->rows.targets;
    float *predictions = NEW_FLOATS(targets->rows * (size_t)targets_outputs(targets));
    struct predictor *predictor = NULL;
    saep_error *error = &arm->error;
    saep_status status =
        predictions ? predictor_create(arm->model, &predictor, error) : FAIL_MEMORY(error);
    if (status == SAEP_OK)
        status = predictor_dataset(predictor, run, &testing->rows, predictions, error);
    if (status == SAEP_OK)
        status = metrics_measure(targets, predictions, false, &arm->metrics, error);
    predictor_free(predictor);
    free(predictions);
    return status;
}

static saep_status record_arm(const struct fold *fold, int method, saep_error *error) {
    const struct arm *arm = &fold->arms[method];
    const struct model *model = arm->model;
    struct trial *trial = results_trial(fold->results, fold->data, method);
    struct kept_members *kept = &trial->kept[fold->index];
    if (!(kept->rounds = NEW(int, 2 * (size_t)model->member_count)))
        return FAIL_MEMORY(error);
    kept->depths = kept->rounds + model->member_count;
    for (; kept->count < model->member_count; kept->count++) {
        kept->rounds[kept->count] = model->members[kept->count].round;
        kept->depths[kept->count] = model->members[kept->count].depth;
    }
    size_t bytes = 0;
    TRY(model_file_bytes(model, &bytes, error));
    const double *metrics = fold->arms[arm->tested_as].metrics.values;
    const double score = metrics[score_metric(model->schema.task)];
    const double values[QUANTITY_COUNT] = {
        [QUANTITY_ACCURACY] = isnan(score) ? 0 : score, /* R2, where all targets are equal */
        [QUANTITY_SIZE] = model->member_count,
        [QUANTITY_SECONDS] = arm->seconds,
        [QUANTITY_DISAGREEMENT] = model->disagreement,
        [QUANTITY_BYTES] = (double)bytes,
        [QUANTITY_PARAMETERS] = (double)network_parameters(&model->network),
        [QUANTITY_LOSS] = metrics[task_type(model->schema.task)->loss_metric],
    };
    for (int quantity = 0; quantity < QUANTITY_COUNT; quantity++)
        trial->values[quantity][fold->index] = values[quantity];
    return SAEP_OK;
}

saep_status fold_test(struct fold *fold, struct run *run, saep_error *error) {
    if (!fold_is_over(fold))
        return SAEP_OK;
    const struct study_set *set = fold_set(fold);
    struct testing testing = {.fold = fold};
    saep_status status = dataset_sample(set->dataset, &set->schema, set->splits[fold->index].held,
                                        &testing.rows, error);
    if (status == SAEP_OK)
        status = fold_each_arm(fold, run, test_arm, &testing, error);
    for (int i = 0; status == SAEP_OK && i < fold->arm_count; i++)
        status = record_arm(fold, i, error);
    dataset_free(&testing.rows);
    return status;
}
