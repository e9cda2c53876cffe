/* Choosing a feature's knots, and what each slot stands for. */
#ifndef SAEP_DATA_FEATURES_KNOTS_H
#define SAEP_DATA_FEATURES_KNOTS_H

#include "data/features/features.h"

/* `values` is a sample without missing ones, and is sorted in place. Sets slots and knots: about
 * `wanted`, and up to four times as many where single values are common. With no value at all the
 * feature gets one knot. */
saep_status knots_choose(float *values, size_t count, int wanted, struct feature *feature,
                         saep_error *error);

/* Each slot's value on a standard scale, given its share of the rows. NaN for a category. */
void knots_standardise(const struct feature *feature, const float *shares, float *values);

#endif
