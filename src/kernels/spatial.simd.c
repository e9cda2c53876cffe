#include "kernels/spatial.h"
#include "kernels/pooling.h"

#include <math.h>

/* Where the two input rows of output row `line` begin, counting lines through all pictures. */
INLINE size_t line_start(const struct pooling *p, size_t line) {
    const size_t lines = p->height / 2;
    return (line / lines * p->height + line % lines * 2) * p->width * p->channels;
}

static void max_pool(const struct pooling *p, const float *input, float *output, float *winners) {
    const size_t channels = p->channels, below = p->width * channels;
    size_t out = 0;
    for (size_t line = 0; line < p->pictures * (p->height / 2); line++) {
        const float *in = input + line_start(p, line);
        for (size_t x = 0; x < p->width / 2; x++, in += 2 * channels, out += channels)
            EACH_VECTOR(i, left, channels, {
                const float *upper = in + i;
                const float *lower = upper + below;
                const struct pooled top =
                    pool_of(vec_load_left(upper, left), vec_load_left(upper + channels, left),
                            vec_load_left(lower, left), vec_load_left(lower + channels, left));
                vec_store_left(output + out + i, top.best, left);
                if (winners)
                    vec_store_left(winners + out + i, top.winner, left);
            });
    }
}

static void max_pool_gradient(const struct pooling *p, const float *output_gradient,
                              const float *winners, float *input_gradient) {
    const size_t channels = p->channels, below = p->width * channels;
    if (p->height % 2 || p->width % 2)
        memset(input_gradient, 0, p->pictures * p->height * below * sizeof(float));
    size_t out = 0;
    for (size_t line = 0; line < p->pictures * (p->height / 2); line++) {
        float *in = input_gradient + line_start(p, line);
        for (size_t x = 0; x < p->width / 2; x++, in += 2 * channels, out += channels)
            EACH_VECTOR(i, left, channels, {
                const vec gradient = vec_load_left(output_gradient + out + i, left);
                const vec winner = vec_load_left(winners + out + i, left);
                UNROLL
                for (size_t k = 0; k < 4; k++)
                    vec_store_left(in + k / 2 * below + k % 2 * channels + i,
                                   pool_share(gradient, winner, (int)k), left);
            });
    }
}

/* A whole window of 3 x 3 is compiled in. */
enum { USUAL_SIDE = 3 };
#define UNROLL_USUAL _Pragma("GCC unroll 3")

INLINE bool is_usual(const struct patch *patch) {
    return patch->rows == USUAL_SIDE && patch->columns == USUAL_SIDE;
}

INLINE struct patch as_usual(const struct patch *patch) {
    return (struct patch){patch->values, USUAL_SIDE, USUAL_SIDE, patch->channels, patch->line};
}

INLINE void largest_of(struct patch p, float *output) {
    EACH_VECTOR(i, left, p.channels, {
        vec best = vec_load_left(p.values + i, left);
        UNROLL_USUAL for (size_t y = 0; y < p.rows; y++)
            UNROLL_USUAL for (size_t x = 0; x < p.columns; x++) best =
                vec_max(vec_load_left(p.values + y * p.line + x * p.channels + i, left), best);
        vec_store_left(output + i, best, left);
    });
}

INLINE void largest_gradient_of(struct patch p, const float *output, const float *output_gradient,
                                float *input_gradient) {
    EACH_VECTOR(i, left, p.channels, {
        const vec best = vec_load_left(output + i, left);
        vec rest = vec_load_left(output_gradient + i, left);
        UNROLL_USUAL for (size_t y = 0; y < p.rows; y++)
            UNROLL_USUAL for (size_t x = 0; x < p.columns; x++) {
            const size_t at = y * p.line + x * p.channels + i;
            const vec share = vec_where_equal(vec_load_left(p.values + at, left), best, rest);
            vec_store_left(input_gradient + at, vec_load_left(input_gradient + at, left) + share,
                           left);
            rest -= share;
        }
    });
}

static void largest(const struct patch *patch, float *output) {
    if (is_usual(patch))
        largest_of(as_usual(patch), output);
    else
        largest_of(*patch, output);
}

static void largest_gradient(const struct patch *patch, const float *output,
                             const float *output_gradient, float *input_gradient) {
    if (is_usual(patch))
        largest_gradient_of(as_usual(patch), output, output_gradient, input_gradient);
    else
        largest_gradient_of(*patch, output, output_gradient, input_gradient);
}

/* Channels go in groups, whose sums live on the stack. Rows go in short runs: a vector of channels
 * keeps its constants in registers for one, and memory is still read nearly in order. */
enum { GROUP = 128, RUN = 4 };

