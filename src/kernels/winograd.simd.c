#include "kernels/winograd.h"
#include "kernels/pooling.h"

/* Each transform is a small matrix applied along one side of a tile, then along the other. */
enum transform { WEIGHTS, WEIGHTS_ADJOINT, INPUT, INPUT_ADJOINT, OUTPUT, OUTPUT_ADJOINT };

/* k * a + b */
INLINE vec mix(float k, vec a, vec b) {
    return vec_fma(vec_all(k), a, b);
}

/* The interpolation points are 0, 1, -1, 2, -2 and infinity. */
INLINE void transform_line(enum transform transform, const vec *x, vec *y) {
    if (transform == WEIGHTS) {
        const vec ends = (x[0] + x[2]) * (-1.0F / 6), far = mix(4, x[2], x[0]) * (1.0F / 24);
        y[0] = x[0] * 0.25F;
        y[1] = mix(-1.0F / 6, x[1], ends);
        y[2] = mix(1.0F / 6, x[1], ends);
        y[3] = mix(1.0F / 12, x[1], far);
        y[4] = mix(-1.0F / 12, x[1], far);
        y[5] = x[2];
    } else if (transform == WEIGHTS_ADJOINT) {
        const vec near = (x[1] + x[2]) * (-1.0F / 6), far = x[3] + x[4];
        y[0] = mix(0.25F, x[0], mix(1.0F / 24, far, near));
        y[1] = mix(1.0F / 12, x[3] - x[4], (x[2] - x[1]) * (1.0F / 6));
        y[2] = mix(1.0F / 6, far, near) + x[5];
    } else if (transform == INPUT) {
        const vec even = mix(-4, x[2], x[4]), odd = mix(-4, x[1], x[3]);
        const vec far_even = x[4] - x[2], far_odd = x[3] - x[1];
        y[0] = mix(4, x[0], mix(-5, x[2], x[4]));
        y[1] = even + odd;
        y[2] = even - odd;
        y[3] = mix(2, far_odd, far_even);
        y[4] = mix(-2, far_odd, far_even);
        y[5] = mix(4, x[1], mix(-5, x[3], x[5]));
    } else if (transform == INPUT_ADJOINT) {
        const vec sum = x[1] + x[2], gap = x[1] - x[2], far_sum = x[3] + x[4],
                  far_gap = x[3] - x[4];
        y[0] = x[0] * 4;
        y[1] = mix(4, x[5] - gap, far_gap * -2);
        y[2] = mix(-5, x[0], mix(-4, sum, -far_sum));
        y[3] = mix(-5, x[5], mix(2, far_gap, gap));
        y[4] = x[0] + sum + far_sum;
        y[5] = x[5];
    } else if (transform == OUTPUT) {
        const vec sum = x[1] + x[2], gap = x[1] - x[2], far_sum = x[3] + x[4],
                  far_gap = x[3] - x[4];
        y[0] = x[0] + sum + far_sum;
        y[1] = mix(2, far_gap, gap);
        y[2] = mix(4, far_sum, sum);
        y[3] = mix(8, far_gap, gap) + x[5];
    } else {
        const vec even = x[0] + x[2], odd = x[1] + x[3];
        const vec far_even = mix(4, x[2], x[0]), far_odd = mix(4, x[3], x[1]);
        y[0] = x[0];
        y[1] = even + odd;
        y[2] = even - odd;
        y[3] = mix(2, far_odd, far_even);
        y[4] = mix(-2, far_odd, far_even);
        y[5] = x[3];
    }
}

