/* A network as plain data: layers that read earlier layers. An ensemble is one network too. */
#ifndef SAEP_NET_NETWORK_H
#define SAEP_NET_NETWORK_H

#include "data/schema.h"

enum layer_kind {
    /* Reads the input, a position p per feature, and concatenates for each feature
     * table[i] + t * (table[i + 1] - table[i]) with i = floor(p), t = p - i.
     * Weights: the features' tables in order, each [slots][embedding_width]. */
    LAYER_EMBED,
    /* Reads its sources flattened and concatenated. Weights [inputs][units], and biases. */
    LAYER_DENSE,
    /* 3 x 3, stride 1, zero-padded to the same size. Weights [3][3][inputs][units], and biases. */
    LAYER_CONVOLUTION,
    LAYER_MAX_POOL,    /* 2 x 2, stride 2; an odd last row or column is dropped */
    LAYER_GLOBAL_MEAN, /* over height and width */
    LAYER_ADD,         /* two sources of one shape */
    LAYER_NORM,        /* batch norm; training only, folded into its convolution afterwards */
    LAYER_KIND_COUNT
};

/* Applied last, by dense, convolution and norm layers. SiLU is x * sigmoid(x). */
enum activation {
    ACTIVATION_NONE,
    ACTIVATION_RELU,
    ACTIVATION_SIGMOID,
    ACTIVATION_SILU,
    ACTIVATION_COUNT
};

/* As a source: pixels / 255, or a table's positions, which only an embedding may read. */
#define NETWORK_INPUT (-1)

/* What is chosen about a layer; the rest follows. */
struct layer_plan {
    enum layer_kind kind;
    enum activation activation;
    int units; /* dense and convolution: output channels; embedding: the width it aims for */
    int source_count;
    const int *sources;
};

struct layer {
    enum layer_kind kind;
    enum activation activation;
    int units, source_count;
    int *sources;
    struct shape shape; /* of the output */
    size_t weight_count, bias_count;
    float *weights, *biases; /* NULL until trained or loaded; in training, such a layer is frozen */
    uint64_t origin;         /* not 0: layers with the same origin are the same layer */
    int round;               /* that trained it */
};

struct network {
    struct shape input; /* tables: 1 x 1 x features */
    int *slots;         /* tables: per feature; NULL for pictures */
    struct layer *layers;
    int layer_count;
    size_t capacity;
};

/* Values per slot of a feature in an embedding of `units`. */
static inline int embedding_width(int slots, int units) {
    return MAX(1, MIN(units, slots - 2));
}

saep_status network_create(struct shape input, const int *slots, struct network *network,
                           saep_error *error);

/* Appends a layer without weights. Checks sources, shapes and sizes, so it is safe on a plan from
 * a file: SAEP_BAD_MODEL names what is wrong. */
saep_status network_append(struct network *network, struct layer_plan plan, saep_error *error);

/* Gives the layer zeroed weights and biases. */
saep_status layer_allocate(struct layer *layer, saep_error *error);

/* Appends a copy of another network's layer, whose source i is layer places[i] here. */
saep_status network_append_copy(struct network *into, const struct layer *layer, const int *places,
                                saep_error *error);

/* Copies layer `head` of `from`, and all that it reads, to the end of `into`, leaving out layers
 * whose origin is there already. `*placed` is where the head then is. */
saep_status network_merge(struct network *into, const struct network *from, int head, int *placed,
                          saep_error *error);

/* The network as it is saved: each batch norm is left out, and its convolution has its activation.
 * `folded`, if given, gets for each norm layer that convolution's place in `plain`. */
saep_status network_without_norms(const struct network *network, struct network *plain, int *folded,
                                  saep_error *error);

struct shape network_source_shape(const struct network *network, int source);
size_t network_parameters(const struct network *network);
double network_products(const struct network *network); /* multiply-adds for one row */
void network_free(struct network *network);

/* Names in files and messages: "dense", "relu". */
const char *layer_kind_name(enum layer_kind kind);
const char *activation_name(enum activation activation);

#endif
