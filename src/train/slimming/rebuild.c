/* The weights of what is left. A channel that went is estimated from those that stay, by least
 * squares, and the layers that read it take that estimate into their weights. */
#include "base/memory.h"
#include "base/random.h"
#include "train/layerwise.h"
#include "train/slimming/slimming.h"

/* All of a map's channels from the kept ones, as they are scaled: kept * slopes + offsets. */
struct estimate {
    struct matrix slopes;
    float *offsets;
};

static void estimate_free(struct estimate *estimate) {
    free(estimate->slopes.values);
    free(estimate->offsets);
}

static size_t channel_at(const struct channel_group *group, size_t rank) {
    return group->order ? group->order[rank] : rank;
}

static float scale_at(const struct channel_group *group, size_t rank) {
    return group->scales ? group->scales[channel_at(group, rank)] : 1;
}

static saep_status regress(struct run *run, const struct channel_group *group,
                           const float *covariances, struct matrix slopes, saep_error *error) {
    const size_t kept = slopes.rows, all = slopes.columns;
    OWNED float *own = NEW_FLOATS(kept * kept), *factor = NEW_FLOATS(kept * kept),
                *half = NEW_FLOATS(kept * all);
    if (!own || !factor || !half)
        return FAIL_MEMORY(error);
    float least = INFINITY;
    for (size_t i = 0; i < kept; i++) {
        memcpy(slopes.values + i * all, covariances + group->order[i] * all, all * sizeof(float));
        for (size_t k = 0; k < kept; k++)
            own[i * kept + k] = slopes.values[i * all + group->order[k]];
        least = MIN(least, own[i * (kept + 1)]);
    }
    TRY(inverse_factor(run, own, kept, least / 1024, factor, error));
    matrix_multiply((struct matrix){factor, kept, kept}, slopes.values, all, half);
    matrix_multiply_transposed((struct matrix){factor, kept, kept}, half, all, slopes.values);
    return SAEP_OK;
}

/* Of a layer's source, from so many of its channels. Free it after a failure too. */
static saep_status estimate_map(struct run *run, const struct slimming *slimming, int map,
                                size_t kept, struct estimate *estimate, saep_error *error) {
    const struct slimmed_layer *layer = &slimming->layers[map];
    const struct channel_group *group = group_of_layer(slimming, map);
    const size_t all = (size_t)slimming->network->layers[map].shape.channels;
    *estimate = (struct estimate){{NEW_FLOATS(kept * all), kept, all}, NEW_FLOATS(all)};
    float *slopes = estimate->slopes.values;
    if (!slopes || !estimate->offsets)
        return FAIL_MEMORY(error);
    if (kept && kept < all)
        TRY(regress(run, group, layer->covariances, estimate->slopes, error));
    for (size_t i = 0; i < kept; i++)
        for (size_t k = 0; k < kept; k++)
            slopes[i * all + channel_at(group, k)] = i == k;
    for (size_t k = 0; kept < all && k < all; k++) {
        estimate->offsets[k] = layer->means[k];
        for (size_t i = 0; i < kept; i++)
            estimate->offsets[k] -= layer->means[channel_at(group, i)] * slopes[i * all + k];
    }
    for (size_t i = 0; i < kept * all; i++)
        slopes[i] /= scale_at(group, i / all);
    return SAEP_OK;
}

/* Takes the kept columns of [rows][all], scaled or not. */
static void take_columns(const struct channel_group *group, struct matrix from, bool scaled,
                         float *to) {
    for (size_t row = 0; row < from.rows; row++)
        for (size_t k = 0; k < (size_t)group->width; k++)
            *to++ = from.values[row * from.columns + channel_at(group, k)] *
                    (scaled ? scale_at(group, k) : 1);
}

