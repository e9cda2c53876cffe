#include "kernels/update.h"
#include "kernels/simd.h"

/* Halving the exponent, then Newton's method twice: within 5e-6, several times as fast as a root
 * and a division, and unlike the processors' own estimates the same everywhere. */
INLINE vec inverse_root(vec x) {
    vec y = (vec)(0x5f375a86U - ((uvec)x >> 1));
    const vec half = x * -0.5F;
    y *= vec_fma(half * y, y, vec_all(1.5F));
    return y * vec_fma(half * y, y, vec_all(1.5F));
}

INLINE void step_by(enum update_rule rule, struct update u) {
    EACH_VECTOR(i, left, u.count, {
        const vec gradient = vec_load_left(u.gradients + i, left);
        vec direction = gradient;
        if (rule != UPDATE_RMSPROP) {
            direction = vec_fma(vec_all(u.momentum), vec_load_left(u.velocities + i, left),
                                rule == UPDATE_ADAM ? gradient * (1 - u.momentum) : gradient);
            vec_store_left(u.velocities + i, direction, left);
        }
        if (rule == UPDATE_RMSPROP || rule == UPDATE_ADAM) {
            const vec square = vec_fma(gradient * (1 - u.square_decay), gradient,
                                       vec_load_left(u.squares + i, left) * u.square_decay);
            vec_store_left(u.squares + i, square, left);
            direction *= inverse_root(square + UPDATE_EPSILON);
        }
        vec weight = vec_load_left(u.weights + i, left) * u.shrink;
        if (rule == UPDATE_NESTEROV)
            vec_store_left(u.gradients + i, vec_fma(vec_all(u.momentum), direction, gradient),
                           left);
        else
            weight = vec_fma(vec_all(-u.rate), direction, weight);
        vec_store_left(u.weights + i, weight, left);
    });
}

static void step(enum update_rule rule, const struct update *update) {
    if (rule == UPDATE_MOMENTUM)
        step_by(UPDATE_MOMENTUM, *update);
    else if (rule == UPDATE_RMSPROP)
        step_by(UPDATE_RMSPROP, *update);
    else if (rule == UPDATE_ADAM)
        step_by(UPDATE_ADAM, *update);
    else
        step_by(UPDATE_NESTEROV, *update);
}

const struct update_kernels ISA_NAME(update_kernels) = {step};
