/* From probabilities to a class, and choosing the threshold that does it. */
#ifndef SAEP_TASK_DECISION_H
#define SAEP_TASK_DECISION_H

#include "base/status.h"
#include "data/schema.h"

/* All zero takes the likeliest class. Only two classes have any other rule. */
struct decision_rule {
    bool first_positive;
    float threshold; /* the positive class is chosen from this probability on; or 0 */
};

static inline int rule_positive(struct decision_rule rule) {
    return !rule.first_positive;
}

static inline int rule_choose(struct decision_rule rule, const float *probabilities, int classes) {
    if (rule.threshold > 0)
        return (probabilities[rule_positive(rule)] >= rule.threshold) != rule.first_positive;
    int likeliest = 0;
    for (int c = 1; c < classes; c++)
        likeliest = probabilities[c] > probabilities[likeliest] ? c : likeliest;
    return likeliest;
}

struct decision_goal {
    enum { GOAL_NONE, GOAL_F1, GOAL_BALANCED, GOAL_RECALL, GOAL_PRECISION, GOAL_COSTS } kind;
    double level;       /* of recall or precision */
    double alarm, miss; /* costs */
};

/* As --decide takes it. False if it is no goal. */
bool goal_parse(const char *text, struct decision_goal *goal);

/* The weighted share of the rows that have this class. */
double class_share(const struct targets *targets, int label);

/* Whether the first of two classes is the positive one, where the user has not said. */
bool first_class_is_positive(const struct schema *schema, const struct targets *targets);

/* A row's probability of some event, and whether that came about. */
struct scored_row {
    float score;
    uint32_t row;
    bool hit;
};

/* Highest first. The event is the positive class, or with more classes that the likeliest is
 * right. NULL if memory runs out. */
struct scored_row *score_rows(const struct targets *targets, const float *probabilities,
                              struct decision_rule rule);

/* The best threshold for the rows outside [first, end); 0 if they lack either class. */
float threshold_choose(const struct targets *targets, const struct scored_row *sorted,
                       struct decision_goal goal, size_t first, size_t end);

/* Rows in bins by their score, highest first: enough to draw calibration, precision and recall. */
struct score_curve {
    struct score_bin {
        double least, mean; /* of the scores */
        size_t rows, hits;
    } * bins;
    size_t count;
};

/* False if memory runs out. Free the bins. */
bool score_curve_create(const struct scored_row *sorted, size_t rows, size_t most_bins,
                        struct score_curve *curve);

#endif
