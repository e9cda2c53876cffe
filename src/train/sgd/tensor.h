/* An array that an optimiser moves. */
#ifndef SAEP_TRAIN_SGD_TENSOR_H
#define SAEP_TRAIN_SGD_TENSOR_H

#include "kernels/kernels.h"
#include "train/recipe.h"

struct tensor {
    size_t count;
    float *values; /* borrowed */
    float *gradients, *velocities, *squares;
    float rate, decay; /* relative to the recipe's */
    size_t columns;    /* not 0: a hidden matrix, for Muon */
    float *scratch;
};

/* What the schedule gives one step. */
struct rates {
    float rate, fade;
    float correction; /* of Adam's averages, which start at 0 */
    int step;
};

/* Muon's iteration: see tensor.c. */
enum { MUON_ITERATIONS = 3 };
#define MUON_A 3.4445F
#define MUON_B (-4.7750F)
#define MUON_C 2.0315F

enum update_rule tensor_rule(const struct tensor *tensor, const struct recipe *recipe);

/* Allocates what the optimiser needs, given the count and the columns. */
saep_status tensor_prepare(struct tensor *tensor, const struct recipe *recipe, saep_error *error);
void tensor_free(struct tensor *tensor);

/* One step along `gradients`, which it may overwrite. */
void tensor_step(const struct kernels *kernels, const struct recipe *recipe, struct rates rates,
                 const struct tensor *tensor, float *gradients);

#endif
