/* A hash that tells data sets apart. It reads only a few of the given rows, and not their places,
 * so a fold has the same one whether or not the other folds' rows lie between its own. */
#ifndef SAEP_DATA_FINGERPRINT_H
#define SAEP_DATA_FINGERPRINT_H

#include "data/splits.h"

uint64_t rows_fingerprint(const struct schema *schema, const struct dataset *dataset,
                          struct rows rows);

#endif
