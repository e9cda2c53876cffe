#include "kernels/elementwise.h"
#include "kernels/activations.h"

/* 24 random bits for each of the LANES values from `index` on. */
INLINE ivec random_lanes(uint32_t key, size_t index) {
    static const uint32_t COUNTING[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    uvec bits;
    memcpy(&bits, COUNTING, sizeof bits);
    bits = (bits + (uint32_t)index + key) * 0x9e3779b1U;
    bits = (bits ^ (bits >> 15) ^ key) * 0x85ebca6bU;
    return (ivec)(((bits ^ (bits >> 13)) * 0xc2b2ae35U) >> 8);
}

INLINE void activate_as(enum activation activation, struct nonlinearity how, float *values,
                        size_t count) {
    const int32_t threshold = (int32_t)(how.dropout * 0x1p24F);
    const vec one = vec_all(1), boost = vec_all(1 / (1 - how.dropout));
    EACH_VECTOR(i, left, count, {
        const vec x = vec_load_left(values + i, left);
        vec y = x;
        vec slope = one;
        if (activation == ACTIVATION_RELU) {
            y = vec_activated(activation, x);
            slope = vec_where(x > 0, one);
        } else if (activation == ACTIVATION_RELU6) {
            y = vec_activated(activation, x);
            slope = vec_where((x > 0) & (x < 6), one);
        } else if (activation >= ACTIVATION_HARD_SIGMOID) {
            const vec rise = vec_where((x > -3) & (x < 3), vec_all(1.0F / 6));
            const vec share = vec_hard_sigmoid(x);
            y = activation == ACTIVATION_HARD_SWISH ? x * share : share;
            slope = activation == ACTIVATION_HARD_SWISH ? vec_fma(x, rise, share) : rise;
        } else if (activation != ACTIVATION_NONE) {
            const vec share = vec_sigmoid(x);
            y = activation == ACTIVATION_SILU ? x * share : share;
            slope = vec_fma(y, one - share, activation == ACTIVATION_SILU ? share : vec_all(0));
        }
        if (threshold > 0) {
            const vec kept = vec_where(random_lanes(how.key, i) >= threshold, boost);
            y *= kept;
            slope *= kept;
        }
        vec_store_left(values + i, y, left);
        if (how.slopes)
            vec_store_left(how.slopes + i, slope, left);
    });
}

static void activate(const struct nonlinearity *how, float *values, size_t count) {
#define ACTIVATE(name)                                                                             \
    if (how->activation == ACTIVATION_##name)                                                      \
    activate_as(ACTIVATION_##name, *how, values, count)
    ACTIVATE(NONE);
    ACTIVATE(RELU);
    ACTIVATE(SIGMOID);
    ACTIVATE(SILU);
    ACTIVATE(RELU6);
    ACTIVATE(HARD_SIGMOID);
    ACTIVATE(HARD_SWISH);
#undef ACTIVATE
}

static void from_pixels(const uint8_t *pixels, float *values, size_t count) {
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        vec_store(values + i, vec_from_bytes(pixels + i) * (1.0F / 255));
    for (; i < count; i++)
        values[i] = (float)pixels[i] * (1.0F / 255);
}

static void exponentiate(float *values, size_t count) {
    EACH_VECTOR(i, left, count,
                vec_store_left(values + i, vec_exp(vec_load_left(values + i, left)), left));
}

static void add(const float *a, float factor, const float *b, float *sums, size_t count) {
    EACH_VECTOR(i, left, count, {
        const vec sum =
            vec_fma(vec_all(factor), vec_load_left(b + i, left), vec_load_left(a + i, left));
        vec_store_left(sums + i, sum, left);
    });
}

static void add_rectified(const float *a, const float *b, float *sums, size_t count) {
    EACH_VECTOR(i, left, count, {
        const vec sum = vec_load_left(a + i, left) + vec_load_left(b + i, left);
        vec_store_left(sums + i, vec_max(vec_all(0), sum), left);
    });
}

static void scale(const float *values, float factor, float *products, size_t count) {
    EACH_VECTOR(i, left, count,
                vec_store_left(products + i, vec_load_left(values + i, left) * factor, left));
}

static void multiply(const float *a, const float *b, float *products, size_t count) {
    EACH_VECTOR(i, left, count, {
        const vec product = vec_load_left(a + i, left) * vec_load_left(b + i, left);
        vec_store_left(products + i, product, left);
    });
}

/* Sixteen running sums whatever the vectors' width, then added in halves. */
static float dot(const float *a, const float *b, size_t count) {
    enum { SUMS = 16 };
    vec sums[SUMS / LANES] = {0};
    EACH_VECTOR(i, left, count, {
        vec *sum = &sums[i % SUMS / LANES];
        *sum = vec_fma(vec_load_left(a + i, left), vec_load_left(b + i, left), *sum);
    });
    return sum_of_sixteen(sums);
}

static void gate(const float *gates, float *values, size_t count) {
    EACH_VECTOR(i, left, count, {
        const ivec open = vec_load_left(gates + i, left) > 0;
        vec_store_left(values + i, vec_where(open, vec_load_left(values + i, left)), left);
    });
}

static void sum_columns(const float *values, size_t rows, size_t columns, float *sums) {
    size_t row = 0;
    for (; row + 4 <= rows; row += 4, values += 4 * columns)
        EACH_VECTOR(i, left, columns, {
            const float *top = values + i;
            const vec upper = vec_load_left(top, left) + vec_load_left(top + columns, left);
            const vec lower =
                vec_load_left(top + 2 * columns, left) + vec_load_left(top + 3 * columns, left);
            vec_store_left(sums + i, vec_load_left(sums + i, left) + (upper + lower), left);
        });
    for (; row < rows; row++, values += columns)
        add(sums, 1, values, sums, columns);
}

/* A ragged end overlaps the vector before it, which is quicker than masking. */
static void copy_rows(const float *from, size_t from_row, size_t rows, size_t columns, float *to,
                      size_t to_row) {
    for (; columns < LANES && rows > 0; rows--, from += from_row, to += to_row)
        vec_store_part(to, vec_load_part(from, (int)columns), (int)columns);
    for (; rows > 0; rows--, from += from_row, to += to_row) {
        for (size_t i = 0; i + LANES < columns; i += LANES)
            vec_store(to + i, vec_load(from + i));
        vec_store(to + columns - LANES, vec_load(from + columns - LANES));
    }
}

const struct elementwise_kernels ISA_NAME(elementwise_kernels) = {
    activate, from_pixels, exponentiate, add,           scale,    multiply,
    dot,      gate,        sum_columns,  add_rectified, copy_rows};
