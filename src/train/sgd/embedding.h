/* How an embedding's tables are learned. */
#ifndef SAEP_TRAIN_SGD_EMBEDDING_H
#define SAEP_TRAIN_SGD_EMBEDDING_H

#include "base/random.h"
#include "train/job.h"
#include "train/sgd/tensor.h"

struct embedded {
    size_t slots, width, terms;
    size_t slot, weight, basis, shape; /* where its part of each array begins */
};

/* Learning each slot by itself would fit noise. So a feature's table is
 *     scale * (basis * coefficients + sizes . local),
 * where the basis holds a line and cosines of falling amplitude: smooth shapes are learned quickly
 * and single slots slowly. Categories have the local part alone. Only the tables are saved. */
struct embedding {
    struct embedded *features;
    size_t feature_count;
    struct tensor shapes, scales; /* per feature: coefficients then local; one scale */
    float *bases, *sizes, *unscaled;
};

saep_status embedding_create(const struct job *job, const struct layer *layer,
                             struct random *random, struct embedding *embedding, saep_error *error);
void embedding_free(struct embedding *embedding);

void embedding_tables(const struct kernels *kernels, const struct embedding *embedding,
                      float *tables);

/* From the tables' gradient, which it overwrites, to the two tensors' gradients. */
void embedding_gradients(const struct kernels *kernels, const struct embedding *embedding,
                         float *gradient);

/* One step along the tables' gradient. The recipe's sparsity then pulls each scale towards 0. */
void embedding_step(const struct kernels *kernels, const struct recipe *recipe, struct rates rates,
                    const struct embedding *embedding, float *gradient);

#endif
