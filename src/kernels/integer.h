/* Layers of 8-bit weights on 16-bit values, with the bits of export/integer/runtime. */
#ifndef SAEP_KERNELS_INTEGER_H
#define SAEP_KERNELS_INTEGER_H

#include "kernels/isa.h"

/* Arrays by unit are padded to a multiple of this, and so many values may be read past an input. */
enum { INTEGER_PAD = 16 };

static inline size_t integer_padded(size_t units) {
    return (units + INTEGER_PAD - 1) / INTEGER_PAD * INTEGER_PAD;
}

struct integer_axis {
    size_t count, step; /* the second in values of the input */
};

/* A window slides over an input that has its padding. A tap is two neighbouring values, which all
 * units weigh; or if `depthwise` a value for each unit, whose second weight is 0. */
struct integer_layer {
    size_t units;
    struct integer_axis down, across; /* of the output; if `pooled`, a point takes two steps */
    struct integer_axis rows, taps;   /* of the window */
    bool pooled, depthwise;
    const int8_t *weights; /* [rows][taps][units][2] */
    /* out = max(least, ((sum >> shift) * multiplier + 512 >> 10) + bias) + (added * share >> 8),
     * where the shifted sum is held to 20 bits and the result to 16. */
    const int32_t *shifts, *multipliers, *biases;
    int32_t least, share;
};

struct integer_kernels {
    /* `added` is optional. Neither it nor `in` may overlap `out`. */
    void (*weigh)(const struct integer_layer *layer, const int16_t *in, const int16_t *added,
                  int16_t *out);
};

ISA_DECLARE(integer_kernels);

#endif
