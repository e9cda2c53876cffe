/* Storing weights in fewer bytes. */
#ifndef SAEP_NET_PRECISION_H
#define SAEP_NET_PRECISION_H

#include "net/network.h"

enum precision { PRECISION_F32, PRECISION_F16, PRECISION_INT8, PRECISION_COUNT };

const char *precision_name(enum precision precision);

/* Replaces each weight by what a file of that precision gives back. Doing it twice changes nothing,
 * and saving then loses nothing. Layers without weights are passed over. */
saep_status network_round(struct network *network, enum precision precision, saep_error *error);

/* The same for one layer, whose parameters must be finite. */
void layer_round(const struct network *network, const struct layer *layer,
                 enum precision precision);

static inline size_t precision_weight_bytes(enum precision precision) {
    return precision == PRECISION_F32 ? 4 : precision == PRECISION_F16 ? 2 : 1;
}

static inline size_t precision_bias_bytes(enum precision precision) {
    return precision == PRECISION_F32 ? 4 : 2;
}

/* IEEE half precision, to the nearest; beyond its range, the largest finite value. */
uint16_t half_from_float(float value);
float half_to_float(uint16_t half);

static inline float half_round(float value) {
    return half_to_float(half_from_float(value));
}

/* The parameters of some layers, one layer after another, as a file holds them. The arrays need no
 * alignment. */
struct stored {
    enum precision precision;
    unsigned char *weights, *biases, *scales;
    size_t weight_count, bias_count, scale_count;
};

/* The counts for layers `first` to `end` - 1, without arrays. */
struct stored stored_measure(const struct network *network, int first, int end,
                             enum precision precision);

/* Fails on a parameter that is not finite. `stored` needs stored_free either way. */
saep_status stored_create(const struct network *network, int first, int end,
                          enum precision precision, struct stored *stored, saep_error *error);
void stored_free(struct stored *stored);

/* An int8 weight is a multiple of its unit's scale (or its feature's, or its tree's). A scale is
 * stored as the upper half of a float, so that the product is exact. */
float stored_scale(const struct stored *stored, size_t index);

/* The reverse of stored_create, into layers that have their arrays and their trees. */
saep_status stored_restore(const struct stored *stored, struct network *network, int first, int end,
                           saep_error *error);

#endif
