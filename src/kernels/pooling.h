/* The 2 x 2 max pool on vectors, for the `.simd.c` files whose kernels pool as they go. */
#ifndef SAEP_KERNELS_POOLING_H
#define SAEP_KERNELS_POOLING_H

#include "kernels/simd.h"

/* The largest of four in reading order, and the place of the first that is so large. */
struct pooled {
    vec best, winner;
};

INLINE struct pooled pool_of(vec first, vec second, vec third, vec fourth) {
    const vec later[] = {second, third, fourth};
    struct pooled pooled = {first, vec_all(0)};
    UNROLL
    for (int k = 0; k < 3; k++) {
        const vec place = vec_where_above(later[k], pooled.best, vec_all((float)(k + 1)));
        pooled.winner = vec_max(pooled.winner, place);
        pooled.best = vec_max(later[k], pooled.best);
    }
    return pooled;
}

/* The part of the pool's gradient that goes to `place`. */
INLINE vec pool_share(vec gradient, vec winner, int place) {
    return vec_where_equal(winner, vec_all((float)place), gradient);
}

#endif
