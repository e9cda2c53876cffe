/* Choosing the columns, knots and levels that are worth their bytes. */
#ifndef SAEP_DATA_FEATURES_SUBSET_H
#define SAEP_DATA_FEATURES_SUBSET_H

#include "data/features/features.h"

/* How much of some model's output each part of its features explains, in any one unit. */
struct importance {
    const struct schema *schema;
    const struct features *features;
    /* Per slot of each feature in turn. A level gains by having a slot of its own, and an inner
     * knot by bending the line between the knots that gain more. The first knot has that line's
     * gain. */
    float *gains;
    int kept; /* the first features, which stay whatever they gain */
};

struct subset_prices {
    int embedding; /* the most values in a slot */
    int readers;   /* the weights that read each of those values */
    double weight_bytes;
};

/* What a feature takes of a file, whichever of its slots stay. */
double feature_fixed_bytes(const struct importance *importance, const struct feature *feature);

/* What a subset takes of a model's file, and the part that is names, knots and tables. */
struct subset_size {
    double bytes, own_bytes;
    bool whole; /* nothing of use was left out */
};

/* Of the best subset within `bytes`. It has at least one feature, in the least form that says
 * anything. */
struct subset_size subset_measure(const struct importance *importance, struct subset_prices prices,
                                  double bytes);

/* The same subset. Free both after a failure too. */
saep_status subset_create(const struct importance *importance, struct subset_prices prices,
                          double bytes, struct schema *schema, struct features *features,
                          saep_error *error);

#endif
