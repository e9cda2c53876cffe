/* Several targets in one table. A row needs only one of them. */
#ifndef SAEP_DATA_TABLE_SEVERAL_H
#define SAEP_DATA_TABLE_SEVERAL_H

#include "data/table/role_columns.h"

/* As target_encode, for a schema that has its `targets`. */
saep_status several_encode(const struct role_columns *named, const struct schema *schema,
                           enum purpose purpose, struct run *run, struct dataset *dataset,
                           struct selection *rows, saep_error *error);

/* Fills the schema's `parts` from the training rows' answers. */
saep_status several_measure(struct schema *schema, const struct dataset *dataset,
                            saep_error *error);

#endif
