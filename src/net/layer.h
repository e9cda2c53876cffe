/* What a kind of layer provides, and what helps it to. */
#ifndef SAEP_NET_LAYER_H
#define SAEP_NET_LAYER_H

#include "kernels/kernels.h"
#include "net/cost.h"
#include "net/plan.h"

enum { MOST_SOURCES = 256 };

/* In floats. */
struct needs {
    size_t packed;   /* the weights in the kernels' layout, where they are not used as they are */
    size_t gradient; /* the weights' gradient in the kernels' layout, where that is larger */
    size_t scratch;  /* free for the length of one call */
    size_t saved;    /* from forward to backward */
};

/* One layer's work on some rows. The fields from `saved` on are 0 unless the layer is trained. */
struct pass {
    const struct kernels *kernels;
    const struct network *network;
    const struct layer *layer;
    const struct step *steps; /* the plan's */
    size_t rows;
    bool trained;
    float *values, *output; /* all layers', and its own */
    float *packed, *scratch;

    float *saved;
    float *gradients, *output_gradient; /* likewise; backward may overwrite its own */
    float *weight_gradient, *bias_gradient;
    float dropout;
    uint32_t key;
    bool fresh; /* the weights' gradient is set, not added to; biases' always add */
};

struct layer_type {
    const char *name;
    char letter; /* in the model file, which depends on it */
    int least_sources, most_sources;
    /* Sets the shape, the window and the counts, or says what is wrong. */
    const char *(*measure)(const struct network *network, struct layer *layer);
    void (*cost)(const struct network *network, const struct layer *layer, struct cost *cost);
    void (*forward)(const struct pass *pass);
    void (*backward)(const struct pass *pass);

    /* The rest is optional. */
    bool activates, drops_out;
    bool reads_table;           /* its positions */
    bool embeds;                /* its weights are lookups, not [inputs][units] */
    bool coded;                 /* it has a word for each unit */
    struct window usual_window; /* of a kind that slides one */
    struct needs (*needs)(const struct pass *pass); /* of a pass that has no memory yet */
    void (*pack)(const struct pass *pass);
    /* The weights' gradient in their own layout: in `room`, or where it is. */
    float *(*unpack_gradient)(const struct pass *pass, float *room);
    /* Whether it does the next layer's work too, and writes only that one's output. */
    bool (*absorbs_next)(const struct network *network, const struct layer *layer);
    /* For a layer that only training has. Adds a forward pass's `share` to statistics[2][biases],
     * by which it is then folded into the layer that network_without_norms names. */
    void (*observe)(const struct pass *pass, double share, double *statistics);
    void (*fold)(const struct layer *layer, const double *statistics, struct layer *into);
};

#define DECLARE_LAYER(name) extern const struct layer_type name##_LAYER;
LAYERS(DECLARE_LAYER)
extern const struct layer_type *const LAYER_TYPES[LAYER_KIND_COUNT];

static inline const struct layer_type *layer_type(const struct layer *layer) {
    return LAYER_TYPES[layer->kind];
}

static inline size_t layer_words(const struct layer *layer) {
    return layer_type(layer)->coded ? (size_t)layer->units : layer_leaves(layer);
}

static inline bool layer_absorbs_next(const struct network *network, const struct layer *layer) {
    return layer_type(layer)->absorbs_next && layer_type(layer)->absorbs_next(network, layer);
}

static inline bool layer_is_hidden_matrix(const struct network *network,
                                          const struct layer *layer) {
    return layer->weight_count && !layer_type(layer)->reads_table && !layer_type(layer)->fold &&
           layer != &network->layers[network->layer_count - 1];
}

/* For `measure`: sets the window, and the shape that sliding it over the source gives. */
void layer_slide(const struct network *network, struct layer *layer, struct window window,
                 int channels);

/* Along one axis, the taps of an output's window that fall inside the input. */
struct reach {
    size_t tap, input, count; /* the first, where it falls, and how many there are */
};

static inline struct reach window_reach(struct window_axis axis, int output, int length) {
    const int start = output * axis.stride - axis.padding, step = axis.dilation;
    const int first = start < 0 ? (step - 1 - start) / step : 0;
    const int end =
        start + (axis.size - 1) * step < length ? axis.size : (length - start + step - 1) / step;
    return end > first ? (struct reach){(size_t)first, (size_t)(start + first * step),
                                        (size_t)(end - first)}
                       : (struct reach){0};
}

/* How many outputs from this one on, of `outputs` in all, have the same taps inside the input. */
static inline int window_run(struct window_axis axis, int output, int outputs, int length) {
    const int start = output * axis.stride - axis.padding;
    const int room = length - 1 - start - (axis.size - 1) * axis.dilation;
    return start < 0 || room < 0 ? 1 : MIN(room / axis.stride + 1, outputs - output);
}

/* Goes back through the activation and the biases, and clears the gradients that are then added to.
 */
void windowed_backward_start(const struct pass *pass);

/* Adds a slice's means and then scales to `statistics`: the means and then the mean squares. */
void norm_observe(const float *pairs, size_t channels, double share, double *statistics);

/* Which of the two rates of dropout a layer in training has, if either. */
static inline float layer_dropout(const struct network *network, const struct layer *layer,
                                  float embedding, float hidden) {
    if (!layer_type(layer)->drops_out || layer == &network->layers[network->layer_count - 1])
        return 0;
    return layer_type(layer)->embeds ? embedding : hidden;
}

/* How kernels/row.h computes a dense layer: as dot products; passing over inputs that are 0. */
bool dense_row_is_narrow(const struct network *network, const struct layer *layer);
bool dense_row_is_sparse(const struct network *network, const struct layer *layer);

static inline size_t whole_lines(size_t floats) {
    return (floats + 15) & ~(size_t)15;
}

static inline struct shape pass_source_shape(const struct pass *pass, int source) {
    return network_source_shape(pass->network, pass->layer->sources[source]);
}

static inline const struct step *pass_source(const struct pass *pass, int source) {
    return &pass->steps[pass->layer->sources[source]];
}

static inline const float *pass_input(const struct pass *pass, int source) {
    return pass->values + pass->rows * pass_source(pass, source)->offset;
}

/* NULL where none is wanted. */
static inline float *pass_input_gradient(const struct pass *pass, int source) {
    const struct step *step = pass_source(pass, source);
    return step->trained ? pass->gradients + pass->rows * step->offset : NULL;
}

/* Whether that gradient already holds another reader's part. */
bool gradient_accumulates(const struct pass *pass, int source);

/* Where to write a source's whole gradient, and then adding it in if it had to go to scratch. */
float *gradient_destination(const struct pass *pass, int source);
void gradient_deliver(const struct pass *pass, int source, const float *gradient);

/* For layers whose kernel applies a plain ReLU itself: whether it should, and what is left to do
 * for other activations and for dropout, which keep rows * shape slopes in `saved`. */
static inline bool activation_is_fused(const struct pass *pass) {
    return pass->layer->activation == ACTIVATION_RELU && pass->dropout == 0;
}
void activation_forward(const struct pass *pass);
void activation_backward(const struct pass *pass);

/* ReLU6 or hard swish, if no slopes are wanted. Some kernels apply these too, and then nothing is
 * left for activation_forward. */
static inline enum activation fused_hard_activation(const struct pass *pass) {
    const enum activation activation = pass->layer->activation;
    const bool hard = activation == ACTIVATION_RELU6 || activation == ACTIVATION_HARD_SWISH;
    return hard && !pass->trained ? activation : ACTIVATION_NONE;
}

#endif
