#include "net/precision.h"

#include "base/memory.h"
#include "net/layer.h"

#include <math.h>
#include <string.h>

enum { HALF_LARGEST = 0x7bff };

const char *precision_name(enum precision precision) {
    static const char *const NAMES[PRECISION_COUNT] = {"f32", "f16", "int8"};
    return NAMES[precision];
}

static uint32_t bits_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static float float_of(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Drops the low bits, rounding to the nearest and ties to even. */
static uint32_t shift_rounding(uint32_t bits, int shift) {
    return (bits + (1U << (shift - 1)) - 1 + ((bits >> shift) & 1)) >> shift;
}

uint16_t half_from_float(float value) {
    const uint32_t sign = (bits_of(value) >> 16) & 0x8000;
    const float size = fabsf(value);
    if (!(size < 65504))
        return (uint16_t)(sign | HALF_LARGEST);
    if (size < 0x1p-14F) /* next to 0.5, a float's last place is a subnormal half's */
        return (uint16_t)(sign | (bits_of(size + 0.5F) - bits_of(0.5F)));
    return (uint16_t)(sign | shift_rounding(bits_of(size) - ((127U - 15) << 23), 13));
}

float half_to_float(uint16_t half) {
    const uint32_t rest = half & 0x7fffU;
    const float size = rest > HALF_LARGEST ? INFINITY
                       : rest < 0x400      ? (float)rest * 0x1p-24F
                                           : float_of((rest << 13) + ((127U - 15) << 23));
    return half & 0x8000 ? -size : size;
}

static float scale_to_float(uint16_t scale) {
    return float_of((uint32_t)scale << 16);
}

float stored_scale(const struct stored *stored, size_t index) {
    uint16_t scale;
    memcpy(&scale, stored->scales + index * sizeof scale, sizeof scale);
    return scale_to_float(scale);
}

/* Weights that share a scale: a unit's, in an embedding a feature's, or in a forest a tree's. */
struct group {
    size_t first, end, stride;
};

static size_t group_count(const struct network *network, const struct layer *layer) {
    if (!layer->weight_count)
        return 0;
    if (layer->trees)
        return (size_t)layer->trees;
    return (size_t)(layer_type(layer)->embeds ? network->input.channels : layer->units);
}

static struct group next_group(const struct network *network, const struct layer *layer,
                               size_t index, struct lookup *at) {
    if (layer->trees) {
        const size_t units = (size_t)layer->units, first = at->weight;
        at->weight += (layer->words[first / units] + 1) * units;
        return (struct group){first, at->weight, 1};
    }
    if (layer_type(layer)->embeds && next_lookup(network, layer, at))
        return (struct group){at->weight, at->weight + at->slots * at->width, 1};
    return (struct group){index, layer->weight_count, (size_t)layer->units};
}

/* A scale is within 1/257 of largest / 127, so the largest weight always becomes 127, and a second
 * rounding finds the same scale. */
static uint16_t scale_of(const float *weights, struct group group) {
    float largest = 0;
    for (size_t i = group.first; i < group.end; i += group.stride)
        largest = MAX(largest, fabsf(weights[i]));
    const float wanted = MIN(largest / INT8_MAX, 0x1p120F);
    return wanted < 0x1p-100F ? 0 : (uint16_t)shift_rounding(bits_of(wanted), 16);
}

static int8_t quantise(float weight, uint16_t scale) {
    const float ratio = CLAMP(weight / (scale ? scale_to_float(scale) : 1), -INT8_MAX, INT8_MAX);
    return (int8_t)(ratio + copysignf(0.5F, ratio));
}

void layer_round(const struct network *network, const struct layer *layer,
                 enum precision precision) {
    for (size_t i = 0; precision != PRECISION_F32 && i < layer->bias_count; i++)
        layer->biases[i] = half_round(layer->biases[i]);
    for (size_t i = 0; precision == PRECISION_F16 && i < layer->weight_count; i++)
        layer->weights[i] = half_round(layer->weights[i]);
    struct lookup at = {0};
    for (size_t index = 0; precision == PRECISION_INT8 && index < group_count(network, layer);
         index++) {
        const struct group group = next_group(network, layer, index, &at);
        const uint16_t scale = scale_of(layer->weights, group);
        for (size_t i = group.first; i < group.end; i += group.stride)
            layer->weights[i] = (float)quantise(layer->weights[i], scale) * scale_to_float(scale);
    }
}

static void store_reals(const float *values, size_t count, size_t bytes, unsigned char *to) {
    if (bytes == sizeof(float) && count)
        memcpy(to, values, count * bytes);
    for (size_t i = 0; bytes == sizeof(uint16_t) && i < count; i++) {
        const uint16_t half = half_from_float(values[i]);
        memcpy(to + i * bytes, &half, bytes);
    }
}

static void restore_reals(const unsigned char *from, size_t count, size_t bytes, float *values) {
    if (bytes == sizeof(float) && count)
        memcpy(values, from, count * bytes);
    for (size_t i = 0; bytes == sizeof(uint16_t) && i < count; i++) {
        uint16_t half;
        memcpy(&half, from + i * bytes, bytes);
        values[i] = half_to_float(half);
    }
}

static void store_layer(const struct network *network, const struct layer *layer,
                        const struct stored *to) {
    store_reals(layer->biases, layer->bias_count, precision_bias_bytes(to->precision), to->biases);
    if (to->precision != PRECISION_INT8) {
        store_reals(layer->weights, layer->weight_count, precision_weight_bytes(to->precision),
                    to->weights);
        return;
    }
    struct lookup at = {0};
    for (size_t index = 0; index < group_count(network, layer); index++) {
        const struct group group = next_group(network, layer, index, &at);
        const uint16_t scale = scale_of(layer->weights, group);
        for (size_t i = group.first; i < group.end; i += group.stride)
            to->weights[i] = (unsigned char)quantise(layer->weights[i], scale);
        memcpy(to->scales + index * sizeof scale, &scale, sizeof scale);
    }
}

static void restore_layer(const struct network *network, const struct stored *from,
                          struct layer *layer) {
    restore_reals(from->biases, layer->bias_count, precision_bias_bytes(from->precision),
                  layer->biases);
    if (from->precision != PRECISION_INT8) {
        restore_reals(from->weights, layer->weight_count, precision_weight_bytes(from->precision),
                      layer->weights);
        return;
    }
    struct lookup at = {0};
    for (size_t index = 0; index < group_count(network, layer); index++) {
        const struct group group = next_group(network, layer, index, &at);
        const float scale = stored_scale(from, index);
        for (size_t i = group.first; i < group.end; i += group.stride)
            layer->weights[i] = (float)(int8_t)from->weights[i] * scale;
    }
}

static void step_over(const struct network *network, const struct layer *layer, struct stored *at) {
    at->weights += layer->weight_count * precision_weight_bytes(at->precision);
    at->biases += layer->bias_count * precision_bias_bytes(at->precision);
    if (at->precision == PRECISION_INT8)
        at->scales += group_count(network, layer) * sizeof(uint16_t);
}

static saep_status check_finite(const struct layer *layer, int index, saep_error *error) {
    bool finite = true;
    for (size_t i = 0; i < layer->weight_count; i++)
        finite &= isfinite(layer->weights[i]) != 0;
    for (size_t i = 0; i < layer->bias_count; i++)
        finite &= isfinite(layer->biases[i]) != 0;
    return finite ? SAEP_OK
                  : FAIL(error, SAEP_BAD_MODEL, "layer %d has a weight that is not finite", index);
}

struct stored stored_measure(const struct network *network, int first, int end,
                             enum precision precision) {
    struct stored stored = {.precision = precision};
    for (int i = first; i < end; i++) {
        stored.weight_count += network->layers[i].weight_count;
        stored.bias_count += network->layers[i].bias_count;
        if (precision == PRECISION_INT8)
            stored.scale_count += group_count(network, &network->layers[i]);
    }
    return stored;
}

saep_status stored_create(const struct network *network, int first, int end,
                          enum precision precision, struct stored *stored, saep_error *error) {
    *stored = stored_measure(network, first, end, precision);
    stored->weights = memory_zeroed(stored->weight_count, precision_weight_bytes(precision));
    stored->biases = memory_zeroed(stored->bias_count, precision_bias_bytes(precision));
    stored->scales = memory_zeroed(stored->scale_count, sizeof(uint16_t));
    if (!stored->weights || !stored->biases || !stored->scales)
        return FAIL_MEMORY(error);
    struct stored at = *stored;
    for (int i = first; i < end; i++) {
        TRY(check_finite(&network->layers[i], i, error));
        store_layer(network, &network->layers[i], &at);
        step_over(network, &network->layers[i], &at);
    }
    return SAEP_OK;
}

void stored_free(struct stored *stored) {
    free(stored->weights);
    free(stored->biases);
    free(stored->scales);
    *stored = (struct stored){0};
}

saep_status stored_restore(const struct stored *stored, struct network *network, int first, int end,
                           saep_error *error) {
    struct stored at = *stored;
    for (int i = first; i < end; i++) {
        restore_layer(network, &at, &network->layers[i]);
        TRY(check_finite(&network->layers[i], i, error));
        step_over(network, &network->layers[i], &at);
    }
    return SAEP_OK;
}

saep_status network_round(struct network *network, enum precision precision, saep_error *error) {
    for (int i = 0; precision != PRECISION_F32 && i < network->layer_count; i++)
        if (network->layers[i].weights) {
            TRY(check_finite(&network->layers[i], i, error));
            layer_round(network, &network->layers[i], precision);
        }
    return SAEP_OK;
}
