/* A layer's first weights. */
#ifndef SAEP_TRAIN_SGD_INITIAL_WEIGHTS_H
#define SAEP_TRAIN_SGD_INITIAL_WEIGHTS_H

#include "base/random.h"
#include "net/network.h"
#include "train/recipe.h"

/* For weights[inputs][units]. Returns the factor on their learning rate. */
float initial_weights(const struct layer *layer, enum start start, struct random *random);

/* Their root mean square: the relative rate of weights that are already trained. */
float weights_size(const struct layer *layer);

#endif
