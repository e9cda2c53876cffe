/* Which columns of a table are its labels. */
#ifndef SAEP_IO_TABLES_LABEL_COLUMNS_H
#define SAEP_IO_TABLES_LABEL_COLUMNS_H

#include "io/tables/join.h"

/* Whether the column only numbers or names the rows. */
bool column_is_index(const struct table *table, const struct column *column);

/* The table's only column that is no index, no key of `join` and not `other`; or NULL. */
const struct column *labels_only_column(const struct table *table, const struct join *join,
                                        const struct column *other);

/* The name or number of the column that has each row's 1. Free it after a failure too. */
saep_status labels_from_one_hot(const struct table *table, struct column *labels,
                                saep_error *error);

#endif
