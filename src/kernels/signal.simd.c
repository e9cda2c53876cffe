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

static void depthwise(const struct taps *taps, const float *in, const float *weights,
                      const float *biases, bool relu, float *out) {
    const struct taps t = *taps;
    EACH_VECTOR(k, left, t.channels, {
        vec sum = vec_load_left(biases + k, left);
        for (size_t y = 0; y < t.rows; y++)
            for (size_t x = 0; x < t.columns; x++)
                sum = vec_fma(vec_load_left(in + y * t.input_row + x * t.input_column + k, left),
                              vec_load_left(weights + y * t.weight_row + x * t.channels + k, left),
                              sum);
        vec_store_left(out + k, relu ? vec_max(sum, vec_all(0)) : sum, left);
    });
}

INLINE void add_product(float *to, const float *factor, vec other, size_t left) {
    vec_store_left(to, vec_fma(vec_load_left(factor, left), other, vec_load_left(to, left)), left);
}

static void depthwise_gradient(const struct taps *taps, const float *in, const float *weights,
                               const float *gradient, float *in_gradient, float *weight_gradient) {
    const struct taps t = *taps;
    EACH_VECTOR(k, left, t.channels, {
        const vec slope = vec_load_left(gradient + k, left);
        for (size_t y = 0; y < t.rows; y++)
            for (size_t x = 0; x < t.columns; x++) {
                const size_t point = y * t.input_row + x * t.input_column + k;
                const size_t tap = y * t.weight_row + x * t.channels + k;
                add_product(weight_gradient + tap, in + point, slope, left);
                if (in_gradient)
                    add_product(in_gradient + point, weights + tap, slope, left);
            }
    });
}

const struct signal_kernels ISA_NAME(signal_kernels) = {dilate, clamped_sum, distances, depthwise,
                                                        depthwise_gradient};
