/* A --labels file: one label per row or picture, in any table format or IDX. */
#ifndef SAEP_IO_LABELS_H
#define SAEP_IO_LABELS_H

#include "io/load.h"
#include "io/tables/join.h"

/* Reads the settings' labels and gives them to `raw`, and to the pictures that they name in `test`,
 * which may be NULL. Messages name the file. */
saep_status labels_attach(const struct read_settings *settings, struct run *run, struct raw *raw,
                          struct raw *test, saep_error *error);

/* Whether the column only numbers or names the rows. */
bool column_is_index(const struct table *table, const struct column *column);

/* The table's only column that is no index, no key of `join` and not `other`; or NULL. */
const struct column *labels_only_column(const struct table *table, const struct join *join,
                                        const struct column *other);

/* The name or number of the column that has each row's 1. Free it after a failure too. */
saep_status labels_from_one_hot(const struct table *table, struct column *labels,
                                saep_error *error);

/* The labels that came with pictures, as a column; free it after a failure too. */
saep_status labels_of_pictures(const struct pictures *pictures, struct column *column,
                               saep_error *error);

#endif
