#include "data/features/knots.h"

#include "base/memory.h"
#include "base/sorting.h"

#include <math.h>

enum {
    SPIKE_ROOM = 3,     /* extra knots per wanted one */
    SPIKE_ROWS = 4,     /* a value that is to have its own knot has this many rows */
    ROWS_PER_VALUE = 25 /* on average, for a column to count as made of exact values */
};
static const double SOFT_LIMIT = 3;

static size_t run_length(const float *values, size_t count, size_t start) {
    size_t end = start + 1;
    while (end < count && values[end] == values[start])
        end++;
    return end - start;
}

/* Whether a bin's boundary lies in (from, to], on a scale of bins. The outer bins are cut again at
 * a quarter, since a long tail is poorly drawn by one line. */
static bool holds_boundary(double from, double to, int bins) {
    const double low = 0.25, high = bins - 0.25;
    return floor(to) > floor(from) || (from < low && low <= to) || (from < high && high <= to);
}

/* Quantiles in which a value weighs the root of its count: a column that is mostly 0 still gets
 * knots among its other values. */
saep_status knots_choose(float *values, size_t count, int wanted, struct feature *feature,
                         saep_error *error) {
    if (!sort_floats(values, count))
        return FAIL_MEMORY(error);
    size_t distinct = 0, spikes = 0;
    double total = 0;
    for (size_t i = 0, length; i < count; i += length, distinct++) {
        length = run_length(values, count, i);
        total += sqrt((double)length);
        spikes += length >= SPIKE_ROWS;
    }
    const bool exact = distinct * ROWS_PER_VALUE <= count && spikes <= (size_t)wanted * SPIKE_ROOM;
    const int bins = MAX(1, wanted - 3);
    float *knots = NEW(float, (size_t)wanted *(1 + SPIKE_ROOM) + 4);
    if (!knots)
        return FAIL_MEMORY(error);
    int used = 0;
    double passed = 0;
    for (size_t i = 0, length; i < count; i += length) {
        length = run_length(values, count, i);
        const double next = passed + sqrt((double)length) * bins / total;
        if (distinct <= (size_t)wanted || i == 0 || i + length == count ||
            (exact && length >= SPIKE_ROWS) || holds_boundary(passed, next, bins))
            knots[used++] = values[i] + 0.0F; /* -0 becomes 0 */
        passed = next;
    }
    feature->knots = knots;
    feature->slots = MAX(1, used) + 1;
    return SAEP_OK;
}

static double soften(double z) {
    return z / sqrt(1 + z * z / (SOFT_LIMIT * SOFT_LIMIT));
}

static double quantile(const struct feature *feature, const float *shares, double wanted) {
    int knot = 0;
    for (double passed = shares[0]; knot < feature->slots - 2 && passed < wanted;)
        passed += shares[++knot];
    return feature->knots[knot];
}

/* The distance from the median in interquartile ranges (half the range where that is 0), softly
 * limited; then centred and scaled. */
void knots_standardise(const struct feature *feature, const float *shares, float *values) {
    const int knots = feature->slots - 1;
    for (int slot = 0; slot <= knots; slot++)
        values[slot] = feature->knots ? 0 : NAN;
    if (!feature->knots)
        return;
    const double present = MAX(1e-9, 1 - (double)shares[knots]);
    const double median = quantile(feature, shares, present / 2);
    double spread =
        quantile(feature, shares, 0.75 * present) - quantile(feature, shares, present / 4);
    if (spread == 0)
        spread = ((double)feature->knots[knots - 1] - feature->knots[0]) / 2;
    if (spread == 0)
        return;
    double mean = 0, square = 0;
    for (int knot = 0; knot < knots; knot++) {
        const double z = soften((feature->knots[knot] - median) / spread);
        values[knot] = (float)z;
        mean += z * shares[knot] / present;
        square += z * z * shares[knot] / present;
    }
    const double deviation = sqrt(MAX(square - mean * mean, 0.25));
    for (int knot = 0; knot < knots; knot++)
        values[knot] = (float)((values[knot] - mean) / deviation);
}
