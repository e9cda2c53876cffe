/* Rows that a table could have had, for a model to label. */
#ifndef SAEP_DATA_FEATURES_PERTURB_H
#define SAEP_DATA_FEATURES_PERTURB_H

#include "data/features/encoding.h"

/* The data set's rows, then `count` perturbed copies of the source's rows, which keep their targets
 * and weights. `encoding` is of the same data, and says which rows are near each other. Call
 * dataset_free after a failure too. */
saep_status perturb_rows(const struct encoding_source *source, const struct encoding *encoding,
                         size_t count, uint64_t key, struct dataset *perturbed, saep_error *error);

#endif
