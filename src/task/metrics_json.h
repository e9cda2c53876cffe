/* Metrics as the interface's METRICS object, for reports and for a model's history. */
#ifndef SAEP_TASK_METRICS_JSON_H
#define SAEP_TASK_METRICS_JSON_H

#include "base/json.h"
#include "task/task.h"

json_t *metrics_to_json(const struct metrics *metrics); /* NULL if memory runs out */

/* Measures and prints in one call. */
saep_status metrics_report(const struct targets *targets, const float *predictions,
                           json_t **metrics, saep_error *error);

#endif
