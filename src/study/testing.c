/* Testing the models that a fold's searches ended with. */
#include "base/memory.h"
#include "data/sample.h"
#include "predict/predictor.h"
#include "study/fold.h"
#include "task/task.h"

#include <math.h>

saep_status fold_sample(struct fold *fold, saep_error *error) {
    for (struct arm *arm = fold->arms; arm < fold->arms + fold->arm_count; arm++)
        while (fold->arms[arm->tested_as].model_key != arm->model_key)
            arm->tested_as++;
    const struct study_set *set = fold->set;
    return dataset_sample(set->dataset, &set->schema, set->splits[fold->index].held,
                          &fold->test_rows, error);
}

saep_status fold_test(struct fold *fold, struct arm *arm, struct run *run, saep_error *error) {
    TRY(model_file_bytes(arm->model, &arm->bytes, error));
    if (arm != &fold->arms[arm->tested_as])
        return SAEP_OK;
    const struct targets *targets = &fold->test_rows.targets;
    float *predictions = NEW_FLOATS(targets->rows * (size_t)targets_outputs(targets));
    struct predictor *predictor = NULL;
    saep_status status =
        predictions ? predictor_create(arm->model, &predictor, error) : FAIL_MEMORY(error);
    if (status == SAEP_OK)
        status = predictor_dataset(predictor, run, &fold->test_rows, predictions, error);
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
    const double *metrics = fold->arms[arm->tested_as].metrics.values;
    const double score = metrics[score_metric(model->schema.task)];
    const double values[QUANTITY_COUNT] = {
        [QUANTITY_ACCURACY] = isnan(score) ? 0 : score, /* R2, where all targets are equal */
        [QUANTITY_SIZE] = model->member_count,
        [QUANTITY_SECONDS] = arm->seconds,
        [QUANTITY_DISAGREEMENT] = model->disagreement,
        [QUANTITY_BYTES] = (double)arm->bytes,
        [QUANTITY_PARAMETERS] = (double)network_parameters(&model->network),
        [QUANTITY_LOSS] = metrics[task_type(model->schema.task)->loss_metric],
    };
    for (int quantity = 0; quantity < QUANTITY_COUNT; quantity++)
        trial->values[quantity][fold->index] = values[quantity];
    return SAEP_OK;
}

saep_status fold_record(const struct fold *fold, saep_error *error) {
    for (int i = 0; i < fold->arm_count; i++)
        TRY(record_arm(fold, i, error));
    return SAEP_OK;
}
