#include "run/delivery.h"

#include "base/memory.h"

saep_status deliver(struct delivery *delivery, saep_batch batch, float *outputs,
                    const float *thresholds, saep_error *error) {
    const struct schema *schema = delivery->schema;
    const size_t targets = (size_t)target_count(schema);
    const double origin = schema->conversion.origin;
    OWNED double *values = origin != 0 ? NEW(double, batch.rows) : NULL;
    OWNED int32_t *choices = NEW(int32_t, (batch.rows * targets));
    if (!choices || (!values && origin != 0))
        return FAIL_MEMORY(error);
    const float *own = outputs;
    for (size_t i = 0; i < batch.rows * targets; i++) {
        const struct schema *target = target_schema(schema, (int)(i % targets));
        struct decision_rule rule = delivery->rule;
        rule.threshold = thresholds ? thresholds[i / targets] : rule.threshold;
        choices[i] =
            target->class_count && !isnan(*own) ? rule_choose(rule, own, target->class_count) : -1;
        choices[i] = target->task == TASK_ANOMALY && !isnan(*own) ? *own > 0 : choices[i];
        own += schema_outputs(target);
    }
    for (size_t row = 0; values && row < batch.rows; row++)
        outputs[row] = (float)(values[row] = outputs[row] + origin);
    batch.first_row = delivery->rows;
    batch.outputs = outputs;
    batch.values = values;
    batch.choices = choices;
    delivery->rows += batch.rows;
    return delivery->receiver(&batch, delivery->user) ? FAIL(error, SAEP_CANCELLED, "cancelled")
                                                      : SAEP_OK;
}
