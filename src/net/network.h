/* A network as plain data: layers that read earlier layers. An ensemble is one network too. */
#ifndef SAEP_NET_NETWORK_H
#define SAEP_NET_NETWORK_H

#include "data/schema.h"
#include "kernels/elementwise.h"

#include <string.h>

/* A kind of layer is a row here, and a file in layers/ that defines NAME_LAYER. */
#define LAYERS(ROW)                                                                                \
    ROW(EMBED)                                                                                     \
    ROW(DENSE)                                                                                     \
    ROW(CONVOLUTION)                                                                               \
    ROW(MAX_POOL)                                                                                  \
    ROW(GLOBAL_MEAN)                                                                               \
    ROW(ADD)                                                                                       \
    ROW(NORM)                                                                                      \
    ROW(FOREST)                                                                                    \
    ROW(DEPTHWISE)                                                                                 \
    ROW(DILATED)                                                                                   \
    ROW(QUANTILES)                                                                                 \
    ROW(SPECTRUM)                                                                                  \
    ROW(PROTOTYPES)                                                                                \
    ROW(GATE)                                                                                      \
    ROW(DIRECTION)

#define LAYER_ENUMERATOR(name) LAYER_##name,
enum layer_kind { LAYERS(LAYER_ENUMERATOR) LAYER_KIND_COUNT };

/* As a source: pixels / 255, a signal after its front end, or a table's positions, which only
 * embeddings and forests read. */
#define NETWORK_INPUT (-1)

/* The inputs that one output sees. An axis is padded with zeros at both ends. */
struct window {
    struct window_axis {
        int size, stride, padding, dilation;
    } down, across;
};

#define POINT_WINDOW ((struct window){{1, 1, 0, 1}, {1, 1, 0, 1}})

static inline size_t window_taps(struct window window) {
    return (size_t)window.down.size * (size_t)window.across.size;
}

static inline bool window_equal(struct window a, struct window b) {
    return memcmp(&a, &b, sizeof a) == 0;
}

/* Of layers/prototypes.c. */
enum { PROTOTYPE_POWER = 16 };
#define PROTOTYPE_FLOOR 1e-6F

#define DIRECTION_FLOOR 1e-12F /* of layers/direction.c */

/* What is chosen about a layer; the rest follows. */
struct layer_plan {
    enum layer_kind kind;
    enum activation activation;
    int units; /* dense and convolution: output channels; embedding: the width it aims for */
    int source_count;
    const int *sources;
    int trees, leaves;    /* of a forest, in all */
    struct window window; /* all 0: the usual one of its kind */
};

enum { REACH_OF_ONE = 20, MOST_REACH = 52 };

struct layer {
    enum layer_kind kind;
    enum activation activation;
    int units, source_count;
    int *sources;
    struct shape shape;   /* of the output */
    struct window window; /* all 0 unless the layer slides one over its input */
    int last_reader;      /* 0: no layer reads it */
    size_t weight_count, bias_count;
    float *weights, *biases; /* NULL until trained or loaded; in training, such a layer is frozen */
    int trees;               /* of a forest, */
    uint32_t *words; /* and their splits, as in forest.h; or features, as in signal_features.h */
    uint64_t origin; /* not 0: layers with the same origin are the same layer */
    int round;       /* that trained it */
    int reach;       /* not 0: calibrated outputs lie within 2^(reach - REACH_OF_ONE) */
};

struct network {
    struct shape input; /* tables: 1 x 1 x features */
    int *slots;         /* tables: per feature; NULL for pictures */
    struct layer *layers;
    int layer_count, reach; /* the second as a layer's, of the input */
    size_t capacity;
    int tuned_from; /* not 0: from this layer on, weights are where training starts */
};

static inline size_t layer_leaves(const struct layer *layer) {
    return layer->trees ? layer->weight_count / (size_t)layer->units : 0;
}

/* Values per slot of a feature in an embedding of `units`. */
static inline int embedding_width(int slots, int units) {
    return MAX(1, MIN(units, slots - 2));
}

/* A feature's table[slots][width] in an embedding, and where its weights and its outputs begin. */
struct lookup {
    int feature;
    size_t slots, width, weight, output;
};

/* Moves on to the next feature, or from a zeroed lookup to the first. False after the last. */
static inline bool next_lookup(const struct network *network, const struct layer *layer,
                               struct lookup *at) {
    at->feature += at->slots > 0;
    at->weight += at->slots * at->width;
    at->output += at->width;
    if (at->feature == network->input.channels)
        return false;
    at->slots = (size_t)network->slots[at->feature];
    at->width = (size_t)embedding_width(network->slots[at->feature], layer->units);
    return true;
}

saep_status network_create(struct shape input, const int *slots, struct network *network,
                           saep_error *error);

/* Appends a layer without weights. Checks sources, shapes and sizes, so it is safe on a plan from
 * a file: SAEP_BAD_MODEL names what is wrong. */
saep_status network_append(struct network *network, struct layer_plan plan, saep_error *error);

struct layer_plan layer_plan_of(const struct layer *layer);

/* Gives the layer weights and biases: zeros, or copies of those of its like, if that has any. */
saep_status layer_allocate(struct layer *layer, saep_error *error);
saep_status layer_copy_parameters(struct layer *to, const struct layer *from, saep_error *error);

/* Appends a copy of another network's layer, whose source i is layer places[i] here. */
saep_status network_append_copy(struct network *into, const struct layer *layer, const int *places,
                                saep_error *error);

/* Copies layer `head` of `from`, and all that it reads, to the end of `into`, leaving out layers
 * whose origin is there already. `*placed` is where the head then is. */
saep_status network_merge(struct network *into, const struct network *from, int head, int *placed,
                          saep_error *error);

/* A copy of the last layer and all that it reads. Free it even if this fails. */
saep_status network_trim(const struct network *network, struct network *copy, saep_error *error);

/* The network as it is saved: each batch norm is left out, and its convolution has its activation.
 * `folded`, if given, gets for each norm layer that convolution's place in `plain`. */
saep_status network_without_norms(const struct network *network, struct network *plain, int *folded,
                                  saep_error *error);

static inline struct shape network_source_shape(const struct network *network, int source) {
    return source == NETWORK_INPUT ? network->input : network->layers[source].shape;
}

static inline bool layer_is_trained(const struct network *network, int layer) {
    return !network->layers[layer].weights || (network->tuned_from && layer >= network->tuned_from);
}

/* The floats in the layers that no other reads: in all but a trunk, only the last. */
size_t network_output_size(const struct network *network);

size_t network_parameters(const struct network *network);
double network_products(const struct network *network); /* as in cost.h */
void network_free(struct network *network);

/* Names in files and messages: "dense", "relu". */
const char *layer_kind_name(enum layer_kind kind);
const char *activation_name(enum activation activation);

#endif
