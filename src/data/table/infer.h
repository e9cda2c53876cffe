/* Choosing a table's schema, and saying what was chosen. */
#ifndef SAEP_DATA_TABLE_INFER_H
#define SAEP_DATA_TABLE_INFER_H

#include "data/table/role_columns.h"

/* Gives the labelled rows too. The outputs start zeroed; on failure the caller frees them. */
saep_status table_infer(const struct table *table, const struct roles *roles, struct run *run,
                        struct schema *schema, struct dataset *dataset, saep_error *error);

#endif
