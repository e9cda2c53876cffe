#include "train/sgd/initial_weights.h"

#include <math.h>

/* How much noise is left beside the identity. */
static const float IDENTITY_NOISE = 0.5F;

static void lean_to_identity(const struct layer *layer, size_t inputs) {
    enum { FEW_CHANNELS = 4 };
    const size_t taps = (size_t)layer->window.down.size * (size_t)layer->window.across.size;
    const size_t channels = inputs / taps, units = (size_t)layer->units;
    if (channels <= FEW_CHANNELS)
        return;
    for (size_t unit = 0; unit < MIN(channels, units); unit++) {
        for (size_t input = 0; input < inputs; input++)
            layer->weights[input * units + unit] *= IDENTITY_NOISE;
        layer->weights[(taps / 2 * channels + unit) * units + unit] += 1;
    }
}

float weights_size(const struct layer *layer) {
    double squares = 0;
    for (size_t i = 0; i < layer->weight_count; i++)
        squares += (double)layer->weights[i] * layer->weights[i];
    return (float)sqrt(squares / (double)layer->weight_count);
}

float initial_weights(const struct layer *layer, enum start start, struct random *random) {
    if (start == START_ZERO)
        return 1;
    const size_t inputs = layer->weight_count / (size_t)layer->units;
    const double deviation = sqrt((start == START_HE ? 2 : 1) / (double)inputs);
    const double limit = start == START_GLOROT ? sqrt(6 / (double)(inputs + (size_t)layer->units))
                                               : sqrt(3) * deviation;
    for (size_t i = 0; i < layer->weight_count; i++)
        layer->weights[i] = (float)(start == START_HE ? deviation * random_normal(random)
                                                      : limit * (2 * random_uniform(random) - 1));
    if (start == START_IDENTITY && layer->window.down.size)
        lean_to_identity(layer, inputs);
    return start >= START_UNIT ? (float)deviation : 1;
}