/* A convolution or a dense layer that reads so many channels. With none, only biases are set. */
static saep_status rebuild_mixing(struct run *run, const struct slimming *slimming, int index,
                                  size_t inputs, const struct layer *to, saep_error *error) {
    const struct layer *from = &slimming->network->layers[index];
    const struct channel_group *group = group_of_layer(slimming, index);
    const size_t units = (size_t)group->width, all = (size_t)from->units;
    SCOPED(estimate_free) struct estimate estimate;
    TRY(estimate_map(run, slimming, map_mixed_by(slimming->network, from), inputs, &estimate,
                     error));
    const size_t channels = estimate.slopes.columns;
    OWNED float *tap = NEW_FLOATS((channels + 1) * units);
    if (!tap)
        return FAIL_MEMORY(error);
    float *shifts = tap + channels * units;
    take_columns(group, (struct matrix){from->biases, 1, all}, true, to->biases);
    for (size_t at = 0; at < from->weight_count / (channels * all); at++) {
        take_columns(group, (struct matrix){from->weights + at * channels * all, channels, all},
                     true, tap);
        if (inputs)
            matrix_multiply(estimate.slopes, tap, units, to->weights + at * inputs * units);
        matrix_multiply((struct matrix){estimate.offsets, 1, channels}, tap, units, shifts);
        for (size_t k = 0; k < units; k++)
            to->biases[k] += shifts[k];
    }
    return SAEP_OK;
}

static saep_status rebuild_layer(struct run *run, const struct slimming *slimming, int index,
                                 const struct network *network, struct layer *to,
                                 saep_error *error) {
    const struct layer *from = &slimming->network->layers[index];
    const struct channel_group *group = group_of_layer(slimming, index);
    if (index == 0)
        return layer_copy_parameters(to, from, error);
    TRY(layer_allocate(to, error));
    if (to->kind != from->kind) {
        for (size_t k = 0; k < to->weight_count; k++)
            to->weights[k] = 1;
        return rebuild_mixing(run, slimming, from->sources[1], 0, to, error);
    }
    if (from->kind == LAYER_DEPTHWISE) {
        const size_t all = (size_t)from->units;
        take_columns(group, (struct matrix){from->weights, window_taps(from->window), all}, false,
                     to->weights);
        take_columns(group, (struct matrix){from->biases, 1, all}, true, to->biases);
    } else if (from->weight_count) {
        return rebuild_mixing(run, slimming, index,
                              (size_t)network->layers[*to->sources].shape.channels, to, error);
    }
    return SAEP_OK;
}

static saep_status append_estimate(struct run *run, const struct slimming *slimming,
                                   struct network *network, saep_error *error) {
    const int last = network->layer_count - 1;
    SCOPED(estimate_free) struct estimate estimate;
    TRY(estimate_map(run, slimming, slimming->network->layer_count - 1,
                     (size_t)network->layers[last].shape.channels, &estimate, error));
    TRY(network_append(network,
                       (struct layer_plan){LAYER_CONVOLUTION, ACTIVATION_NONE,
                                           (int)estimate.slopes.columns, 1, &last,
                                           .window = POINT_WINDOW},
                       error));
    struct layer *layer = last_layer(network);
    TRY(layer_allocate(layer, error));
    for (size_t i = 0; i < layer->weight_count; i++)
        layer->weights[i] = -estimate.slopes.values[i];
    for (size_t i = 0; i < layer->bias_count; i++)
        layer->biases[i] = -estimate.offsets[i];
    return SAEP_OK;
}

saep_status slimming_rebuild(struct run *run, const struct slimming *slimming,
                             struct network *network, saep_error *error) {
    OWNED int *places = NEW(int, (size_t)slimming->network->layer_count);
    TRY(places ? slimming_plan(slimming, network, places, error) : FAIL_MEMORY(error));
    for (int i = 0; i < slimming->network->layer_count; i++)
        if (places[i] >= 0)
            TRY(rebuild_layer(run, slimming, i, network, &network->layers[places[i]], error));
    return append_estimate(run, slimming, network, error);
}
