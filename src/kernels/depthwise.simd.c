#include "kernels/depthwise.h"
#include "kernels/activations.h"

/* A tile of outputs stays in registers for all taps: some points of a run, which share each weight,
 * or more channels of a lone point. */
enum { RUN_POINTS = 4, RUN_VECTORS = 2, LONE_VECTORS = 4 };

struct tile {
    int points, vectors;
    size_t lanes; /* of each vector */
};

INLINE void store_tile(const struct depthwise_run *run, struct tile tile,
                       enum activation activation, vec sums[RUN_POINTS][LONE_VECTORS], float *out) {
    UNROLL
    for (int p = 0; p < tile.points; p++, out += run->out_step) {
        UNROLL
        for (size_t v = 0; v < (size_t)tile.vectors; v++) {
            const vec sum = sums[p][v];
            vec_store_left(out + v * LANES,
                           activation == ACTIVATION_RELU ? vec_max(sum, vec_all(0))
                           : activation                  ? vec_activated(activation, sum)
                                                         : sum,
                           tile.lanes);
        }
    }
}

INLINE void convolve_tile(const struct taps *t, const struct depthwise_run *run, struct tile tile,
                          size_t point, size_t channel) {
    const float *in = run->in + point * run->in_step + channel, *weights = run->weights + channel;
    vec sums[RUN_POINTS][LONE_VECTORS];
    UNROLL
    for (int v = 0; v < tile.vectors; v++) {
        UNROLL
        for (int p = 0; p < tile.points; p++)
            sums[p][v] = vec_load_left(run->biases + channel + (size_t)v * LANES, tile.lanes);
    }
    for (size_t y = t->rows; y > 0; y--, in += t->input_row, weights += t->weight_row) {
        const float *values = in, *tap = weights;
        for (size_t x = t->columns; x > 0;
             x--, values += t->input_column, tap += t->weight_column) {
            UNROLL
            for (size_t v = 0; v < (size_t)tile.vectors; v++) {
                const vec weight = vec_load_left(tap + v * LANES, tile.lanes);
                UNROLL
                for (int p = 0; p < tile.points; p++)
                    sums[p][v] =
                        vec_fma(vec_load_left(values + p * run->in_step + v * LANES, tile.lanes),
                                weight, sums[p][v]);
            }
        }
    }
    float *out = run->out + point * run->out_step + channel;
    if (run->relu)
        store_tile(run, tile, ACTIVATION_RELU, sums, out);
    else if (run->hard == ACTIVATION_RELU6)
        store_tile(run, tile, ACTIVATION_RELU6, sums, out);
    else if (run->hard)
        store_tile(run, tile, ACTIVATION_HARD_SWISH, sums, out);
    else
        store_tile(run, tile, ACTIVATION_NONE, sums, out);
}

/* A ragged end of the channels overlaps the vector before it, which is quicker than masking. */
INLINE void convolve_points(const struct taps *t, const struct depthwise_run *run, int points,
                            int vectors, size_t point) {
    const size_t span = (size_t)vectors * LANES;
    size_t channel = 0;
    for (; channel + span <= t->channels; channel += span)
        convolve_tile(t, run, (struct tile){points, vectors, LANES}, point, channel);
    if (t->channels < LANES)
        convolve_tile(t, run, (struct tile){points, 1, t->channels}, point, 0);
    for (; t->channels >= LANES && channel < t->channels; channel += LANES)
        convolve_tile(t, run, (struct tile){points, 1, LANES}, point,
                      MIN(channel, t->channels - LANES));
}

static void convolve(const struct taps *taps, const struct depthwise_run *given) {
    const struct taps t = *taps;
    const struct depthwise_run run = *given;
    size_t point = 0;
    for (; point + RUN_POINTS <= run.points; point += RUN_POINTS)
        convolve_points(&t, &run, RUN_POINTS, RUN_VECTORS, point);
    if (run.points - point == 3)
        convolve_points(&t, &run, 3, RUN_VECTORS, point);
    else if (run.points - point == 2)
        convolve_points(&t, &run, 2, LONE_VECTORS, point);
    else if (point < run.points)
        convolve_points(&t, &run, 1, LONE_VECTORS, point);
}

INLINE void add_product(float *to, const float *factor, vec other, size_t left) {
    vec_store_left(to, vec_fma(vec_load_left(factor, left), other, vec_load_left(to, left)), left);
}

static void gradient_at(const struct taps *taps, const float *in, const float *weights,
                        const float *gradient, float *in_gradient, float *weight_gradient) {
    const struct taps t = *taps;
    EACH_VECTOR(k, left, t.channels, {
        const vec slope = vec_load_left(gradient + k, left);
        for (size_t y = 0; y < t.rows; y++)
            for (size_t x = 0; x < t.columns; x++) {
                const size_t point = y * t.input_row + x * t.input_column + k;
                const size_t tap = y * t.weight_row + x * t.weight_column + k;
                add_product(weight_gradient + tap, in + point, slope, left);
                if (in_gradient)
                    add_product(in_gradient + point, weights + tap, slope, left);
            }
    });
}

const struct depthwise_kernels ISA_NAME(depthwise_kernels) = {convolve, gradient_at};