/* Between squares of 3 x 3 and of 6 x 6, whose values are so far apart. */
INLINE void transform_weights(enum transform transform, const float *from, size_t from_step,
                              size_t lanes, float *to, size_t to_step) {
    const int before = transform == WEIGHTS ? 3 : 6, after = 9 - before;
    vec half[6][6], line[6], results[6];
    UNROLL
    for (int row = 0; row < before; row++) {
        UNROLL
        for (int column = 0; column < before; column++, from += from_step) {
            OPAQUE(from);
            line[column] = vec_load_left(from, lanes);
        }
        transform_line(transform, line, half[row]);
    }
    UNROLL
    for (int column = 0; column < after; column++, to += to_step) {
        UNROLL
        for (int row = 0; row < before; row++)
            line[row] = half[row][column];
        transform_line(transform, line, results);
        float *at = to;
        UNROLL
        for (int row = 0; row < after; row++, at += (size_t)after * to_step) {
            OPAQUE(at);
            vec_store_left(at, results[row], lanes);
        }
    }
}

static void weights(const float *taps, size_t count, float *planes, size_t plane_stride) {
    EACH_VECTOR(i, left, count,
                transform_weights(WEIGHTS, taps + i, count, left, planes + i, plane_stride));
}

static void weights_adjoint(const float *planes, size_t plane_stride, size_t count, float *taps) {
    EACH_VECTOR(
        i, left, count,
        transform_weights(WEIGHTS_ADJOINT, planes + i, plane_stride, left, taps + i, count));
}

/* Pictures go a strip of tiles side by side at a time, and a vector of channels. Neighbours then
 * share the columns that they overlap in, and no loop needs more than the registers. */
enum { STRIP_TILES = 8, STRIP_COLUMNS = WINOGRAD_TILE * STRIP_TILES + 4 };

/* Transformed down, but not across. */
typedef vec halfway[6][STRIP_COLUMNS];

/* The compiler makes a version for each. */
struct form {
    enum transform transform;
    bool pooled, relu, ragged;
};

struct strip {
    size_t tiles;
    int down, last; /* the outputs of each tile's column, and of the last tile's row */
    size_t lanes;
    ptrdiff_t channels;      /* from one column of the picture to the next, */
    ptrdiff_t line;          /* and from row to row */
    size_t skipped, columns; /* of `halfway`, that lie before the picture and in it */
    ptrdiff_t top, height;
    float *pixels, *winners;     /* in the picture's first row */
    float *planes, *last_planes; /* of the first tile, and of the last */
    size_t tile_stride, plane_stride;
};

INLINE bool is_to_planes(struct form form) {
    return form.transform == INPUT || form.transform == OUTPUT_ADJOINT;
}

INLINE int margin_of(struct form form) {
    return form.transform == INPUT || form.transform == INPUT_ADJOINT;
}

INLINE vec rectified(struct form form, vec value) {
    return form.relu ? vec_max(vec_all(0), value) : value;
}

/* For a side with so many outputs: between its pixels, and the points that it needs. */
INLINE void transform_side(struct form form, int outputs, const vec *from, vec *to) {
    const int first = outputs == 2, pixels = outputs + 2 * margin_of(form);
    const int before = is_to_planes(form) ? pixels : outputs + 2,
              after = pixels + outputs + 2 - before;
    vec x[6] = {0}, y[6];
    UNROLL
    for (int i = 0; i < before; i++)
        x[first + i] = from[i];
    transform_line(form.transform, x, y);
    UNROLL
    for (int i = 0; i < after; i++)
        to[i] = y[first + i];
}

/* One tile, whose columns begin at `column` of `half`. */
INLINE void transform_across(struct form form, int outputs, const struct strip *s, float *planes,
                             halfway half, size_t column) {
    const int points = outputs + 2, pixels = outputs + 2 * margin_of(form);
    const size_t stride = s->plane_stride;
    planes += (size_t)(6 * (s->down == 2) + (outputs == 2)) * stride;
    UNROLL
    for (int row = 0; row < 6; row++, planes += 6 * stride) {
        if (row >= 4 && row >= s->down + 2)
            break;
        vec *line = &half[row][column], x[6], y[6];
        OPAQUE(planes);
        if (is_to_planes(form)) {
            transform_side(form, outputs, line, y);
            UNROLL
            for (int i = 0; i < points; i++)
                vec_store(planes + i * stride, y[i]);
            continue;
        }
        UNROLL
        for (int i = 0; i < points; i++)
            x[i] = vec_load(planes + i * stride);
        transform_side(form, outputs, x, y);
        UNROLL
        for (int i = 0; i < pixels; i++)
            line[i] = i < 2 * margin_of(form) ? line[i] + y[i] : y[i];
    }
}

