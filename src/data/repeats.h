/* Rows that are copies of one another. Across two folds, one would give the other's answer away. */
#ifndef SAEP_DATA_REPEATS_H
#define SAEP_DATA_REPEATS_H

#include "data/splits.h"

/* `*groups` is the data set's groups with the copies among `rows` merged, for the caller to free;
 * or NULL if there are no copies. */
saep_status repeats_group(const struct schema *schema, const struct dataset *dataset,
                          struct rows rows, uint32_t **groups, saep_error *error);

#endif
