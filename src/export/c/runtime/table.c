#include "known.h"
#include "room.h"
#include "run.h"

/* The place of `text` among the next `count` levels, or else `count`. Moves past them all. */
static size_t find_level(const unsigned char **levels, size_t count, const char *text) {
    size_t found = count;
    for (size_t i = 0; i < count; i++) {
        const unsigned char *level = *levels, *wanted = (const unsigned char *)text;
        for (; wanted && *level && *level == *wanted; wanted++)
            level++;
        if (wanted && *level == *wanted)
            found = i;
        while (*level)
            level++;
        *levels = level + 1;
    }
    return found;
}

/* Where a number lies among `count` knots; `count` if it is missing. */
static float find_position(const float *knots, size_t count, float value, word part) {
    if (!is_known(value))
        return (float)count;
#ifdef READS_DATES
    if (part != TAKE_VALUE && part < TAKE_LEVEL)
        value = calendar(value, part);
#else
    (void)part;
#endif
    size_t i = 0;
    while (i + 1 < count && knots[i + 1] <= value)
        i++;
    if (i + 1 == count || value <= knots[i])
        return (float)i;
    /* Halves, so that no difference overflows. */
    return (float)i + (0.5f * value - 0.5f * knots[i]) / (0.5f * knots[i + 1] - 0.5f * knots[i]);
}

void PREDICT(const float *numbers, const char *const *categories, float *out, float *work) {
    const float *knots = KNOTS;
    const unsigned char *levels = LEVELS;
#ifdef READS_STATISTICS
    const uint32_t *own = STATISTICS;
    const int8_t *table = TABLES;
#endif
    for (size_t i = 0; i < sizeof FEATURES / sizeof *FEATURES / 3; i++) {
        const word part = FEATURES[3 * i], input = FEATURES[3 * i + 1];
        const size_t count = (size_t)FEATURES[3 * i + 2] - 1;
        if (part == TAKE_LEVEL) {
            work[i] = (float)find_level(&levels, count, categories ? categories[input] : NULL);
#ifdef READS_STATISTICS
        } else if (part > TAKE_LEVEL) {
            work[i] =
                find_position(knots, count, statistic(part, own, table, categories, input), part);
            knots += count;
            table += own[0];
            own += 2;
#endif
        } else {
            work[i] = numbers ? find_position(knots, count, numbers[input], part) : (float)count;
            knots += count;
        }
    }
#ifdef GIVES_RANGES
    start_ranges(RANGE_TERMS, work, work + RANGES_AT, MODEL_TARGETS);
#endif
    run(work, out);
    LINK(out);
#ifdef GIVES_RANGES
    finish_ranges(RANGES, out, work + RANGES_AT);
#endif
}

void model_predict(const float *numbers, const char *const *categories, float *out) {
    BORROW(float, work, MODEL_WORK_FLOATS);
    model_predict_in(numbers, categories, out, work);
    GIVE_BACK(work);
}