/* Goes along a row. Beyond the picture it stays on a spare vector, so no loop tests for edges. */
struct cursor {
    float *at;
    ptrdiff_t step;
};

INLINE struct cursor cursor_at(const struct strip *s, float *pixels, int row, bool inside,
                               vec *spare) {
    const ptrdiff_t y = s->top + row;
    if (!inside)
        *spare = vec_all(0);
    return inside || (size_t)y < (size_t)s->height
               ? (struct cursor){pixels + y * s->line, s->channels}
               : (struct cursor){(float *)spare, 0};
}

INLINE float *cursor_next(struct cursor *cursor) {
    float *at = cursor->at;
    cursor->at += cursor->step;
    return at;
}

INLINE void put_column(struct form form, int outputs, const vec *pixels, halfway half,
                       size_t column) {
    vec points[6];
    transform_side(form, outputs, pixels, points);
    UNROLL
    for (int i = 0; i < outputs + 2; i++)
        half[i][column] = points[i];
}

INLINE void get_column(struct form form, int outputs, halfway half, size_t column, vec *pixels) {
    vec points[6];
    UNROLL
    for (int i = 0; i < outputs + 2; i++)
        points[i] = half[i][column];
    transform_side(form, outputs, points, pixels);
}

INLINE void transform_down(struct form form, int outputs, const struct strip *s, halfway half) {
    const int margin = margin_of(form), count = outputs + 2 * margin;
    struct cursor rows[6];
    vec spare[6], pixels[6];
    UNROLL
    for (int i = 0; i < count; i++) /* a tile of two outputs may have only one */
        rows[i] = cursor_at(s, s->pixels, i, i >= margin && i - margin < outputs - (outputs == 2),
                            &spare[i]);
    for (size_t column = s->skipped; column < s->skipped + s->columns; column++) {
        if (!is_to_planes(form))
            get_column(form, outputs, half, column, pixels);
        UNROLL
        for (int i = 0; i < count; i++) {
            float *at = cursor_next(&rows[i]);
            if (is_to_planes(form))
                pixels[i] = vec_load_left(at, s->lanes);
            else if (form.transform == OUTPUT)
                vec_store_left(at, rectified(form, pixels[i]), s->lanes);
            else
                vec_store_left(at, pixels[i] + vec_load_left(at, s->lanes), s->lanes);
        }
        if (is_to_planes(form))
            put_column(form, outputs, pixels, half, column);
    }
}

/* Each pixel stands for 2 x 2 outputs. */
INLINE void transform_down_pooled(struct form form, int outputs, const struct strip *s,
                                  halfway half) {
    ptrdiff_t at = s->top * s->line;
    for (size_t column = 0; column < 2 * s->columns; column += 2, at += s->channels) {
        vec left[4], right[4];
        if (form.transform == OUTPUT) {
            get_column(form, outputs, half, column, left);
            get_column(form, outputs, half, column + 1, right);
        }
        UNROLL
        for (int i = 0; i < outputs; i += 2) {
            const ptrdiff_t place = at + i / 2 * s->line;
            if (form.transform == OUTPUT) {
                const struct pooled top = pool_of(left[i], right[i], left[i + 1], right[i + 1]);
                vec_store_left(s->pixels + place, rectified(form, top.best), s->lanes);
                if (s->winners)
                    vec_store_left(s->winners + place, top.winner, s->lanes);
                continue;
            }
            const vec gradient = vec_load_left(s->pixels + place, s->lanes);
            const vec winner = vec_load_left(s->winners + place, s->lanes);
            UNROLL
            for (int k = 0; k < 4; k++)
                (k % 2 ? right : left)[i + k / 2] = pool_share(gradient, winner, k);
        }
        if (form.transform == OUTPUT_ADJOINT) {
            put_column(form, outputs, left, half, column);
            put_column(form, outputs, right, half, column + 1);
        }
    }
}

