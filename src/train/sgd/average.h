/* A running mean of a learner's weights. At a high rate the weights jump about a better place than
 * any of them, so the mean is what the held rows check and what early stopping keeps. */
#ifndef SAEP_TRAIN_SGD_AVERAGE_H
#define SAEP_TRAIN_SGD_AVERAGE_H

#include "train/sgd/learner.h"

struct average {
    float *values; /* each trained layer's weights and biases; NULL if the recipe takes no mean */
    double weight; /* of the steps so far, which fade */
    int last_step;
};

static inline bool recipe_averages(const struct recipe *recipe) {
    return recipe->checks && recipe->averaging > 0;
}

saep_status average_create(const struct learner *learner, struct average *average,
                           saep_error *error);

/* After each step. To save time it looks at only some, and always at one that is to be checked.
 * The first, for a back end that keeps the values itself, gives the share that the weights get. */
float average_share(const struct scheduler *scheduler, struct average *average, bool checked);
void average_add(const struct learner *learner, struct average *average, bool checked);

/* The network gets the mean in place of its weights, or the other way round. */
void average_swap(const struct learner *learner, const struct average *average);

#endif
