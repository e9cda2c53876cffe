/* For `.simd.c` files: the activations that are cheap enough to apply to a sum in its register. */
#ifndef SAEP_KERNELS_ACTIVATIONS_H
#define SAEP_KERNELS_ACTIVATIONS_H

#include "kernels/elementwise.h"
#include "kernels/simd.h"

/* With the bounds first, a NaN passes through and training can notice it. */
INLINE vec vec_hard_sigmoid(vec x) {
    return vec_min(vec_all(1), vec_max(vec_all(0), vec_fma(x, vec_all(1.0F / 6), vec_all(0.5F))));
}

/* ReLU, ReLU6 or hard swish. */
INLINE vec vec_activated(enum activation activation, vec x) {
    if (activation == ACTIVATION_HARD_SWISH)
        return x * vec_hard_sigmoid(x);
    x = vec_max(vec_all(0), x);
    return activation == ACTIVATION_RELU6 ? vec_min(vec_all(6), x) : x;
}

#endif
