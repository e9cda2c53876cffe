#include "model/ranges.h"

#include "base/maths.h"

const double RANGE_COVERAGE[RANGE_COVERAGES] = {0.5, 0.8, 0.9, 0.95, 0.99, 0.999};

float range_term_place(int count, int slots, float position) {
    if (position > (float)slots - 1.5F)
        return (float)(count - 1);
    return MIN(position * range_term_step(count, slots), (float)(count - 2));
}

float range_knot_place(const struct range_model *range, float prediction) {
    float place = 0;
    for (int i = 1; i < range->knot_count; i++) {
        const float part =
            (prediction - range->knots[i - 1]) / (range->knots[i] - range->knots[i - 1]);
        place += CLAMP(part, 0, 1);
    }
    return place;
}

double range_spread(const struct range_model *range, const struct features *features,
                    const float *positions, float prediction, bool above) {
    float sum = range_blend(range->sides[above], range_knot_place(range, prediction));
    for (const struct range_term *term = range->terms; term < range->terms + range->term_count;
         term++)
        sum += range_blend(term->values,
                           range_term_place(term->count, features->items[term->feature].slots,
                                            positions[term->feature]));
    return maths_exp(RANGE_STEP * sum);
}

/* In an exponential tail, a bound is linear in the logarithm of the share that it leaves out. */
void range_bounds(const struct range_model *range, double coverage, double bounds[2]) {
    int upper = 0;
    while (upper + 1 < RANGE_COVERAGES && RANGE_COVERAGE[upper] < coverage)
        upper++;
    const double from = upper ? maths_log(1 - RANGE_COVERAGE[upper - 1]) : 0;
    const double part =
        upper ? (maths_log(1 - coverage) - from) / (maths_log(1 - RANGE_COVERAGE[upper]) - from)
              : coverage / RANGE_COVERAGE[0];
    for (int end = 0; end < 2; end++) {
        const double inner =
            upper ? range->bounds[upper - 1][end] : (range->bounds[0][0] + range->bounds[0][1]) / 2;
        bounds[end] = range->unit * (inner + part * (range->bounds[upper][end] - inner));
    }
}
