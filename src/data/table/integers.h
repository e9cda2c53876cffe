/* Telling codes from amounts among whole numbers. */
#ifndef SAEP_DATA_TABLE_INTEGERS_H
#define SAEP_DATA_TABLE_INTEGERS_H

#include "data/table/profile.h"
#include "data/targets.h"

/* The target on a sample of the rows, as standardised features[count][rows]. */
struct target_sample {
    size_t rows, count;
    double *features;
};

/* `targets` is optional, with a row for each of `rows`. Free `features` afterwards. */
saep_status target_sample_create(const struct table *table, struct selection rows,
                                 const struct targets *targets, struct target_sample *sample,
                                 saep_error *error);

/* Whether an input holds codes. Only what the target shows far beyond chance counts, so that the
 * choice cannot flatter a held-out figure. */
saep_status integers_are_codes(const struct column *column, struct selection rows,
                               const struct profile *profile, const struct target_sample *target,
                               bool *codes, saep_error *error);

enum integers { INTEGERS_UNKNOWN, INTEGERS_AMOUNTS, INTEGERS_CODES };

/* What a target holds, by its name, its histogram, and the columns for which `inputs` is true. */
saep_status integers_of_target(const struct table *table, const bool *inputs,
                               const struct column *target, struct selection rows,
                               enum integers *integers, saep_error *error);

#endif
