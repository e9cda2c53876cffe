/* Running a network on the processor, forward and backward, without allocating. */
#ifndef SAEP_NET_ENGINE_H
#define SAEP_NET_ENGINE_H

#include "net/layer.h"

/* It borrows the network. Threads may share it, each with a workspace of its own. */
struct engine {
    struct plan plan;
    struct kernels kernels;
    size_t rows; /* at most, at a time */
    struct buffers {
        size_t packed;                                /* offsets: in `packed`, */
        size_t saved, weight_gradient, bias_gradient; /* and in a workspace, in this order */
    } * buffers;                                      /* per layer */
    float *packed;
    size_t scratch, floats; /* in a workspace */
};

struct workspace {
    const struct engine *engine;
    float *memory; /* the engine's `floats`, from NEW_FLOATS. It begins with input[rows][shape]. */
    size_t rows;
    float embedding_dropout, dropout;
    uint64_t key;
    bool fresh;  /* backward starts the parameters' gradients anew */
    float *sums; /* optional: other such memory, in which those gradients are */
};

/* With `training_rows` above 0 it trains the layers that have no weights yet; give them some, and
 * pack each layer, before it runs. With 0 it is ready to predict, in blocks that stay in cache, and
 * a row's result does not depend on the others. Free it even if this fails. */
saep_status engine_create(const struct network *network, size_t training_rows,
                          struct engine *engine, saep_error *error);
void engine_free(struct engine *engine);

/* After a layer's weights change. A trained one needs `scratch` as large as its weights. */
void engine_pack(const struct engine *engine, int layer, float *scratch);

struct pass engine_pass(const struct workspace *workspace, int layer);

/* The outputs of the layers that no other reads stay valid, and in training all do. */
void engine_forward(const struct workspace *workspace);

/* From the last layer's output gradient to the weights' and the biases'. */
void engine_backward(const struct workspace *workspace);

#endif
