/* From a table's values to the positions that an embedding layer looks up. */
#ifndef SAEP_DATA_FEATURES_FEATURES_H
#define SAEP_DATA_FEATURES_FEATURES_H

#include "data/schema.h"

/* What a feature takes from its input. The calendar parts apply to dates (proleptic Gregorian). */
enum feature_part {
    PART_VALUE,
    PART_MONTH,   /* 1 to 12 */
    PART_DAY,     /* of the month, from 1 */
    PART_WEEKDAY, /* Monday is 0 */
    PART_HOUR,    /* 24 * (days - floor(days)) */
    PART_COUNT
};

/* A feature has `slots` places in an embedding table; the last is for a missing value.
 * - A category has level_count + 1 slots, and its position is the level's index.
 * - Anything else has slots - 1 >= 1 strictly ascending knots. A value between knots i and i + 1
 *   has position i + (value - knots[i]) / (knots[i + 1] - knots[i]); one outside them, infinities
 *   included, is clamped to the first or last. */
struct feature {
    int input; /* its index in the schema */
    enum feature_part part;
    int slots;
    float *knots; /* NULL for a category */
};

/* Several features may read one input, and an input may have none. */
struct features {
    struct feature *items;
    int count;
};

/* `value` is as in struct dataset's columns. */
float feature_value(enum feature_part part, float value);
float feature_position(const struct feature *feature, float value);

saep_status features_copy(const struct features *features, struct features *copy,
                          saep_error *error);
void features_free(struct features *features);

#endif
