/* Kernels for predicting with embeddings and dense layers, built for one row at a time. They give a
 * row the same bits alone as in a block. */
#ifndef SAEP_KERNELS_ROW_H
#define SAEP_KERNELS_ROW_H

#include "kernels/elementwise.h"

enum {
    ROW_PAD = 16,          /* floats: a layer's outputs are padded to a multiple of this */
    ROW_NARROW = 12,       /* up to so many units are quicker as dot products */
    ROW_THIN = 32,         /* up to so many, the inputs' two halves are summed apart */
    ROW_MOST_SPARSE = 4096 /* inputs */
};

/* Weights stay narrow in the cache, and are widened in registers. int8 steps are held as the upper
 * halves of floats, two to a lane, which a shift or a mask widens in half the instructions. */
enum row_storage { ROW_F32, ROW_F16, ROW_PAIRS };

/* Every layer reads and writes values[count][stride]; a place is an index into one row. */
struct row_block {
    float *values;
    size_t count, stride;
};

/* out[unit] = activation(scales[unit] * sum(in[places[k]] * weights[k][unit]) + biases[unit]) */
struct row_dense {
    size_t inputs, units, out;
    uint32_t *places;
    /* Narrow: floats [units][padded inputs]. Wide: where `weight_index` says. */
    void *weights;
    float *scales, *biases; /* padded */
    enum row_storage storage;
    enum activation activation;
    bool narrow; /* needs adjacent places, followed by finite padding */
    bool sparse; /* needs adjacent places; inputs that are 0 are passed over */
};

/* Feature f's position is at place f. It picks from table[slots][width] to fill `width` places. */
struct row_lookup {
    size_t table;
    uint32_t width, out;
};

/* Reads up to a slot and ROW_PAD floats past the tables, and writes ROW_PAD past its outputs. */
struct row_embed {
    size_t features;
    struct row_lookup *lookups;
    float *tables;
};

/* A number's knots, followed by infinities up to a multiple of ROW_PAD, and at least one. */
struct row_knots {
    const float *knots;
    uint32_t count, place;
};

struct row_kernels {
    /* Where a wide layer keeps the weight from input k to a unit, among at most
     * inputs * (padded units + ROW_PAD). It is linear in k. */
    size_t (*weight_index)(const struct row_dense *layer, size_t k, size_t unit);
    /* Replaces each number at its place by its position, as data/features/features.h defines it. */
    void (*positions)(const struct row_knots *numbers, size_t count, float *row);
    bool widens_f16;
    void (*dense)(const struct row_dense *layer, const struct row_block *block);
    void (*embed)(const struct row_embed *layer, const struct row_block *block);
    void (*softmax)(float *logits, size_t count);
};

ISA_DECLARE(row_kernels);

static inline size_t row_padded(size_t count) {
    return (count + ROW_PAD - 1) / ROW_PAD * ROW_PAD;
}

#endif
