#include "data/features/features.h"

#include "base/memory.h"

#include <math.h>

/* About 27,000 years either way, which keeps the calendar's integers small. */
static const float FURTHEST_DAY = 1e7F;

/* Counts in years that begin in March, so that a leap day ends its year. */
static float calendar_part(enum feature_part part, float days) {
    enum { ERA = 146097, MARCH_0_TO_1970 = 719468, ERAS_AHEAD = 100 };
    days = CLAMP(days, -FURTHEST_DAY, FURTHEST_DAY);
    const float whole = floorf(days);
    if (part == PART_HOUR)
        return 24 * (days - whole);
    const long day = ((long)whole + MARCH_0_TO_1970 + (long)ERAS_AHEAD * ERA) % ERA;
    if (part == PART_WEEKDAY)
        return (float)((day + 2) % 7);
    const long year = (day - day / 1460 + day / 36524 - day / (ERA - 1)) / 365;
    const long day_of_year = day - (365 * year + year / 4 - year / 100);
    const long month = (5 * day_of_year + 2) / 153;
    const long value =
        part == PART_DAY ? day_of_year - (153 * month + 2) / 5 + 1 : (month + 2) % 12 + 1;
    return (float)value;
}

float feature_value(enum feature_part part, float value) {
    return part == PART_VALUE || isnan(value) ? value : calendar_part(part, value);
}

float feature_position(const struct feature *feature, float value) {
    const int missing = feature->slots - 1;
    if (isnan(value))
        return (float)missing;
    if (!feature->knots)
        return value >= 0 && value < (float)missing ? value : (float)missing;
    value = feature_value(feature->part, value);
    const float *knots = feature->knots;
    if (value <= knots[0])
        return 0;
    if (value >= knots[missing - 1])
        return (float)(missing - 1);
    int low = 0;
    for (int span = missing - 1; span > 1; span -= span / 2)
        low += knots[low + span / 2] <= value ? span / 2 : 0;
    /* In double, since the gap between two floats may exceed the largest float. */
    const double part = ((double)value - knots[low]) / ((double)knots[low + 1] - knots[low]);
    return (float)low + (float)part;
}

saep_status features_copy(const struct features *features, struct features *copy,
                          saep_error *error) {
    *copy = (struct features){.items = NEW(struct feature, (size_t)features->count)};
    if (!copy->items)
        return FAIL_MEMORY(error);
    for (int i = 0; i < features->count; i++) {
        struct feature feature = features->items[i];
        if (feature.knots) {
            feature.knots = memory_copy(feature.knots, (size_t)feature.slots - 1, sizeof(float));
            if (!feature.knots) {
                features_free(copy);
                return FAIL_MEMORY(error);
            }
        }
        copy->items[copy->count++] = feature;
    }
    return SAEP_OK;
}

void features_free(struct features *features) {
    for (int i = 0; i < features->count; i++)
        free(features->items[i].knots);
    free(features->items);
    *features = (struct features){0};
}
