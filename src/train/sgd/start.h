/* A layer's first weights. */
#ifndef SAEP_TRAIN_SGD_START_H
#define SAEP_TRAIN_SGD_START_H

#include "base/random.h"
#include "net/network.h"
#include "train/recipe.h"

/* For a dense layer or a convolution. Returns the factor on its weights' rate. */
float start_weights(const struct layer *layer, enum start start, struct random *random);

#endif
