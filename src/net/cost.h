/* What one row through a network costs. Each layer counts its work once, and progress, the search's
 * time for a step and a model's latency each put their own prices on the counts. */
#ifndef SAEP_NET_COST_H
#define SAEP_NET_COST_H

#include "net/network.h"

struct cost {
    double products;               /* multiply-adds, as the layers are defined */
    double weights, dense_weights; /* of all layers, and of the dense ones */
    double features, values,
        pixel_values;              /* a table's inputs; outputs in vectors, and in pictures */
    double trained_products;       /* dense products that would take as long in training */
    double muon_products;          /* in one product with each hidden matrix's Gram matrix */
    double tree_steps, tree_bytes; /* nodes visited, and all nodes as they are held */
    /* With kernels/row.h, in vectors of ROW_PAD floats. */
    struct {
        double lookups, layers, sigmoids;
        double dots, dot_weights; /* of narrow layers */
        double inputs, products;  /* of wide ones; an input is fetched for up to 64 units */
        int lookup_room;          /* left in the vectors that embeddings share */
    } row;
    /* With the other kernels. */
    struct {
        double direct, winograd; /* products; Winograd's are those that its whole tiles stand for */
        double filters,
            weights;   /* Winograd's taps, and all convolutions' weights as they are held */
        double values; /* into or out of its transforms, or as much other work */
    } batch;
};

/* The weights may be absent. */
struct cost network_cost(const struct network *network);

/* For a layer that only goes over its input once. */
void cost_of_reading(const struct network *network, const struct layer *layer, struct cost *cost);

#endif
