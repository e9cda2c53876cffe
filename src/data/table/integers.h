/* Telling codes from amounts among whole numbers. */
#ifndef SAEP_DATA_TABLE_INTEGERS_H
#define SAEP_DATA_TABLE_INTEGERS_H

#include "data/table/survey.h"
#include "data/targets.h"

/* Whether an input holds codes. `targets` is optional, with a row for each of `rows`; only what it
 * shows far beyond chance counts, so that the choice cannot flatter a held-out figure. */
saep_status integers_are_codes(const struct table *table, const struct column *column,
                               struct selection rows, const struct survey *survey,
                               const struct targets *targets, bool *codes, saep_error *error);

enum integers { INTEGERS_UNKNOWN, INTEGERS_AMOUNTS, INTEGERS_CODES };

/* What a target holds, by its name, its histogram, and the columns for which `inputs` is true. */
saep_status integers_of_target(const struct table *table, const bool *inputs,
                               const struct column *target, struct selection rows,
                               enum integers *integers, saep_error *error);

#endif