INLINE void clear_column(halfway half, size_t column) {
    UNROLL
    for (int i = 0; i < 6; i++)
        half[i][column] = vec_all(0);
}

#define WITH_CONSTANT(outputs, function, form, ...)                                                \
    ((outputs) == 2                     ? function(form, 2, __VA_ARGS__)                           \
     : (outputs) == 3 && !(form).pooled ? function(form, 3, __VA_ARGS__)                           \
                                        : function(form, 4, __VA_ARGS__))

INLINE void strip_down(struct form form, const struct strip *s, halfway half) {
    if (form.pooled)
        WITH_CONSTANT(s->down, transform_down_pooled, form, s, half);
    else
        WITH_CONSTANT(s->down, transform_down, form, s, half);
}

/* The columns beside the picture, as far as a tile may reach. Every vector of channels has the
 * same. */
INLINE void clear_margins(struct form form, const struct strip *s, halfway half) {
    if (form.transform == INPUT) {
        clear_column(half, 0);
        clear_column(half, s->skipped + s->columns + 1);
    }
    if (is_to_planes(form) && !form.pooled)
        clear_column(half, s->skipped + s->columns);
}

INLINE void transform_strip(struct form form, const struct strip *s, halfway half) {
    if (form.transform == INPUT_ADJOINT) {
        clear_column(half, 0);
        clear_column(half, 1);
    }
    if (is_to_planes(form))
        strip_down(form, s, half);
    size_t tile = 0;
    for (; tile + 1 < s->tiles; tile++)
        transform_across(form, WINOGRAD_TILE, s, s->planes + tile * s->tile_stride, half,
                         WINOGRAD_TILE * tile);
    WITH_CONSTANT(s->last, transform_across, form, s, s->last_planes, half, WINOGRAD_TILE * tile);
    if (!is_to_planes(form))
        strip_down(form, s, half);
}

struct operands {
    const float *pictures, *planes;
};

INLINE size_t band_of(const struct tiles *tiles) {
    return tiles->band ? tiles->band : tiles->channels;
}

/* Of the first tile of a strip. */
struct position {
    size_t picture, y, x;
    size_t places[TILE_SHAPES]; /* in a plane, for the next tile of each shape */
};

/* For the first channel. Moves the position on. */
INLINE struct strip next_strip(struct form form, const struct tiles *t, struct operands operands,
                               struct position *p, size_t most) {
    const size_t margin = (size_t)margin_of(form), side = WINOGRAD_TILE >> form.pooled;
    const size_t height = t->height >> form.pooled, width = t->width >> form.pooled;
    const size_t tiles = MIN(MIN(most, STRIP_TILES), t->across.tiles - p->x);
    const int down = p->y + 1 < t->down.tiles ? WINOGRAD_TILE : t->down.last;
    const int last = p->x + tiles < t->across.tiles ? WINOGRAD_TILE : t->across.last;
    const size_t skipped = p->x ? 0 : margin, left = side * p->x + skipped - margin;
    const size_t right =
        MIN(width, side * (p->x + tiles - 1) + ((size_t)last >> form.pooled) + margin);
    const size_t offset = (p->picture * height * width + left) * t->channels + t->first_channel;
    const bool low = down < WINOGRAD_TILE, narrow = last < WINOGRAD_TILE;
    size_t *place = &p->places[low ? TILE_LOW : TILE_WHOLE];
    const size_t first = *place;
    *place += tiles - 1;
    const size_t final = (*(narrow ? &p->places[low ? TILE_SMALL : TILE_NARROW] : place))++;
    const struct strip strip = {tiles,
                                down,
                                last,
                                LANES,
                                (ptrdiff_t)t->channels,
                                (ptrdiff_t)(width * t->channels),
                                skipped,
                                right - left,
                                (ptrdiff_t)(side * p->y - margin),
                                (ptrdiff_t)height,
                                (float *)operands.pictures + offset,
                                form.pooled && t->winners ? t->winners + offset : NULL,
                                (float *)operands.planes + first * t->tile_stride,
                                (float *)operands.planes + final * t->tile_stride,
                                t->tile_stride,
                                t->plane_stride};
    p->x = p->x + tiles < t->across.tiles ? p->x + tiles : 0;
    if (p->x == 0)
        p->y = p->y + 1 < t->down.tiles ? p->y + 1 : 0;
    p->picture += p->x == 0 && p->y == 0;
    return strip;
}

