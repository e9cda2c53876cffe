/* A --labels file: one label per row or picture, in any table format or IDX. */
#ifndef SAEP_IO_LABELS_H
#define SAEP_IO_LABELS_H

#include "io/load.h"
#include "io/tables/label_columns.h"

/* Reads the settings' labels and gives them to `raw`, and to the files that they name in `test`,
 * which may be NULL. Messages name the file. */
saep_status labels_attach(const struct read_settings *settings, struct run *run, struct raw *raw,
                          struct raw *test, saep_error *error);

#endif
