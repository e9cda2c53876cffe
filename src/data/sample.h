/* Some rows of a data set, copied into one of their own. It borrows the texts. */
#ifndef SAEP_DATA_SAMPLE_H
#define SAEP_DATA_SAMPLE_H

#include "data/splits.h"

/* Call dataset_free after a failure too. */
saep_status dataset_sample(const struct dataset *dataset, const struct schema *schema,
                           struct rows rows, struct dataset *sample, saep_error *error);

#endif
