#include "kernels/direct.h"
#include "kernels/pooling.h"

/* Two rows go at a time, by Winograd's F(2, 3) down the picture: the four rows that they read
 * become four lines, each of which meets three taps. That leaves two thirds of the products. */
enum { LINES = 4, TAPS = 3, TILE_WIDTH = 4, GREY_ROWS = DIRECT_LINES - 3 };

/* Two rows of outputs, for one vector of units. The compiler makes a version for each constant. */
struct sweep {
    size_t channels, lanes;
    bool pooled;
    size_t at, rows; /* where they begin in the output, and how many of the two there are */
};

/* The parts of the scratch. */
struct room {
    float *filters; /* [vectors of units][channels][LINES][TAPS][LANES], or their gradients */
    float *slopes;  /* [columns][LINES][LANES]: the outputs' gradients, transformed */
    float *lines;   /* the last stays 0 */
    size_t line;
};

static struct room clear_room(const struct direct *d) {
    float *slopes = d->scratch + direct_filters(d->channels, d->units);
    const struct room room = {d->scratch, slopes, slopes + direct_slopes(d->width),
                              direct_line(d->width, d->channels)};
    memset(room.lines, 0, DIRECT_LINES * room.line * sizeof(float));
    return room;
}

INLINE float *filter_at(const struct direct *d, const struct room *room, size_t unit,
                        size_t channel) {
    return room->filters + (unit * d->channels + channel * LANES) * LINES * TAPS;
}

/* Zeros beyond the picture, where `y` may have wrapped. */
INLINE const float *row_at(const struct direct *d, const struct room *room, size_t picture,
                           size_t y) {
    return y < d->height ? d->input + (picture * d->height + y) * d->width * d->channels
                         : room->lines + (DIRECT_LINES - 1) * room->line;
}

INLINE void transform_rows(const float *const *rows, size_t at, size_t left, float *to,
                           size_t line) {
    vec x[LINES];
    UNROLL
    for (int i = 0; i < LINES; i++)
        x[i] = vec_load_left(rows[i] + at, left);
    vec_store_left(to + at, x[0] - x[2], left);
    vec_store_left(to + at + line, x[1] + x[2], left);
    vec_store_left(to + at + 2 * line, x[2] - x[1], left);
    vec_store_left(to + at + 3 * line, x[3] - x[1], left);
}

/* A ragged end overlaps the vector before it, which is quicker than masking. */
static void fill_lines(const struct direct *d, const struct room *room, size_t picture, size_t y) {
    const size_t length = d->width * d->channels, line = room->line;
    const float *rows[LINES];
    UNROLL
    for (size_t i = 0; i < LINES; i++)
        rows[i] = row_at(d, room, picture, y + i - 1);
    float *to = room->lines + d->channels;
    for (size_t at = 0; at + LANES < length; at += LANES)
        transform_rows(rows, at, LANES, to, line);
    transform_rows(rows, length - MIN(length, LANES), length, to, line);
}

INLINE struct sweep sweep_of(const struct direct *d, size_t picture, size_t y, size_t unit) {
    const size_t row = picture * (d->height >> d->pooled) + (y >> d->pooled);
    return (struct sweep){d->channels, MIN(LANES, d->units - unit), d->pooled,
                          row * (d->width >> d->pooled) * d->units + unit, MIN(2, d->height - y)};
}

/* Adds two of the lines to a tile's two rows. Each value is fetched once for its three taps. */
INLINE void add_lines(const float *corner, size_t line, size_t channels, const float *filter,
                      int upper, int lower, vec sums[2][TILE_WIDTH]) {
    _Pragma("GCC unroll 3") for (size_t channel = 0; channel < channels; channel++) {
        UNROLL
        for (int row = 0; row < 2; row++) {
            const size_t which = (size_t)(row ? lower : upper);
            const float *values = corner + which * line + channel;
            vec taps[TAPS];
            OPAQUE(values);
            UNROLL
            for (size_t tap = 0; tap < TAPS; tap++) {
                taps[tap] = vec_load(filter + ((channel * LINES + which) * TAPS + tap) * LANES);
                IN_REGISTER(taps[tap]);
            }
            UNROLL
            for (int x = 0; x < TILE_WIDTH + 2; x++) {
                const vec value = vec_all(values[x * channels]);
                UNROLL
                for (int tap = 0; tap < TAPS; tap++)
                    if (x - tap >= 0 && x - tap < TILE_WIDTH)
                        sums[row][x - tap] = vec_fma(value, taps[tap], sums[row][x - tap]);
            }
        }
    }
}

