#include "kernels/direct.h"
#include "kernels/pooling.h"

/* A tile of pixels by one vector of units stays in registers. */
enum { TAPS = 9, TILE_HEIGHT = 2, TILE_WIDTH = 4 };

/* One vector of units of one picture. The compiler makes a version for each constant given. */
struct sweep {
    size_t channels;
    bool pooled;
    size_t picture, unit, lanes;
};

static void pad_picture(const struct direct *d, size_t picture) {
    const size_t length = d->width * d->channels, line = direct_line(d->width, d->channels);
    const float *from = d->input + picture * d->height * length;
    float *to = d->scratch + line + d->channels;
    for (size_t rows = d->height; rows > 0; rows--, from += length, to += line)
        EACH_VECTOR(i, left, length, vec_store_left(to + i, vec_load_left(from + i, left), left));
}

/* Where output row `y` begins; if pooled, `y` is the upper of the two rows that it comes from. */
INLINE size_t row_start(const struct direct *d, struct sweep s, size_t y) {
    const int halved = s.pooled;
    const size_t row = s.picture * (d->height >> halved) + (y >> halved);
    return row * (d->width >> halved) * d->units + s.unit;
}

/* Each pixel is fetched once, for all the outputs whose taps reach it. */
INLINE void convolve_tile(const float *corner, size_t line, size_t channels, const vec *weights,
                          vec sums[TILE_HEIGHT][TILE_WIDTH]) {
    for (size_t channel = 0; channel < channels; channel++, weights += TAPS) {
        const float *row = corner + channel;
        UNROLL
        for (int y = 0; y < TILE_HEIGHT + 2; y++, row += line) {
            OPAQUE(row);
            UNROLL
            for (int x = 0; x < TILE_WIDTH + 2; x++) {
                const vec pixel = vec_all(row[x * channels]);
                UNROLL
                for (int tap = 0; tap < TAPS; tap++) {
                    const int down = y - tap / 3, across = x - tap % 3;
                    if (down >= 0 && down < TILE_HEIGHT && across >= 0 && across < TILE_WIDTH)
                        sums[down][across] = vec_fma(pixel, weights[tap], sums[down][across]);
                }
            }
        }
    }
}

/* The first `rows` by `columns` pixels of the tile whose output begins at `at`. */
INLINE void store_tile(const struct direct *d, struct sweep s, vec sums[TILE_HEIGHT][TILE_WIDTH],
                       size_t rows, size_t columns, size_t at) {
    const vec bound = vec_all(d->relu ? 0 : -__builtin_inff());
    UNROLL
    for (size_t x = 0; x < TILE_WIDTH; x += 1 + s.pooled, at += d->units) {
        if (x + s.pooled >= columns)
            break;
        if (!s.pooled) {
            vec_store_left(d->output + at, vec_max(bound, sums[0][x]), s.lanes);
            if (rows > 1)
                vec_store_left(d->output + at + d->width * d->units, vec_max(bound, sums[1][x]),
                               s.lanes);
            continue;
        }
        const struct pooled top = pool_of(sums[0][x], sums[0][x | 1], sums[1][x], sums[1][x | 1]);
        vec_store_left(d->output + at, vec_max(bound, top.best), s.lanes);
        if (d->winners)
            vec_store_left(d->winners + at, top.winner, s.lanes);
    }
}

INLINE void convolve_sweep(const struct direct *given, struct sweep s, const vec *weights,
                           vec bias) {
    const struct direct d = *given;
    const size_t line = direct_line(d.width, s.channels);
    for (size_t y = 0; y + s.pooled < d.height; y += TILE_HEIGHT) {
        size_t at = row_start(&d, s, y);
        for (size_t x = 0; x + s.pooled < d.width; x += TILE_WIDTH) {
            vec sums[TILE_HEIGHT][TILE_WIDTH] = {{bias, bias, bias, bias},
                                                 {bias, bias, bias, bias}};
            convolve_tile(d.scratch + y * line + x * s.channels, line, s.channels, weights, sums);
            if (x + TILE_WIDTH <= d.width && y + TILE_HEIGHT <= d.height)
                store_tile(&d, s, sums, TILE_HEIGHT, TILE_WIDTH, at);
            else
                store_tile(&d, s, sums, d.height - y, d.width - x, at);
            at += (TILE_WIDTH >> s.pooled) * d.units;
        }
    }
}

INLINE vec gated(const struct direct *d, const float *gradient, size_t at, size_t lanes) {
    const vec value = vec_load_left(gradient + at, lanes);
    return d->relu ? vec_where_above(vec_load_left(d->output + at, lanes), vec_all(0), value)
                   : value;
}

/* The gradients of 2 x 2 outputs; gives their sum. */
INLINE vec load_square(const struct direct *d, struct sweep s, const float *gradient, size_t at,
                       size_t rows, size_t columns, vec square[2][2]) {
    if (s.pooled) {
        const vec value = gated(d, gradient, at, s.lanes);
        const vec winner = vec_load_left(d->winners + at, s.lanes);
        UNROLL
        for (int k = 0; k < 4; k++)
            square[k / 2][k % 2] = pool_share(value, winner, k);
        return value;
    }
    UNROLL
    for (size_t k = 0; k < 4; k++)
        square[k / 2][k % 2] =
            k / 2 < rows && k % 2 < columns
                ? gated(d, gradient, at + (k / 2 * d->width + k % 2) * d->units, s.lanes)
                : vec_all(0);
    return (square[0][0] + square[0][1]) + (square[1][0] + square[1][1]);
}

