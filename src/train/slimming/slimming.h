/* Removing channels and blocks from a pretrained network, by what some pictures make of them. No
 * label is read. docs/reference/spaces.md describes the method. */
#ifndef SAEP_TRAIN_SLIMMING_SLIMMING_H
#define SAEP_TRAIN_SLIMMING_SLIMMING_H

#include "train/job.h"

enum { CHANNEL_STEP = 8, NO_BLOCK = -1 };

/* The layers whose channels stand or go together: a convolution, and what pools, gates or adds to
 * it. Only the first of them has one that is filled in. */
struct channel_group {
    int width;     /* that stays; 0 removes the block */
    bool mixed;    /* by a convolution, which can make up for a channel that goes */
    bool scalable; /* only ReLUs act on it, so a channel may be multiplied by any positive number */
    uint32_t *order; /* of the channels, the most useful first */
    float *gains;    /* what each of those adds to the ones before it */
    float *scales;   /* per channel, that bring it to a size near 1 */
};

struct slimmed_layer {
    int leader; /* the first layer of its group */
    int block;  /* the sum that ends the branch that it is in, if that can go; or NO_BLOCK */
    bool mixed; /* a convolution reads it, or it is the last */
    struct channel_group group;
    /* Of a mixed layer's channels: means, covariances, and the mean products of their gradients. */
    float *means, *covariances, *sensitivities;
};

struct slimming {
    const struct network *network; /* borrowed; a backbone's layers up to some feature map */
    struct slimmed_layer *layers;
};

static inline struct channel_group *group_of_layer(const struct slimming *slimming, int layer) {
    return &slimming->layers[slimming->layers[layer].leader].group;
}

/* ---- groups.c ---- */

/* Whether all that comes later reads nothing earlier, so that the network may be cut there. */
bool network_ends_block(const struct network *network, int layer);

/* The map whose channels a convolution or a dense layer mixes: its source, or what that pools. */
static inline int map_mixed_by(const struct network *network, const struct layer *layer) {
    const struct layer *source = &network->layers[*layer->sources];
    return source->kind == LAYER_GLOBAL_MEAN ? *source->sources : *layer->sources;
}

/* With every channel kept. Free it even if this fails. */
saep_status slimming_start(const struct network *network, struct slimming *slimming,
                           saep_error *error);
void slimming_free(struct slimming *slimming);

/* What a step saves is counted in these. With `largest` it takes from the largest map instead. */
struct slimming_prices {
    double weight, product;
    bool largest;
};

/* After the survey: removes the channels that give least for their price, and returns what is lost,
 * as a share of all that the features say. It is negative once nothing more can go. */
double slimming_step(const struct slimming *slimming, struct slimming_prices prices);

/* The layers that are left, without weights. places[layer], if given, gets where each is, or -1. A
 * block that went leaves a layer that adds its mean. */
saep_status slimming_plan(const struct slimming *slimming, struct network *plan, int *places,
                          saep_error *error);

/* ---- survey.c: fills in the statistics, and ranks each group's channels ---- */

saep_status slimming_survey(struct run *run, struct slimming *slimming,
                            const struct examples *examples, struct rows rows, uint64_t seed,
                            saep_error *error);

/* ---- rebuild.c ---- */

/* The network that is left. Its last layer is one more: a 1 x 1 convolution that gives the negative
 * of the whole network's last map, as nearly as it can. */
saep_status slimming_rebuild(struct run *run, const struct slimming *slimming,
                             struct network *network, saep_error *error);

#endif
