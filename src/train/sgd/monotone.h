/* Keeping a network monotone in some features. Their tables only rise. Each value in the network
 * rises with those features, falls with them, or does not read them, and a weight has the sign that
 * keeps that true. Falling units make concave shapes of a convex activation, so any monotone
 * function can be drawn (Runje and Shankaranarayana 2023). */
#ifndef SAEP_TRAIN_SGD_MONOTONE_H
#define SAEP_TRAIN_SGD_MONOTONE_H

#include "train/job.h"

/* Whether the layers are of kinds, and have activations, for which that holds. */
bool monotone_suits(const struct network *network);

/* Moves a layer's weights to the nearest that are allowed; if `starting`, mirrors them there. */
void monotone_project(const struct network *network, const struct layer *layer,
                      const int8_t *directions, bool starting);

#endif
