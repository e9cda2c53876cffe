#include "train/sgd/monotone.h"

#include "net/layer.h"

enum { MOST_KNOTS = 256 };

bool monotone_suits(const struct network *network) {
    for (const struct layer *layer = network->layers;
         layer < network->layers + network->layer_count; layer++)
        if (layer->activation == ACTIVATION_SILU ||
            (layer->kind != LAYER_DENSE && !layer_type(layer)->embeds))
            return false;
    return true;
}

/* The last layer's last unit rises: it is the value, or the second class. */
static int unit_direction(const struct layer *layer, int unit, bool last) {
    static const int HIDDEN[] = {1, -1, 0, 1, -1, 0, 1, -1};
    return last ? (unit == layer->units - 1 ? 1 : -1) : HIDDEN[unit % (int)COUNT_OF(HIDDEN)];
}

/* Pools adjacent violators in each column of a table, leaving out the missing value's slot. */
static void make_rising(float *table, size_t knots, size_t width) {
    for (float *column = table; column < table + width; column++) {
        float means[MOST_KNOTS], sizes[MOST_KNOTS];
        size_t pools = 0;
        for (size_t knot = 0; knot < knots; knot++) {
            float mean = column[knot * width], size = 1;
            for (; pools > 0 && (means[pools - 1] > mean || pools == MOST_KNOTS);
                 size += sizes[pools]) {
                pools--;
                mean += (means[pools] - mean) * sizes[pools] / (sizes[pools] + size);
            }
            means[pools] = mean;
            sizes[pools++] = size;
        }
        for (size_t pool = 0, knot = 0; pool < pools; pool++)
            for (size_t end = knot + (size_t)sizes[pool]; knot < end; knot++)
                column[knot * width] = means[pool];
    }
}

static void project_row(const struct layer *layer, float *weights, int from, bool last,
                        bool starting) {
    for (int unit = 0; from && unit < layer->units; unit++) {
        const float sign = (float)(from * unit_direction(layer, unit, last));
        weights[unit] = sign * (starting ? fabsf(weights[unit]) / 2 : MAX(0, sign * weights[unit]));
    }
}

void monotone_project(const struct network *network, const struct layer *layer,
                      const int8_t *directions, bool starting) {
    const bool last = layer == &network->layers[network->layer_count - 1];
    float *weights = layer->weights;
    for (struct lookup at = {0}; layer_type(layer)->embeds && next_lookup(network, layer, &at);)
        if (directions[at.feature])
            make_rising(weights + at.weight, at.slots - 1, at.width);
    for (int i = 0; !layer_type(layer)->embeds && i < layer->source_count; i++) {
        const struct layer *source = &network->layers[layer->sources[i]];
        for (struct lookup at = {0};
             layer_type(source)->embeds && next_lookup(network, source, &at);)
            for (size_t k = 0; k < at.width; k++, weights += layer->units)
                project_row(layer, weights, directions[at.feature], last, starting);
        for (int unit = 0; !layer_type(source)->embeds && unit < source->units;
             unit++, weights += layer->units)
            project_row(layer, weights, unit_direction(source, unit, false), last, starting);
    }
}
