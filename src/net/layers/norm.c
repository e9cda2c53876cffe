/* Batch norm with a shift, and with a gain only if it has units. Without one it commutes with a max
 * pool, so it can be folded into the convolution before that. `saved` has any slopes, then means,
 * then scales. */
#include "base/memory.h"
#include "net/layer.h"

#include <math.h>

static const char *measure(const struct network *network, struct layer *layer) {
    layer->shape = network_source_shape(network, layer->sources[0]);
    layer->bias_count = (size_t)layer->shape.channels;
    layer->weight_count = layer->units ? layer->bias_count : 0;
    return layer->units || layer->activation <= ACTIVATION_RELU ? NULL : "only ReLU may follow it";
}

static size_t slope_count(const struct pass *pass) {
    return pass->layer->activation > ACTIVATION_RELU ? pass->rows * shape_size(pass->layer->shape)
                                                     : 0;
}

static struct needs needs(const struct pass *pass) {
    return (struct needs){.scratch = pass->rows * shape_size(pass->layer->shape),
                          .saved = slope_count(pass) + 2 * pass->layer->bias_count};
}

static struct norm norm_of(const struct pass *pass) {
    const struct layer *layer = pass->layer;
    return (struct norm){pass->rows * (size_t)layer->shape.height * (size_t)layer->shape.width,
                         layer->bias_count,
                         pass->saved + slope_count(pass),
                         pass->saved + slope_count(pass) + layer->bias_count,
                         layer->biases,
                         layer->activation == ACTIVATION_RELU,
                         layer->weight_count ? layer->weights : NULL,
                         pass->weight_gradient};
}

static void forward(const struct pass *pass) {
    const struct norm norm = norm_of(pass);
    pass->kernels->spatial->normalise(&norm, pass_input(pass, 0), pass->output);
    activation_forward(pass);
}

static void backward(const struct pass *pass) {
    const struct norm norm = norm_of(pass);
    float *gradient = gradient_destination(pass, 0);
    if (slope_count(pass))
        activation_backward(pass);
    if (pass->fresh)
        memset(pass->weight_gradient, 0, pass->layer->weight_count * sizeof(float));
    pass->kernels->spatial->normalise_gradient(&norm, pass_input(pass, 0), pass->output_gradient,
                                               pass->bias_gradient, gradient);
    gradient_deliver(pass, 0, gradient);
}

void norm_observe(const float *pairs, size_t channels, double share, double *statistics) {
    for (size_t i = 0; i < channels; i++) {
        const double mean = pairs[i], scale = pairs[channels + i];
        statistics[i] += share * mean;
        statistics[channels + i] += share * (mean * mean + 1 / (scale * scale));
    }
}

static void observe(const struct pass *pass, double share, double *statistics) {
    norm_observe(norm_of(pass).means, pass->layer->bias_count, share, statistics);
}

static void fold(const struct layer *layer, const double *statistics, struct layer *into) {
    const size_t units = into->bias_count;
    for (size_t unit = 0; unit < units; unit++) {
        const double mean = statistics[unit];
        const double scale = (layer->weight_count ? layer->weights[unit] : 1) /
                             sqrt(MAX(NORM_EPSILON, statistics[units + unit] - mean * mean));
        for (size_t i = unit; i < into->weight_count; i += units)
            into->weights[i] = (float)(into->weights[i] * scale);
        into->biases[unit] = (float)((into->biases[unit] - mean) * scale + layer->biases[unit]);
    }
}

const struct layer_type NORM_LAYER = {"norm",
                                      'n',
                                      1,
                                      1,
                                      measure,
                                      cost_of_reading,
                                      forward,
                                      backward,
                                      .activates = true,
                                      .needs = needs,
                                      .observe = observe,
                                      .fold = fold};

/* The convolution that layer `place` is or pools, or -1. */
static int convolution_behind(const struct network *network, int place) {
    if (place != NETWORK_INPUT && network->layers[place].kind == LAYER_MAX_POOL)
        place = network->layers[place].sources[0];
    const struct layer *layer = place == NETWORK_INPUT ? NULL : &network->layers[place];
    return layer && layer->window.down.size && layer->weight_count ? place : -1;
}

saep_status network_without_norms(const struct network *network, struct network *plain, int *folded,
                                  saep_error *error) {
    TRY(network_create(network->input, network->slots, plain, error));
    OWNED int *places = NEW(int, (size_t)network->layer_count);
    if (!places)
        return FAIL_MEMORY(error);
    for (int i = 0; i < network->layer_count; i++) {
        const struct layer *layer = &network->layers[i];
        if (layer->kind != LAYER_NORM) {
            places[i] = plain->layer_count;
            TRY(network_append_copy(plain, layer, places, error));
            continue;
        }
        places[i] = layer->sources[0] == NETWORK_INPUT ? NETWORK_INPUT : places[layer->sources[0]];
        const int convolution = convolution_behind(plain, places[i]);
        if (convolution < 0)
            return FAIL(error, SAEP_BAD_USAGE, "batch norm must follow a convolution or its pool");
        plain->layers[convolution].activation = layer->activation;
        if (folded)
            folded[i] = convolution;
    }
    return SAEP_OK;
}
