/* A table's features for a detector of anomalies. Their slots' values are distances from the usual,
 * in deviations, and go on far beyond the training rows. */
#ifndef SAEP_DATA_FEATURES_DEVIATIONS_H
#define SAEP_DATA_FEATURES_DEVIATIONS_H

#include "data/features/encoding.h"

/* Sets the encoding's features and slot_values from these rows. */
saep_status deviations_fit(const struct encoding_source *source, struct rows rows,
                           struct encoding *encoding, saep_error *error);

#endif
