/* Made-up anomalies. A detector is judged by how well it tells held-out rows from spoiled twins of
 * them, which needs no true anomaly. */
#ifndef SAEP_DATA_TWINS_H
#define SAEP_DATA_TWINS_H

#include "data/dataset.h"

/* The rows, and then each one's twin, whose target is 1. It borrows the texts. Call dataset_free
 * after a failure too. */
saep_status twins_append(const struct dataset *dataset, const struct schema *schema, uint64_t key,
                         struct dataset *both, saep_error *error);

#endif
