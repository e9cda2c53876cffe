/* A schema's targets, whether it has one or several. */
#ifndef SAEP_MODEL_TARGETS_H
#define SAEP_MODEL_TARGETS_H

#include "data/schema.h"

static inline int target_count(const struct schema *schema) {
    return MAX(1, schema->target_count);
}

static inline const struct schema *target_schema(const struct schema *schema, int target) {
    return schema->target_count ? &schema->targets[target] : schema;
}

static inline size_t target_first_output(const struct schema *schema, int target) {
    return (size_t)parts_outputs(schema->parts, target);
}

/* A detector's score is no target. */
static inline int number_target_count(const struct schema *schema) {
    int count = 0;
    for (int i = 0; i < target_count(schema); i++)
        count += !target_schema(schema, i)->class_count && schema->task != TASK_ANOMALY;
    return count;
}

#endif
