#include "study/results.h"

#include "base/memory.h"
#include "task/task.h"

const struct quantity_kind *quantity_kind(enum quantity quantity) {
    static const struct quantity_kind kinds[QUANTITY_COUNT] = {
        {"accuracy", "Test accuracy (%)", 100, 2, false, true},
        {"size", "Size (members)", 1, 1, true, false},
        {"seconds", "Time (s)", 1, 2, false, false},
        {"disagreement", "Disagreement (%)", 100, 2, false, true},
        {"bytes", "Model file (kB)", 1.0 / 1024, 1, true, false},
        {"parameters", "Parameters", 1, 0, true, false},
        {"log_loss", "Loss", 1, 4, false, false},
    };
    return &kinds[quantity];
}

enum metric score_metric(enum task task) {
    return task_most_classes(task) ? METRIC_ACCURACY : METRIC_R2;
}

const char *quantity_key(enum quantity quantity, enum task task) {
    if (quantity == QUANTITY_LOSS)
        return metric_name(task_type(task)->loss_metric);
    return quantity == QUANTITY_ACCURACY ? metric_name(score_metric(task))
                                         : quantity_kind(quantity)->key;
}

saep_status results_allocate(struct results *results, const struct study_sets *sets,
                             saep_error *error) {
    const size_t count = (size_t)sets->count * (size_t)results->methods.count;
    const size_t folds = (size_t)results->folds;
    results->data = sets->items;
    results->trials = NEW(struct trial, count);
    if (!results->trials)
        return FAIL_MEMORY(error);
    results->planned_count = sets->count;
    for (size_t i = 0; i < count; i++) {
        struct trial *trial = &results->trials[i];
        trial->values[0] = NEW(double, (folds * QUANTITY_COUNT));
        trial->kept = NEW(struct kept_members, folds);
        if (!trial->values[0] || !trial->kept)
            return FAIL_MEMORY(error);
        for (size_t quantity = 1; quantity < QUANTITY_COUNT; quantity++)
            trial->values[quantity] = trial->values[0] + quantity * folds;
    }
    return SAEP_OK;
}

void results_free(struct results *results) {
    for (size_t i = 0; i < (size_t)results->planned_count * (size_t)results->methods.count; i++) {
        struct trial *trial = &results->trials[i];
        for (int fold = 0; trial->kept && fold < results->folds; fold++)
            free(trial->kept[fold].rounds);
        free(trial->kept);
        free(trial->values[0]);
    }
    free(results->trials);
    free(results->methods.items);
}

struct moments results_shown(const struct results *results, int data, int method,
                             enum quantity quantity) {
    const struct moments moments =
        moments_of(results_trial(results, data, method)->values[quantity], results->folds);
    const double scale = quantity_kind(quantity)->scale;
    return (struct moments){moments.mean * scale, moments.deviation * scale};
}
