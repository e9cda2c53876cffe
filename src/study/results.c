#include "study/results.h"

#include "base/memory.h"

const struct quantity_kind *quantity_kind(enum quantity quantity) {
    static const struct quantity_kind kinds[QUANTITY_COUNT] = {
        {"accuracy", "r2", "Test accuracy (%)", 100, 2, false, true},
        {"size", "size", "Size (members)", 1, 1, true, false},
        {"seconds", "seconds", "Time (s)", 1, 2, false, false},
        {"disagreement", "disagreement", "Disagreement (%)", 100, 2, false, true},
        {"bytes", "bytes", "Model file (kB)", 1.0 / 1024, 1, true, false},
        {"parameters", "parameters", "Parameters", 1, 0, true, false},
        {"log_loss", "rmse", "Loss", 1, 4, false, false},
    };
    return &kinds[quantity];
}

saep_status results_allocate(struct results *results, int planned_count, saep_error *error) {
    const size_t count = (size_t)planned_count * (size_t)results->methods.count;
    const size_t folds = (size_t)results->folds;
    results->data = NEW(struct data_summary, (size_t)planned_count);
    results->trials = NEW(struct trial, count);
    if (!results->data || !results->trials)
        return FAIL_MEMORY(error);
    results->planned_count = planned_count;
    for (size_t i = 0; i < count; i++) {
        struct trial *trial = &results->trials[i];
        trial->values[0] = NEW(double, (folds * QUANTITY_COUNT));
        trial->kept = NEW(struct kept_member *, folds);
        if (!trial->values[0] || !trial->kept)
            return FAIL_MEMORY(error);
        for (size_t quantity = 1; quantity < QUANTITY_COUNT; quantity++)
            trial->values[quantity] = trial->values[0] + quantity * folds;
    }
    return SAEP_OK;
}

void results_free(struct results *results) {
    for (int data = 0; data < results->planned_count; data++) {
        for (int method = 0; method < results->methods.count; method++) {
            struct trial *trial = results_trial(results, data, method);
            for (int fold = 0; trial->kept && fold < results->folds; fold++)
                free(trial->kept[fold]);
            free(trial->kept);
            free(trial->values[0]);
        }
        free(results->data[data].name);
        free(results->data[data].test_folds);
    }
    free(results->trials);
    free(results->data);
    free(results->methods.items);
    option_list_free(&results->options);
    *results = (struct results){0};
}

struct moments results_shown(const struct results *results, int data, int method,
                             enum quantity quantity) {
    const struct moments moments =
        moments_of(results_trial(results, data, method)->values[quantity], results->folds);
    const double scale = quantity_kind(quantity)->scale;
    return (struct moments){moments.mean * scale, moments.deviation * scale};
}
