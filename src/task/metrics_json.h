/* Metrics as the interface's METRICS object, for reports and for a model's history. */
#ifndef SAEP_TASK_METRICS_JSON_H
#define SAEP_TASK_METRICS_JSON_H

#include "base/json_numbers.h"
#include "task/metrics.h"

json_t *metrics_to_json(const struct metrics *metrics); /* NULL if memory runs out */

/* Fills zeroed metrics from any JSON, leaving out what has the wrong shape. False if memory runs
 * out. */
bool metrics_from_json(const json_t *object, struct metrics *metrics);

#endif