INLINE void transform_tiles(struct form form, const struct tiles *t, struct operands operands) {
    const size_t band = band_of(t), rows = t->first / t->across.tiles;
    struct position position = {rows / t->down.tiles, rows % t->down.tiles,
                                .x = t->first % t->across.tiles};
    memcpy(position.places, t->starts, sizeof position.places);
    for (size_t left = t->count; left > 0;) {
        struct strip s = next_strip(form, t, operands, &position, left);
        halfway half;
        left -= s.tiles;
        clear_margins(form, &s, half);
        for (size_t channel = 0;;) {
            s.lanes = form.ragged ? MIN(band - channel, LANES) : LANES;
            transform_strip(form, &s, half);
            if ((channel += LANES) >= band)
                break;
            s.pixels += LANES;
            s.winners = s.winners ? s.winners + LANES : NULL;
            s.planes += LANES;
            s.last_planes += LANES;
        }
    }
}

/* A function each, so that every form gets the registers to itself. */
#define FORMS(name, ...)                                                                           \
    static __attribute__((noinline)) void name##_whole(const struct tiles *t, struct operands o) { \
        transform_tiles((struct form){__VA_ARGS__, .ragged = false}, t, o);                        \
    }                                                                                              \
    static void name##_any(const struct tiles *t, struct operands o) {                             \
        if (band_of(t) % LANES)                                                                    \
            transform_tiles((struct form){__VA_ARGS__, .ragged = true}, t, o);                     \
        else                                                                                       \
            name##_whole(t, o);                                                                    \
    }
FORMS(input, INPUT)
FORMS(input_adjoint, INPUT_ADJOINT)
FORMS(output, OUTPUT)
FORMS(output_relu, OUTPUT, .relu = true)
FORMS(pool, OUTPUT, .pooled = true)
FORMS(pool_relu, OUTPUT, .pooled = true, .relu = true)
FORMS(output_adjoint, OUTPUT_ADJOINT)
FORMS(pool_adjoint, OUTPUT_ADJOINT, .pooled = true)

/* The operands' pointers are written through by the transforms that produce them. */
// NOLINTBEGIN(readability-non-const-parameter)
static void input(const struct tiles *tiles, const float *pictures, float *planes) {
    input_any(tiles, (struct operands){pictures, planes});
}

static void input_adjoint(const struct tiles *tiles, const float *planes, float *pictures) {
    input_adjoint_any(tiles, (struct operands){pictures, planes});
}

static void output(const struct tiles *tiles, const float *planes, bool relu, float *pictures) {
    static void (*const OUTPUTS[2][2])(const struct tiles *, struct operands) = {
        {output_any, output_relu_any}, {pool_any, pool_relu_any}};
    OUTPUTS[tiles->pooled][relu](tiles, (struct operands){pictures, planes});
}

static void output_adjoint(const struct tiles *tiles, const float *pictures, float *planes) {
    (tiles->pooled ? pool_adjoint_any : output_adjoint_any)(tiles,
                                                            (struct operands){pictures, planes});
}
// NOLINTEND(readability-non-const-parameter)

const struct winograd_kernels ISA_NAME(winograd_kernels) = {
    weights, weights_adjoint, input, input_adjoint, output, output_adjoint};
