/* The 2 x 2 max pool on vectors, for the `.simd.c` files whose kernels pool as they go. */
#ifndef SAEP_KERNELS_POOLING_H
#define SAEP_KERNELS_POOLING_H

#include "kernels/simd.h"

/* The largest of four in reading order, and the place of the first that is so large. */
struct pooled {
    vec best, winner;
};

INLINE struct pooled pool_of(vec first, vec second, vec third, vec fourth) {
    const vec upper = vec_max(second, first), lower = vec_max(fourth, third);
    const vec below = vec_where_above(fourth, third, vec_all(1)) + 2;
    return (struct pooled){
        vec_max(lower, upper),
        vec_max(vec_where_above(second, first, vec_all(1)), vec_where_above(lower, upper, below))};
}

/* The part of the pool's gradient that goes to `place`. */
INLINE vec pool_share(vec gradient, vec winner, int place) {
    return vec_where_equal(winner, vec_all((float)place), gradient);
}

#endif
