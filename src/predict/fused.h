/* A network of embeddings, forests and dense layers, arranged for the row kernels. Embeddings are
 * looked up several at once, and layers that read the pixels become one wide layer. */
#ifndef SAEP_PREDICT_FUSED_H
#define SAEP_PREDICT_FUSED_H

#include "kernels/row.h"
#include "net/plan.h"
#include "net/precision.h"

/* A row's input goes at place 0, followed by zeros up to a multiple of ROW_PAD. */
struct fused {
    const struct row_kernels *kernels;
    enum precision precision;
    struct plan plan; /* its offsets are places */
    size_t stride;    /* floats per row */
    struct fused_layer {
        struct row_embed embed;
        struct row_dense dense;
        float *forest;
    } * layers; /* a host has one of these */
};

/* Whether the network has only such layers, and ends in dense ones. */
bool fused_suits(const struct network *network);

/* `fused` needs fused_free either way. */
saep_status fused_create(const struct network *network, enum precision precision,
                         struct fused *fused, saep_error *error);
void fused_run(const struct fused *fused, float *values, size_t rows);
void fused_free(struct fused *fused);

#endif
