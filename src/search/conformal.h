/* Fitting a target's ranges to its held-out residuals. */
#ifndef SAEP_SEARCH_CONFORMAL_H
#define SAEP_SEARCH_CONFORMAL_H

#include "model/ranges.h"

struct residual {
    float prediction, miss; /* the answer less the prediction */
    const float *positions; /* of its row; NULL for a picture */
};

/* How much the spread may depend on. */
enum range_detail { RANGE_PLAIN, RANGE_BY_PREDICTION, RANGE_BY_FEATURES };

/* Rows that depend on each other should be neighbours. */
saep_status conformal_fit(const struct features *features, const struct residual *residuals,
                          size_t count, enum range_detail detail, struct range_model *range,
                          saep_error *error);

#endif