/* The first `columns` of the tile whose output begins at `at`. */
INLINE void store_tile(const struct direct *d, struct sweep s, vec sums[2][TILE_WIDTH],
                       size_t columns, size_t at) {
    const vec bound = vec_all(d->relu ? 0 : -__builtin_inff());
    UNROLL
    for (size_t x = 0; x < TILE_WIDTH; x += 1 + s.pooled, at += d->units) {
        if (x + s.pooled >= columns)
            break;
        if (!s.pooled) {
            vec_store_left(d->output + at, vec_max(bound, sums[0][x]), s.lanes);
            if (s.rows > 1)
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

INLINE void convolve_sweep(const struct direct *given, const struct room *room, struct sweep s,
                           const float *filter, vec bias) {
    const struct direct d = *given;
    const float *corner = room->lines;
    const size_t line = room->line;
    for (size_t x = 0; x + s.pooled < d.width; x += TILE_WIDTH) {
        vec sums[2][TILE_WIDTH] = {{bias, bias, bias, bias}};
        OPAQUE(corner);
        OPAQUE(filter);
        add_lines(corner, line, s.channels, filter, 1, 2, sums);
        UNROLL
        for (int i = 0; i < TILE_WIDTH; i++) {
            const vec sum = sums[0][i] + sums[1][i];
            sums[1][i] = sums[0][i] - sums[1][i];
            sums[0][i] = sum;
        }
        add_lines(corner, line, s.channels, filter, 0, 3, sums);
        store_tile(&d, s, sums, d.width - x, s.at);
        corner += TILE_WIDTH * s.channels;
        s.at += (TILE_WIDTH >> s.pooled) * d.units;
    }
}

INLINE vec gated(const struct direct *d, const float *gradient, size_t at, size_t lanes) {
    const vec value = vec_load_left(gradient + at, lanes);
    /* As integers, which leaves the multipliers free. */
    return d->relu ? vec_where((ivec)vec_load_left(d->output + at, lanes) > 0, value) : value;
}

/* Gives their sum. */
INLINE vec put_slopes(float *slopes, vec upper, vec lower) {
    const vec lines[LINES] = {upper, upper + lower, upper - lower, lower};
    UNROLL
    for (size_t i = 0; i < LINES; i++)
        vec_store(slopes + i * LANES, lines[i]);
    return lines[1];
}

/* Takes the outputs' gradients through the ReLU, the pool and the transform. */
INLINE void fill_slopes(const struct direct *given, struct sweep s, const float *gradient,
                        float *slopes, float *bias_gradient) {
    const struct direct d = *given;
    const size_t column = (size_t)LINES * LANES;
    vec total = vec_all(0);
    for (size_t left = d.width >> s.pooled; left > 0;
         left--, s.at += d.units, slopes += column << s.pooled) {
        const vec value = gated(&d, gradient, s.at, s.lanes);
        if (!s.pooled) {
            const size_t below = s.at + d.width * d.units;
            total += put_slopes(slopes, value,
                                s.rows > 1 ? gated(&d, gradient, below, s.lanes) : vec_all(0));
            continue;
        }
        const vec winner = vec_load_left(d.winners + s.at, s.lanes);
        put_slopes(slopes, pool_share(value, winner, 0), pool_share(value, winner, 2));
        put_slopes(slopes + column, pool_share(value, winner, 1), pool_share(value, winner, 3));
        total += value;
    }
    vec_store_left(bias_gradient, vec_load_left(bias_gradient, s.lanes) + total, s.lanes);
}

/* Adds to one channel's filter. */
INLINE void gradient_sweep(const struct room *room, const float *corner, size_t width,
                           size_t channels, float *filter) {
    const float *slopes = room->slopes;
    const size_t line = room->line;
    vec sums[LINES][TAPS];
    UNROLL
    for (size_t i = 0; i < (size_t)LINES * TAPS; i++)
        sums[i / TAPS][i % TAPS] = vec_load(filter + i * LANES);
    for (size_t done = 0; done < width; done += TILE_WIDTH) {
        UNROLL
        for (size_t which = 0; which < LINES; which++) {
            const float *values = corner + which * line;
            vec slope[TILE_WIDTH];
            OPAQUE(values);
            UNROLL
            for (size_t x = 0; x < TILE_WIDTH + 2; x++) {
                const vec value = vec_all(values[x * channels]);
                if (x < TILE_WIDTH) {
                    slope[x] = vec_load(slopes + (x * LINES + which) * LANES);
                    IN_REGISTER(slope[x]);
                }
                UNROLL
                for (size_t tap = 0; tap < TAPS; tap++)
                    if (x - tap < TILE_WIDTH)
                        sums[which][tap] = vec_fma(value, slope[x - tap], sums[which][tap]);
            }
        }
        corner += TILE_WIDTH * channels;
        slopes += (size_t)TILE_WIDTH * LINES * LANES;
    }
    UNROLL
    for (size_t i = 0; i < (size_t)LINES * TAPS; i++)
        vec_store(filter + i * LANES, sums[i / TAPS][i % TAPS]);
}

/* Adds four outputs, in a square or in a row, to the nine taps' sums. */
INLINE void add_outputs(const float *row, size_t line, size_t across, const vec *slopes,
                        vec sums[TAPS][TAPS]) {
    const size_t rows = 4 / across + 2;
    UNROLL
    for (size_t y = 0; y < rows; y++, row += line) {
        OPAQUE(row);
        UNROLL
        for (size_t x = 0; x < across + 2; x++) {
            const vec pixel = vec_all(row[x]);
            UNROLL
            for (size_t k = 0; k < 4; k++) {
                const size_t down = y - k / across, tap = x - k % across;
                if (down < TAPS && tap < TAPS)
                    sums[down][tap] = vec_fma(pixel, slopes[k], sums[down][tap]);
            }
        }
    }
}

/* The square behind a pool's output, or the first `count` of a row's next four. Gives their sum. */
INLINE vec add_grey_outputs(const struct direct *d, struct sweep s, const float *gradient,
                            size_t count, const float *corner, size_t line, vec sums[TAPS][TAPS]) {
    vec slopes[4], sum;
    if (s.pooled) {
        const vec winner = vec_load_left(d->winners + s.at, s.lanes);
        sum = gated(d, gradient, s.at, s.lanes);
        UNROLL
        for (int k = 0; k < 4; k++)
            slopes[k] = pool_share(sum, winner, k);
    } else {
        UNROLL
        for (size_t k = 0; k < 4; k++, s.at += d->units) {
            OPAQUE(s.at);
            slopes[k] = k < count ? gated(d, gradient, s.at, s.lanes) : vec_all(0);
        }
        sum = (slopes[0] + slopes[1]) + (slopes[2] + slopes[3]);
    }
    add_outputs(corner, line, 4 >> s.pooled, slopes, sums);
    return sum;
}

/* For one channel, storing the slopes costs more than the transform saves. So its lines are plain
 * rows, and more of them, and the weights' gradient is added to tap by tap. */
static void copy_lines(const struct direct *given, struct room room, size_t picture, size_t y) {
    const struct direct d = *given;
    const size_t last = d.width - MIN(d.width, LANES);
    float *to = room.lines + 1;
    for (size_t row = y - 1; row != MIN(y + GREY_ROWS, d.height + 1) + 1; row++, to += room.line) {
        const float *from = row_at(&d, &room, picture, row);
        for (size_t at = 0; at < last; at += LANES)
            vec_store(to + at, vec_load(from + at));
        vec_store_left(to + last, vec_load_left(from + last, d.width), d.width);
    }
}

INLINE void grey_sweep(const struct direct *d, const struct room *room, struct sweep s,
                       const float *gradient, float *weight_gradient, float *bias_gradient) {
    const size_t line = room->line, across = 4 >> s.pooled, ragged = s.pooled ? 0 : d->width % 4;
    vec sums[TAPS][TAPS];
    volatile vec total =
        vec_load_left(bias_gradient, s.lanes); /* or a tap would lose its register */
    UNROLL
    for (size_t i = 0; i < (size_t)TAPS * TAPS; i++)
        sums[i / TAPS][i % TAPS] = vec_load_left(weight_gradient + i * d->units, s.lanes);
    for (size_t y = 0; y + s.pooled < s.rows; y += 1 + s.pooled) {
        const float *corner = room->lines + y * line;
        for (size_t left = d->width / across; left > 0; left--, corner += across) {
            total += add_grey_outputs(d, s, gradient, 4, corner, line, sums);
            s.at += (s.pooled ? 1 : 4) * d->units;
        }
        if (ragged)
            total += add_grey_outputs(d, s, gradient, ragged, corner, line, sums);
        s.at += ragged * d->units;
    }
    UNROLL
    for (size_t i = 0; i < (size_t)TAPS * TAPS; i++)
        vec_store_left(weight_gradient + i * d->units, sums[i / TAPS][i % TAPS], s.lanes);
    vec_store_left(bias_gradient, total, s.lanes);
}

/* Gives a usual value a version of its own, in which the compiler knows it. */
#define IF_IT_IS(variable, value, usual, otherwise)                                                \
    ((variable) == (value) ? ((variable) = (value), (usual)) : (otherwise))
#define EITHER_WAY(flag, call) IF_IT_IS(flag, true, call, ((flag) = false, (call)))
#define SPECIALISED(variable, value, call) IF_IT_IS(variable, value, call, call)

static void convolve_vector(const struct direct *d, const struct room *room, struct sweep s,
                            const float *filter, const float *biases) {
    const vec bias = vec_load_left(biases, s.lanes);
#define SWEEP EITHER_WAY(s.pooled, convolve_sweep(d, room, s, filter, bias))
    IF_IT_IS(s.lanes, LANES, IF_IT_IS(s.channels, 1, SWEEP, SPECIALISED(s.channels, 3, SWEEP)),
             SWEEP);
#undef SWEEP
}

static void gradient_vector(const struct direct *d, const struct room *room, struct sweep s,
                            const float *output_gradient, float *filter, float *bias_gradient) {
    SPECIALISED(
        s.lanes, LANES,
        EITHER_WAY(s.pooled, fill_slopes(d, s, output_gradient, room->slopes, bias_gradient)));
    for (size_t channel = 0; channel < d->channels;
         channel++, filter += (size_t)LINES * TAPS * LANES)
        SPECIALISED(s.channels, 3,
                    gradient_sweep(room, room->lines + channel, d->width, s.channels, filter));
}

/* From the weights to the filters; or `back` from the filters' gradients, adding to the weights'.
 */
static void transform_filters(const struct direct *d, const struct room *room, bool back,
                              float *weights) {
    const size_t row = TAPS * d->channels * d->units, line = (size_t)TAPS * LANES;
    for (size_t unit = 0; unit < d->units; unit += LANES)
        for (size_t channel = 0; channel < d->channels; channel++)
            for (size_t tap = 0, left = d->units - unit; tap < TAPS; tap++) {
                float *w = weights + (tap * d->channels + channel) * d->units + unit;
                float *f = filter_at(d, room, unit, channel) + tap * LANES;
                const vec top = vec_load_left(w, left), middle = vec_load_left(w + row, left),
                          bottom = vec_load_left(w + 2 * row, left);
                if (back) {
                    const vec plus = vec_load(f + line) * 0.5F,
                              minus = vec_load(f + 2 * line) * 0.5F;
                    vec_store_left(w, top + (vec_load(f) + (plus + minus)), left);
                    vec_store_left(w + row, middle + (plus - minus), left);
                    vec_store_left(w + 2 * row, bottom + (vec_load(f + 3 * line) + (plus + minus)),
                                   left);
                } else {
                    vec_store(f, top);
                    vec_store(f + line, (top + bottom + middle) * 0.5F);
                    vec_store(f + 2 * line, (top + bottom - middle) * 0.5F);
                    vec_store(f + 3 * line, bottom);
                }
            }
}

static void convolve(const struct direct *d, const float *weights, const float *biases) {
    const struct room room = clear_room(d);
    transform_filters(d, &room, false, (float *)weights);
    for (size_t picture = 0; picture < d->pictures; picture++)
        for (size_t y = 0; y + d->pooled < d->height; y += 2) {
            fill_lines(d, &room, picture, y);
            for (size_t unit = 0; unit < d->units; unit += LANES)
                convolve_vector(d, &room, sweep_of(d, picture, y, unit),
                                filter_at(d, &room, unit, 0), biases + unit);
        }
}

static void grey_gradient(const struct direct *given, const float *output_gradient,
                          float *weight_gradient, float *bias_gradient) {
    struct direct d = *given;
    const struct room room = clear_room(given);
    for (size_t picture = 0; picture < d.pictures; picture++)
        for (size_t y = 0; y + d.pooled < d.height; y += GREY_ROWS) {
            copy_lines(given, room, picture, y);
            for (size_t unit = 0; unit < d.units; unit += LANES) {
                struct sweep s = sweep_of(&d, picture, y, unit);
                float *weights = weight_gradient + unit, *biases = bias_gradient + unit;
                s.rows = MIN(GREY_ROWS, d.height - y);
#define SWEEP EITHER_WAY(s.pooled, grey_sweep(&d, &room, s, output_gradient, weights, biases))
                IF_IT_IS(s.lanes, LANES, EITHER_WAY(d.relu, SWEEP), SWEEP);
#undef SWEEP
            }
        }
}

static void gradient(const struct direct *d, const float *output_gradient, float *weight_gradient,
                     float *bias_gradient) {
    if (d->channels == 1) {
        grey_gradient(d, output_gradient, weight_gradient, bias_gradient);
        return;
    }
    const struct room room = clear_room(d);
    memset(room.filters, 0, (size_t)(room.lines - room.filters) * sizeof(float));
    for (size_t picture = 0; picture < d->pictures; picture++)
        for (size_t y = 0; y + d->pooled < d->height; y += 2) {
            fill_lines(d, &room, picture, y);
            for (size_t unit = 0; unit < d->units; unit += LANES)
                gradient_vector(d, &room, sweep_of(d, picture, y, unit), output_gradient,
                                filter_at(d, &room, unit, 0), bias_gradient + unit);
        }
    transform_filters(d, &room, true, weight_gradient);
}

const struct direct_kernels ISA_NAME(direct_kernels) = {convolve, gradient};
