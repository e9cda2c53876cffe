/* How far from its prediction a number may lie. A residual is divided by a spread, which depends on
 * its side, on the prediction and on a few features; the held-out rows' quotients give the bounds.
 */
#ifndef SAEP_MODEL_RANGES_H
#define SAEP_MODEL_RANGES_H

#include "data/features/features.h"

enum { RANGE_COVERAGES = 6, RANGE_KNOTS = 6, MOST_RANGE_TERMS = 6, MOST_TERM_VALUES = 13 };
enum { MOST_RANGE_STEPS = 60, MOST_RANGE_BOUND = 9999 };

/* Terms add up to the spread's logarithm, in these steps. */
#define RANGE_STEP 0.05F

extern const double RANGE_COVERAGE[RANGE_COVERAGES];

/* Its values lie evenly over a feature's positions. The last is for a missing value. */
struct range_term {
    int feature, count;
    float values[MOST_TERM_VALUES];
};

/* Bounds and values are whole numbers, which a file spells briefly. */
struct range_model {
    float unit;                       /* of the bounds; 0: the target has no ranges */
    float bounds[RANGE_COVERAGES][2]; /* low and high */
    int knot_count, term_count;
    float knots[RANGE_KNOTS];    /* predictions, ascending */
    float sides[2][RANGE_KNOTS]; /* the term at each, for residuals below and above 0 */
    struct range_term terms[MOST_RANGE_TERMS];
};

/* How far among a term's values one position goes. */
static inline float range_term_step(int count, int slots) {
    return (float)(count - 2) / (float)MAX(1, slots - 2);
}

/* Among a term's values, or among the knots: an index, and a share of the way to the next. */
float range_term_place(int count, int slots, float position);
float range_knot_place(const struct range_model *range, float prediction);

static inline float range_blend(const float *values, float place) {
    const int index = (int)place;
    const float rest = place - (float)index;
    return rest > 0 ? values[index] + rest * (values[index + 1] - values[index]) : values[index];
}

double range_spread(const struct range_model *range, const struct features *features,
                    const float *positions, float prediction, bool above);

/* The low and the high bound for any coverage up to the last, in spreads. */
void range_bounds(const struct range_model *range, double coverage, double bounds[2]);

#endif
