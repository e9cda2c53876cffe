/* Joins a table of labels to files by a column of their names. */
#ifndef SAEP_IO_FILE_NAMES_H
#define SAEP_IO_FILE_NAMES_H

#include "io/load.h"
#include "io/tables/join.h"

/* The join's second table is the labels', and may still have its header as a row. If a column names
 * the files, sets `excluded` to the labels unless `target` has, and `rows` for the files of `raw`
 * and then for those of `test`, which may be NULL or absent. Free the rows after a failure too. */
saep_status join_file_names(struct join *join, const char *target, const struct raw *raw,
                            const struct raw *test, struct run *run, saep_error *error);

#endif
