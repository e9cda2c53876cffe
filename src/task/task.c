#include "task/task.h"

#include "base/maths.h"
#include "base/memory.h"
#include "task/several.h"

#include <math.h>

#define DECLARE_TASK(id, ...) extern const struct task_type id##_TASK;
TASKS(DECLARE_TASK)

const struct task_type *task_type(enum task task) {
#define TASK_ADDRESS(id, ...) &id##_TASK,
    static const struct task_type *const TYPES[] = {TASKS(TASK_ADDRESS)};
    return TYPES[task];
}

struct calibration calibration_fit(const struct targets *targets, const float *outputs) {
    const struct task_type *type = task_type(targets->task);
    return type->calibrate ? type->calibrate(targets, outputs) : (struct calibration){1, 0};
}

void outputs_to_predictions(const struct targets *targets, struct calibration calibration,
                            float low, float high, float *outputs, size_t rows) {
    const enum link link = task_type(targets->task)->link;
    if (link == LINK_SOFTMAX)
        logits_to_probabilities(outputs, rows, targets->classes, calibration.scale);
    for (size_t row = 0; link != LINK_SOFTMAX && row < rows; row++) {
        for (const struct target_part *part = targets->parts;
             part < targets->parts + targets->part_count; outputs += part_outputs(part++))
            if (part->classes)
                logits_to_probabilities(outputs, 1, part->classes, 1);
            else
                *outputs = CLAMP(part->centre + part->spread * *outputs, part->low, part->high);
        if (link == LINK_SEVERAL)
            continue;
        const double value = *outputs * calibration.scale + calibration.shift;
        *outputs++ =
            CLAMP((float)(link == LINK_EXP ? maths_exp(CLAMP(value, -MOST_EXPONENT, MOST_EXPONENT))
                                           : value),
                  low, high);
    }
}

saep_status metrics_of(struct predictions predictions, bool whole, struct metrics *metrics,
                       saep_error *error) {
    *metrics = (struct metrics){.rows = predictions.targets->rows};
    for (int i = 0; i < METRIC_COUNT; i++)
        metrics->values[i] = metrics->lows[i] = metrics->highs[i] = NAN;
    return task_type(predictions.targets->task)->measure(&predictions, whole, metrics, error);
}

saep_status metrics_measure(const struct targets *targets, const float *predictions, bool whole,
                            struct metrics *metrics, saep_error *error) {
    return metrics_of(predictions_of(targets, predictions), whole, metrics, error);
}

/* Of one target, into constant[outputs], which is zeroed. */
static bool best_constant(const struct targets *targets, float *constant) {
    if (targets->task == TASK_ABSOLUTE || targets->task == TASK_QUANTILE) {
        *constant = (float)residual_quantile(targets, NULL);
        return true;
    }
    const size_t outputs = (size_t)targets_outputs(targets);
    OWNED double *sums = NEW(double, outputs);
    double total = 0;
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
    for (size_t i = 0; total > 0 && i < outputs; i++)
        constant[i] = (float)(sums[i] / total);
    return sums;
}

saep_status metrics_of_constant(const struct targets *targets, struct decision_rule rule,
                                struct metrics *metrics, saep_error *error) {
    OWNED float *constant = NEW(float, (size_t)targets_outputs(targets));
    *metrics = (struct metrics){0};
    if (targets->task == TASK_ANOMALY) /* no constant detects anything */
        return SAEP_OK;
    bool whole = constant && (targets->part_count || best_constant(targets, constant));
    for (int i = 0; whole && i < targets->part_count; i++) {
        SCOPED(one_target_free) struct one_target one;
        whole = one_target_create(targets, i, NULL, &one) &&
                best_constant(&one.targets, constant + parts_outputs(targets->parts, i));
    }
    return whole ? metrics_of((struct predictions){targets, constant,
                                                   .rule = {.first_positive = rule.first_positive}},
                              true, metrics, error)
                 : FAIL_MEMORY(error);
}

saep_status metrics_baseline(const struct targets *targets, struct metrics *metrics,
                             saep_error *error) {
    return metrics_of_constant(targets, (struct decision_rule){0}, metrics, error);
}
