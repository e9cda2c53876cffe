/* One thread's share of a step: forward and backward through a network, in memory of its own. */
#ifndef SAEP_TRAIN_SGD_SHARD_H
#define SAEP_TRAIN_SGD_SHARD_H

#include "net/layer.h"

/* What the shards of a job share. Arrays are per layer. */
struct shard_plan {
    const struct kernels *kernels;
    const struct network *network;
    const bool *trainable; /* a trainable layer is read by trainable layers only */
    float *const *packed;
    size_t rows; /* at most, at a time */
};

struct shard {
    int layer_count;
    struct pass *passes;
    const bool *trainable;
    float *input, *memory;
    const float **inputs; /* the passes' lists, end to end */
    float **input_gradients;
    bool *adds;
};

struct dropouts {
    float embedding, hidden;
    uint64_t key;
};

saep_status shard_create(const struct shard_plan *plan, struct shard *shard, saep_error *error);
void shard_free(struct shard *shard);

static inline struct pass *shard_head(const struct shard *shard) {
    return &shard->passes[shard->layer_count - 1];
}

/* From `input` to the head's output. */
void shard_forward(const struct shard *shard, size_t rows, struct dropouts dropouts);

/* From the head's output gradient to the weights' and biases', which start anew if `fresh`. */
void shard_backward(const struct shard *shard, bool fresh);

#endif
