/* The targets of --task anomaly. Labels are optional: they keep known anomalies out of training,
 * and let a model be evaluated. A row without one is normal. */
#ifndef SAEP_DATA_TABLE_NORMAL_H
#define SAEP_DATA_TABLE_NORMAL_H

#include "base/run.h"
#include "data/dataset.h"
#include "data/table/profile.h"
#include "data/table/roles.h"

/* As target_infer and target_encode. */
saep_status normal_infer(const struct column *column, struct selection rows,
                         const struct roles *roles, struct run *run, struct schema *schema,
                         saep_error *error);
saep_status normal_encode(const struct column *column, const struct schema *schema,
                          const struct roles *roles, enum purpose purpose, struct run *run,
                          struct dataset *dataset, struct selection *rows, saep_error *error);

#endif
