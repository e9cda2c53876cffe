#include "task/task.h"

#include "base/memory.h"

#include <math.h>

#define DECLARE_TASK(id, name, most) extern const struct task_type id##_TASK;
TASKS(DECLARE_TASK)

const struct task_type *task_type(enum task task) {
#define TASK_ADDRESS(id, name, most) &id##_TASK,
    static const struct task_type *const TYPES[] = {TASKS(TASK_ADDRESS)};
    return TYPES[task];
}

struct calibration calibration_fit(const struct targets *targets, const float *outputs) {
    const struct task_type *type = task_type(targets->task);
    return type->calibrate ? type->calibrate(targets, outputs) : (struct calibration){1, 0};
}

static saep_status measure(struct predictions predictions, bool whole, struct metrics *metrics,
                           saep_error *error) {
    *metrics = (struct metrics){.rows = predictions.targets->rows};
    for (int i = 0; i < METRIC_COUNT; i++)
        metrics->values[i] = metrics->lows[i] = metrics->highs[i] = NAN;
    return task_type(predictions.targets->task)->measure(&predictions, whole, metrics, error);
}

saep_status metrics_measure(const struct targets *targets, const float *predictions, bool whole,
                            struct metrics *metrics, saep_error *error) {
    return measure((struct predictions){targets, predictions, (size_t)targets_outputs(targets)},
                   whole, metrics, error);
}

saep_status metrics_baseline(const struct targets *targets, struct metrics *metrics,
                             saep_error *error) {
    const size_t outputs = (size_t)targets_outputs(targets);
    double *sums = NEW(double, outputs), total = 0;
    float *constant = NEW(float, outputs);
    *metrics = (struct metrics){0};
    for (size_t row = 0; sums && row < targets->rows; row++) {
        const double weight = weight_of_row(targets, row);
        if (targets->values)
            sums[0] += weight * targets->values[row];
        else if (targets->labels[row] >= 0)
            sums[targets->labels[row]] += weight;
        else
            continue;
        total += weight;
    }
    for (size_t i = 0; constant && total > 0 && i < outputs; i++)
        constant[i] = (float)(sums[i] / total);
    const saep_status status =
        sums && constant ? measure((struct predictions){targets, constant, 0}, true, metrics, error)
                         : FAIL_MEMORY(error);
    free(sums);
    free(constant);
    return status;
}
