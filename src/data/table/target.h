/* From a column of labels or values to a task, its classes and its targets. Tables and pictures
 * share this: fill a `struct column` (as_text) with column_add_text or column_add_number. */
#ifndef SAEP_DATA_TABLE_TARGET_H
#define SAEP_DATA_TABLE_TARGET_H

#include "base/run.h"
#include "data/dataset.h"
#include "data/table/integers.h"

/* Sets the schema's task, and its classes or its conversion, from those rows of the column and from
 * the roles, and says what it chose. A `categorical` column is never taken for regression unasked.
 */
saep_status target_infer(const struct column *column, struct selection rows, enum integers integers,
                         const struct roles *roles, struct run *run, struct schema *schema,
                         saep_error *error);

/* Sets the data set's rows and targets, says which of `rows` were left out, and narrows `rows` to
 * those that remain. The data set owns their list. Not FOR_PREDICTION. */
saep_status target_encode(const struct column *column, const struct schema *schema,
                          const struct roles *roles, enum purpose purpose, struct run *run,
                          struct dataset *dataset, struct selection *rows, saep_error *error);

/* The same, where rows without a target are no surprise: it only counts them. */
saep_status target_encode_some(const struct column *column, const struct schema *schema,
                               const struct roles *roles, enum purpose purpose, struct run *run,
                               struct dataset *dataset, struct selection *rows, size_t *missing,
                               saep_error *error);

void target_say_unlabelled(struct run *run, size_t rows); /* silent for 0 */

#endif
