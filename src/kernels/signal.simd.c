#include "kernels/signal.h"

#include "kernels/simd.h"

static void dilate(const float *padded, size_t dilation, const float weights[DILATED_TAPS],
                   float *out, size_t count) {
    vec taps[DILATED_TAPS];
    UNROLL for (size_t j = 0; j < DILATED_TAPS; j++) taps[j] = vec_all(weights[j]);
    EACH_VECTOR(t, left, count, {
        vec sum = vec_all(0);
        UNROLL for (size_t j = 0; j < DILATED_TAPS; j++) sum =
            vec_fma(taps[j], vec_load_left(padded + t + j * dilation, left), sum);
        vec_store_left(out + t, sum, left);
    });
}

INLINE vec clamped(vec values, vec gain, vec offset) {
    return vec_min(vec_all(1), vec_max(vec_all(-1), vec_fma(values, gain, offset)));
}

/* Every sixteenth value shares a running sum, at any width. */
static float clamped_sum(const float *values, size_t count, float gain, float offset) {
    static const float PLACES[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const vec gains = vec_all(gain), offsets = vec_all(offset);
    vec sums[16 / LANES] = {0};
    for (; count >= 16; count -= 16, values += 16)
        UNROLL for (size_t i = 0; i < 16; i += LANES) sums[i / LANES] +=
            clamped(vec_load(values + i), gains, offsets);
    UNROLL for (size_t i = 0; i < 16; i += LANES) if (i < count) sums[i / LANES] +=
        vec_where_above(vec_all((float)count), vec_load(PLACES + i),
                        clamped(vec_load_left(values + i, count - i), gains, offsets));
    return sum_of_sixteen(sums);
}

static void distances(const float *in, size_t inputs, const float *prototypes, size_t units,
                      float *out) {
    EACH_VECTOR(unit, left, units, {
        vec sum = vec_all(0);
        for (size_t i = 0; i < inputs; i++) {
            const vec gap = vec_load_left(prototypes + i * units + unit, left) - vec_all(in[i]);
            sum += (vec)((uvec)gap & 0x7fffffffU);
        }
        vec_store_left(out + unit, sum, left);
    });
}

const struct signal_kernels ISA_NAME(signal_kernels) = {dilate, clamped_sum, distances};