/* Runs the body for each row of a run, with `at` as its place. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define EACH_ROW(norm, top, channel, at, ...)                                                      \
    do {                                                                                           \
        size_t at = (top) * (norm).channels + (channel);                                           \
        _Pragma("GCC unroll 4") for (size_t rows = MIN(RUN, (norm).rows - (top)); rows > 0;        \
                                     rows--, at += (norm).channels) {                              \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
    } while (0)
// NOLINTEND(bugprone-macro-parentheses)

INLINE void add_to(float *sums, vec more) {
    vec_store(sums, vec_load(sums) + more);
}

static void measure_group(const struct norm *given, const float *input, size_t first,
                          size_t count) {
    const struct norm norm = *given;
    /* Sums are taken around the first row, so that a large mean does not drown the variance. */
    float sums[GROUP] = {0}, squares[GROUP] = {0};
    for (size_t top = 0; top < norm.rows; top += RUN)
        EACH_VECTOR(i, left, count, {
            const vec centre = vec_load_left(input + first + i, left);
            vec sum = vec_all(0);
            vec square = vec_all(0);
            EACH_ROW(norm, top, first + i, at, {
                const vec x = vec_load_left(input + at, left) - centre;
                sum += x;
                square = vec_fma(x, x, square);
            });
            add_to(sums + i, sum);
            add_to(squares + i, square);
        });
    for (size_t i = 0; i < count; i++) {
        const float mean = sums[i] / (float)norm.rows;
        const float variance = MAX(0, squares[i] / (float)norm.rows - mean * mean);
        norm.means[first + i] = input[first + i] + mean;
        norm.scales[first + i] = 1 / sqrtf(variance + NORM_EPSILON);
    }
}

/* y = max(bound, (x - mean) * slope + shift) */
struct line {
    vec mean, slope, shift, bound;
};

INLINE struct line line_of(const struct norm *norm, size_t channel, size_t left) {
    const vec scale = vec_load_left(norm->scales + channel, left);
    return (struct line){vec_load_left(norm->means + channel, left),
                         norm->gains ? scale * vec_load_left(norm->gains + channel, left) : scale,
                         vec_load_left(norm->shifts + channel, left),
                         vec_all(norm->relu ? 0 : -INFINITY)};
}

static void normalise(const struct norm *given, const float *input, float *output) {
    const struct norm norm = *given;
    for (size_t first = 0; first < norm.channels; first += GROUP)
        measure_group(&norm, input, first, MIN(GROUP, norm.channels - first));
    for (size_t top = 0; top < norm.rows; top += RUN)
        EACH_VECTOR(i, left, norm.channels, {
            const struct line l = line_of(&norm, i, left);
            EACH_ROW(norm, top, i, at, {
                const vec y = vec_fma(vec_load_left(input + at, left) - l.mean, l.slope, l.shift);
                vec_store_left(output + at, vec_max(l.bound, y), left);
            });
        });
}

/* The output's gradient, through the ReLU. */
INLINE vec gated(struct line l, vec centred, vec gradient) {
    return vec_where_above(vec_fma(centred, l.slope, l.shift), l.bound, gradient);
}

/* dx = slope * (g - mean(g) - x * mean(g * x)), with x standardised */
static void normalise_gradient(const struct norm *given, const float *input,
                               const float *output_gradient, float *shift_gradient,
                               float *input_gradient) {
    const struct norm norm = *given;
    const float share = -1 / (float)norm.rows;
    for (size_t first = 0; first < norm.channels; first += GROUP) {
        const size_t count = MIN(GROUP, norm.channels - first);
        float sums[GROUP] = {0}, products[GROUP] = {0};
        for (size_t top = 0; top < norm.rows; top += RUN)
            EACH_VECTOR(i, left, count, {
                const struct line l = line_of(&norm, first + i, left);
                vec sum = vec_all(0);
                vec product = vec_all(0);
                EACH_ROW(norm, top, first + i, at, {
                    const vec x = vec_load_left(input + at, left) - l.mean;
                    const vec g = gated(l, x, vec_load_left(output_gradient + at, left));
                    sum += g;
                    product = vec_fma(g, x, product);
                });
                add_to(sums + i, sum);
                add_to(products + i, product);
            });
        for (size_t i = 0; i < count; i++) {
            const float scale = norm.scales[first + i], product = products[i] * scale;
            shift_gradient[first + i] += sums[i];
            if (norm.gains)
                norm.gain_gradient[first + i] += product;
            sums[i] *= share;
            products[i] = product * share * scale;
        }
        for (size_t top = 0; top < norm.rows; top += RUN)
            EACH_VECTOR(i, left, count, {
                const struct line l = line_of(&norm, first + i, left);
                const vec pull = vec_load(sums + i);
                const vec tilt = vec_load(products + i);
                EACH_ROW(norm, top, first + i, at, {
                    const vec x = vec_load_left(input + at, left) - l.mean;
                    const vec g = gated(l, x, vec_load_left(output_gradient + at, left));
                    vec_store_left(input_gradient + at, (vec_fma(x, tilt, pull) + g) * l.slope,
                                   left);
                });
            });
    }
}

const struct spatial_kernels ISA_NAME(spatial_kernels) = {
    max_pool, max_pool_gradient, largest, largest_gradient, normalise, normalise_gradient};