INLINE void add_square(const float *row, size_t line, size_t channels, vec square[2][2],
                       vec *sums) {
    UNROLL
    for (int y = 0; y < 4; y++, row += line) {
        OPAQUE(row);
        UNROLL
        for (int x = 0; x < 4; x++) {
            const vec pixel = vec_all(row[x * channels]);
            UNROLL
            for (int tap = 0; tap < TAPS; tap++) {
                const int down = y - tap / 3, across = x - tap % 3;
                if (down >= 0 && down < 2 && across >= 0 && across < 2)
                    sums[tap] = vec_fma(pixel, square[down][across], sums[tap]);
            }
        }
    }
}

/* One channel's nine taps; gives the sum of the output's gradient. */
INLINE vec gradient_sweep(const struct direct *given, struct sweep s, const float *plane,
                          const float *gradient, float *weight_gradient) {
    const struct direct d = *given;
    const size_t line = direct_line(d.width, s.channels);
    vec sums[TAPS], square[2][2], total = vec_all(0);
    UNROLL
    for (size_t tap = 0; tap < TAPS; tap++)
        sums[tap] = vec_load_left(weight_gradient + tap * s.channels * d.units, s.lanes);
    for (size_t y = 0; y + s.pooled < d.height; y += 2) {
        const float *corner = plane + y * line;
        size_t at = row_start(&d, s, y);
        for (size_t squares = d.width / 2; squares > 0; squares--) {
            total += load_square(&d, s, gradient, at, d.height - y, 2, square);
            add_square(corner, line, s.channels, square, sums);
            corner += 2 * s.channels;
            at += (2 >> s.pooled) * d.units;
        }
        if (!s.pooled && d.width % 2) {
            total += load_square(&d, s, gradient, at, d.height - y, 1, square);
            add_square(corner, line, s.channels, square, sums);
        }
    }
    UNROLL
    for (size_t tap = 0; tap < TAPS; tap++)
        vec_store_left(weight_gradient + tap * s.channels * d.units, sums[tap], s.lanes);
    return total;
}

/* Grey and colour pictures with whole vectors of units get versions of their own. */
#define SPECIALISED(sweep, ...)                                                                    \
    do {                                                                                           \
        if ((sweep).lanes != LANES || (sweep).channels % 2 == 0) {                                 \
            EITHER_WAY(sweep, (sweep).channels, (sweep).lanes, __VA_ARGS__);                       \
        } else if ((sweep).channels == 1) {                                                        \
            EITHER_WAY(sweep, 1, LANES, __VA_ARGS__);                                              \
        } else {                                                                                   \
            EITHER_WAY(sweep, 3, LANES, __VA_ARGS__);                                              \
        }                                                                                          \
    } while (0)
#define EITHER_WAY(given, channels, lanes, ...)                                                    \
    if ((given).pooled) {                                                                          \
        const struct sweep fixed = {channels, true, (given).picture, (given).unit, lanes};         \
        __VA_ARGS__;                                                                               \
    } else {                                                                                       \
        const struct sweep fixed = {channels, false, (given).picture, (given).unit, lanes};        \
        __VA_ARGS__;                                                                               \
    }

static void convolve_vector(const struct direct *d, struct sweep s, const float *weights,
                            const float *biases) {
    vec taps[DIRECT_CHANNELS * TAPS];
    for (size_t channel = 0; channel < s.channels; channel++)
        for (size_t tap = 0; tap < TAPS; tap++)
            taps[channel * TAPS + tap] =
                vec_load_left(weights + (tap * s.channels + channel) * d->units + s.unit, s.lanes);
    SPECIALISED(s, convolve_sweep(d, fixed, taps, vec_load_left(biases + s.unit, s.lanes)));
}

static void gradient_vector(const struct direct *d, struct sweep s, const float *output_gradient,
                            float *weight_gradient, float *bias_gradient) {
    vec total = vec_all(0);
    for (size_t channel = 0; channel < s.channels; channel++)
        SPECIALISED(s, total = gradient_sweep(d, fixed, d->scratch + channel, output_gradient,
                                              weight_gradient + channel * d->units + s.unit));
    vec_store_left(bias_gradient + s.unit, vec_load_left(bias_gradient + s.unit, s.lanes) + total,
                   s.lanes);
}

static struct sweep sweep_of(const struct direct *d, size_t picture, size_t unit) {
    return (struct sweep){d->channels, d->pooled, picture, unit, MIN(LANES, d->units - unit)};
}

static void convolve(const struct direct *d, const float *weights, const float *biases) {
    memset(d->scratch, 0, direct_scratch(d->height, d->width, d->channels) * sizeof(float));
    for (size_t picture = 0; picture < d->pictures; picture++) {
        pad_picture(d, picture);
        for (size_t unit = 0; unit < d->units; unit += LANES)
            convolve_vector(d, sweep_of(d, picture, unit), weights, biases);
    }
}

static void gradient(const struct direct *d, const float *output_gradient, float *weight_gradient,
                     float *bias_gradient) {
    memset(d->scratch, 0, direct_scratch(d->height, d->width, d->channels) * sizeof(float));
    for (size_t picture = 0; picture < d->pictures; picture++) {
        pad_picture(d, picture);
        for (size_t unit = 0; unit < d->units; unit += LANES)
            gradient_vector(d, sweep_of(d, picture, unit), output_gradient, weight_gradient,
                            bias_gradient);
    }
}

const struct direct_kernels ISA_NAME(direct_kernels) = {convolve, gradient};
