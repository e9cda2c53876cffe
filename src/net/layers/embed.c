/* Reads a position p for each feature, and concatenates table[i] + t * (table[i + 1] - table[i])
 * with i = floor(p) and t = p - i. The weights are the features' tables in order. */
#include "kernels/row.h"
#include "net/layer.h"

#include <limits.h>
#include <string.h>

/* Rows are handled four values at a time. */
typedef float quad __attribute__((vector_size(16), aligned(4), may_alias));

static const char *measure(const struct network *network, struct layer *layer) {
    if (!network->slots || layer->sources[0] != NETWORK_INPUT)
        return "an embedding must read a table's features";
    struct lookup end = {0};
    while (next_lookup(network, layer, &end))
        continue;
    layer->weight_count = end.weight;
    layer->shape = (struct shape){1, 1, (int)MIN(end.output, INT_MAX)};
    return NULL;
}

static void cost(const struct network *network, const struct layer *layer, struct cost *cost) {
    cost->products += layer->shape.channels;
    cost_of_reading(network, layer, cost);
    if (layer->units > cost->row.lookup_room) {
        cost->row.lookup_room = (int)row_padded((size_t)layer->units);
        cost->row.lookups += cost->features * cost->row.lookup_room / ROW_PAD;
    }
    cost->row.lookup_room -= layer->units;
}

static struct needs needs(const struct pass *pass) {
    return (struct needs){.saved = pass->rows * (size_t)pass->layer->shape.channels};
}

/* One feature, down all rows. */
struct column {
    size_t rows, width, features, outputs;
    const float *positions;
};

#define INLINE static inline __attribute__((always_inline))

/* A whole position blends a slot with itself, so the last slot needs no neighbour. */
struct blend {
    size_t low, high;
    float part;
};

INLINE struct blend locate(const struct column *column, size_t row) {
    const float position = column->positions[row * column->features];
    const int slot = (int)position;
    const float part = position - (float)slot;
    const size_t low = (size_t)slot * column->width;
    return (struct blend){low, low + column->width * (part > 0), part};
}

INLINE void look_up(struct column column, const float *table, float *output) {
    for (size_t row = 0; row < column.rows; row++, output += column.outputs) {
        const struct blend blend = locate(&column, row);
        const float *low = table + blend.low, *high = table + blend.high;
        size_t i = 0;
        for (; i + 4 <= column.width; i += 4) {
            const quad from = *(const quad *)(low + i);
            *(quad *)(output + i) = from + blend.part * (*(const quad *)(high + i) - from);
        }
        for (; i < column.width; i++)
            output[i] = low[i] + blend.part * (high[i] - low[i]);
    }
}

/* Both slots are read before either is written: where they are one, `below` is the whole sum. */
INLINE void scatter(struct column column, const float *gradient, float *table) {
    for (size_t row = 0; row < column.rows; row++, gradient += column.outputs) {
        const struct blend blend = locate(&column, row);
        float *low = table + blend.low, *high = table + blend.high;
        size_t i = 0;
        for (; i + 4 <= column.width; i += 4) {
            const quad whole = *(const quad *)(gradient + i), upper = blend.part * whole;
            const quad above = *(quad *)(high + i) + upper,
                       below = *(quad *)(low + i) + (whole - upper);
            *(quad *)(high + i) = above;
            *(quad *)(low + i) = below;
        }
        for (; i < column.width; i++) {
            const float upper = blend.part * gradient[i];
            const float above = high[i] + upper, below = low[i] + (gradient[i] - upper);
            high[i] = above;
            low[i] = below;
        }
    }
}

INLINE void visit(const struct pass *pass, struct column column, size_t width, struct lookup at,
                  bool forwards) {
    column.width = width;
    if (forwards)
        look_up(column, pass->layer->weights + at.weight, pass->output + at.output);
    else
        scatter(column, pass->output_gradient + at.output, pass->weight_gradient + at.weight);
}

INLINE void each_feature(const struct pass *pass, bool forwards) {
    struct column column = {pass->rows, 0, (size_t)pass->network->input.channels,
                            (size_t)pass->layer->shape.channels, pass_input(pass, 0)};
    for (struct lookup at = {0}; next_lookup(pass->network, pass->layer, &at); column.positions++)
        /* With a constant width the loops over it disappear. */
        if (at.width == 4)
            visit(pass, column, 4, at, forwards);
        else if (at.width == 1)
            visit(pass, column, 1, at, forwards);
        else if (at.width == 2)
            visit(pass, column, 2, at, forwards);
        else if (at.width == 3)
            visit(pass, column, 3, at, forwards);
        else
            visit(pass, column, at.width, at, forwards);
}

static void forward(const struct pass *pass) {
    each_feature(pass, true);
    activation_forward(pass);
}

static void backward(const struct pass *pass) {
    activation_backward(pass);
    if (pass->fresh)
        memset(pass->weight_gradient, 0, pass->layer->weight_count * sizeof(float));
    each_feature(pass, false);
}

const struct layer_type EMBED_LAYER = {"embed",
                                       'e',
                                       1,
                                       1,
                                       measure,
                                       cost,
                                       forward,
                                       backward,
                                       .drops_out = true,
                                       .reads_table = true,
                                       .embeds = true,
                                       .needs = needs};
