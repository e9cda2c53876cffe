/* What the layers that make features of a signal share. */
#ifndef SAEP_NET_LAYERS_FEATURE_UNITS_H
#define SAEP_NET_LAYERS_FEATURE_UNITS_H

#include "net/network.h"

/* A unit has one output, two biases and no weights. */
static inline const char *measure_feature_units(const struct network *network,
                                                struct layer *layer) {
    (void)network;
    layer->shape = (struct shape){1, 1, layer->units};
    layer->bias_count = 2 * (size_t)layer->units;
    return NULL;
}

#endif
