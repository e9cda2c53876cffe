/* A pretrained network, which a search for pictures may start from. */
#ifndef SAEP_NET_BACKBONE_H
#define SAEP_NET_BACKBONE_H

#include "net/network.h"

/* Where a model's pretrained weights came from. Both are empty where it has none. */
struct provenance {
    char name[96];    /* such as resnet18.a1_in1k */
    char licence[64]; /* such as apache-2.0; empty if the folder does not say */
};

/* Its input is RGB at the size that it was trained on. Layer 0 is a 1 x 1 convolution that
 * standardises the pixels, batch norm is folded in, and the last layer gives the pooled features
 * that the classifier read. Every layer has an origin, and those with weights have them. */
struct backbone {
    struct network network;
    struct provenance provenance;
};

static inline void backbone_free(struct backbone *backbone) {
    network_free(&backbone->network);
}

#endif
