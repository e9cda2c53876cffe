/* The optimisers' steps. */
#ifndef SAEP_KERNELS_UPDATE_H
#define SAEP_KERNELS_UPDATE_H

#include "kernels/isa.h"

enum update_rule {
    UPDATE_MOMENTUM, /* v = momentum * v + g; w -= rate * v */
    UPDATE_RMSPROP,  /* s = decay * s + (1 - decay) * g^2; w -= rate * g / sqrt(s) */
    UPDATE_ADAM,     /* as RMSProp, with v = momentum * v + (1 - momentum) * g in place of g */
    UPDATE_NESTEROV  /* for Muon: v = momentum * v + g; g += momentum * v; w only shrinks */
};

struct update {
    size_t count;
    float *weights, *gradients;
    float *velocities, *squares; /* running averages of the gradient and of its square */
    float rate;
    float shrink; /* weight decay: the weights are first multiplied by it */
    float momentum, square_decay;
};

#define UPDATE_EPSILON 1e-16F /* under the root */

struct update_kernels {
    void (*step)(enum update_rule rule, const struct update *update);
};

ISA_DECLARE(update_kernels);

#endif
