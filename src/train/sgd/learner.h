/* A network in training: its weights, its optimiser's state and its shards. */
#ifndef SAEP_TRAIN_SGD_LEARNER_H
#define SAEP_TRAIN_SGD_LEARNER_H

#include "train/sgd/embedding.h"
#include "train/sgd/shard.h"

struct layer_state {
    struct tensor weights, biases;
    struct embedding embedding; /* of an embedding layer, in place of those two */
    size_t gradient_count;      /* in the kernels' layout */
    float *kept;                /* weights, then biases */
};

struct learner {
    const struct job *job;
    struct kernels kernels;
    struct network network;
    struct layer_state *layer_states; /* these three are per layer */
    bool *trainable;
    float **packed;
    struct shard *shards;
};

/* Free it even if this fails. */
saep_status learner_create(const struct job *job, struct learner *learner, saep_error *error);
void learner_free(struct learner *learner);

/* The first shard's gradient of a layer's weights, in their own layout. */
float *learner_gradient(const struct learner *learner, int layer);

/* Sums the shards' gradients in order and takes a step, for one layer. Layers may go at once. */
void learner_update(const struct learner *learner, int layer, struct moment moment);

/* After the network's weights were set from outside, and before a shard uses them. */
void learner_repack(const struct learner *learner);

/* Setting the weights aside, and returning to them once training is over. */
void learner_keep(const struct learner *learner);
void learner_restore(const struct learner *learner);

#endif
