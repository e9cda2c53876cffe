/* What the trainers share that fit a network a layer at a time, without gradients. */
#ifndef SAEP_TRAIN_LAYERWISE_H
#define SAEP_TRAIN_LAYERWISE_H

#include "train/algebra.h"
#include "train/job.h"

/* Fills the result's network. */
typedef saep_status (*layerwise_fit)(struct run *run, const struct job *job,
                                     struct network *network, saep_error *error);
saep_status layerwise_train(struct run *run, const struct job *job, layerwise_fit fit,
                            struct job_result **result, saep_error *error);

/* Appends the job's next layer with zeros for parameters, and with so many units if that is not 0.
 */
saep_status layerwise_append(const struct job *job, int units, struct network *network,
                             saep_error *error);
/* A layer's outputs, with `spare` more floats at their end. Free the values after a failure too. */
saep_status layerwise_outputs(struct run *run, const struct network *network, int layer,
                              const struct examples *examples, struct rows rows, size_t spare,
                              struct matrix *outputs, saep_error *error);

struct spread {
    float mean, deviation;
};

/* spreads[columns] */
void column_spreads(struct matrix matrix, struct spread *spreads);
/* Adds a share of the mean deviation to each, which leaves none at 0. */
void spreads_raise(struct spread *spreads, size_t count, float share);
/* Gives the quantiles that are a network's last layer the centres and scales that standardise
 * their first rows, and applies those to all. The outputs were found with 0 and 1. */
saep_status standardise_quantiles(const struct layer *layer, struct matrix outputs, size_t rows,
                                  saep_error *error);

static inline struct layer *last_layer(const struct network *network) {
    return &network->layers[network->layer_count - 1];
}

#endif
