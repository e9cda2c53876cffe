/* Joins a table of labels to picture files by a column of their names. */
#ifndef SAEP_IO_IMAGES_LABELS_H
#define SAEP_IO_IMAGES_LABELS_H

#include "io/load.h"

/* Gives labels to `raw`, and to `test`, which may be NULL or absent, and is freed if that leaves it
 * without any. `table` may still have its header as a row. Without a column that names the
 * pictures, `*joined` is false and nothing changes. */
saep_status picture_labels_join(const struct table *table, const char *target, struct run *run,
                                struct raw *raw, struct raw *test, bool *joined, saep_error *error);

#endif
