/* A pruning as the JSON of `saep prune`. */
#ifndef SAEP_REPORT_PRUNE_JSON_H
#define SAEP_REPORT_PRUNE_JSON_H

#include "base/json.h"
#include "prune/finished.h"

json_t *pruning_json(const struct pruning *pruning,
                     const struct schema *schema); /* NULL: no memory */

#endif
