/* What each kind of layer provides: one file each, and a row in network.c. */
#ifndef SAEP_NET_LAYER_H
#define SAEP_NET_LAYER_H

#include "kernels/kernels.h"
#include "net/network.h"

enum { MOST_SOURCES = 256 };

/* Floats, each a multiple of 16 once layer_needs has returned them. */
struct needs {
    size_t packed;   /* the weights in the kernels' layout, where they are not used as they are */
    size_t gradient; /* the weights' gradient in the kernels' layout, where that is larger */
    size_t scratch;  /* free for the length of one call */
    size_t saved;    /* from forward to backward */
};

/* One layer's work on some rows. The fields from `saved` on are for training alone. */
struct pass {
    const struct kernels *kernels;
    const struct network *network;
    const struct layer *layer;
    size_t rows;
    const float *const *inputs; /* per source */
    float *output;
    float *packed, *scratch;
    bool pooled; /* see layer_pools: a convolution and its pool both have it, and one output */

    float *saved; /* NULL outside training */
    float dropout;
    uint32_t key;
    float *output_gradient;        /* backward may overwrite it */
    float *const *input_gradients; /* per source; NULL where none is wanted */
    const bool *adds;              /* per source: its gradient holds another reader's part */
    float *weight_gradient, *bias_gradient;
    bool fresh; /* the weights' gradient is set, not added to; biases' always add */
};

struct layer_type {
    const char *name;
    int least_sources, most_sources;
    bool activates;
    /* Sets the shape and the counts, or says what is wrong. */
    const char *(*plan)(const struct network *network, struct layer *layer);
    void (*forward)(const struct pass *pass);
    void (*backward)(const struct pass *pass);
    /* The rest is optional. */
    struct needs (*needs)(const struct network *network, const struct layer *layer, size_t rows,
                          bool training);
    void (*pack)(const struct pass *pass);
    /* The weights' gradient in their own layout: in `room`, or where it is. */
    float *(*unpack_gradient)(const struct pass *pass, float *room);
};

extern const struct layer_type EMBED_LAYER, DENSE_LAYER, CONVOLUTION_LAYER, MAX_POOL_LAYER,
    GLOBAL_MEAN_LAYER, ADD_LAYER, NORM_LAYER;

const struct layer_type *layer_type(const struct layer *layer);
struct needs layer_needs(const struct network *network, const struct layer *layer, size_t rows,
                         bool training);

/* Whether this is a convolution that only the max pool after it reads. It then does the pool's work
 * too, and its own output, four times as large, is never stored. */
bool layer_pools(const struct network *network, const struct layer *layer);

/* Whether a convolution goes tap by tap, and not through Winograd's transforms. */
bool convolution_is_direct(const struct network *network, const struct layer *layer);

static inline size_t whole_lines(size_t floats) {
    return (floats + 15) & ~(size_t)15;
}

static inline struct shape pass_source_shape(const struct pass *pass, int source) {
    return network_source_shape(pass->network, pass->layer->sources[source]);
}

/* For layers whose kernel applies a plain ReLU itself: whether it should, and what is left to do
 * for other activations and for dropout, which keep rows * shape slopes in `saved`. */
bool activation_is_fused(const struct pass *pass);
void activation_forward(const struct pass *pass);
void activation_backward(const struct pass *pass);

/* Where to write a source's whole gradient, and then adding it in if it had to go to scratch. */
float *gradient_destination(const struct pass *pass, int source);
void gradient_deliver(const struct pass *pass, int source, const float *gradient);

#endif
