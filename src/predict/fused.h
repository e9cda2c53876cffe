/* A network of embeddings and dense layers, arranged for the row kernels. Embeddings are looked up
 * several at once, layers that read the pixels become one wide layer, and places are used again. */
#ifndef SAEP_PREDICT_FUSED_H
#define SAEP_PREDICT_FUSED_H

#include "kernels/row.h"
#include "model/precision.h"

struct fused_step {
    struct row_embed embed; /* if it has features; else */
    struct row_dense dense;
};

/* A row's input goes at place 0, followed by zeros up to a multiple of ROW_PAD. */
struct fused {
    const struct row_kernels *kernels;
    struct fused_step *steps;
    int step_count;
    size_t stride;   /* floats per row */
    size_t *outputs; /* by layer: its first place. Only unread layers' values last to the end. */
};

/* Whether the network has only such layers, and ends in dense ones. */
bool fused_suits(const struct network *network);

/* Whether a dense layer is computed as dot products; and whether its inputs are often 0. */
bool fused_is_narrow(const struct network *network, const struct layer *layer);
bool fused_is_sparse(const struct network *network, const struct layer *layer);

/* `fused` needs fused_free either way. */
saep_status fused_create(const struct network *network, enum precision precision,
                         struct fused *fused, saep_error *error);
void fused_run(const struct fused *fused, float *values, size_t rows);
void fused_free(struct fused *fused);

#endif
