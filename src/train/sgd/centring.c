/* Pixels are all positive, so a step moves all of a dense unit's weights the same way, and on
 * photographs that soon leaves most ReLUs at zero for good. Such layers therefore learn from
 * x - centre. As w (x - centre) + b = w x + (b - w centre), the result reads plain pixels. */
#include "base/memory.h"
#include "train/sgd/learner.h"

enum { MOST_AVERAGED_ROWS = 1024 };

/* The row of a dense layer's weights at which the pixels begin; -1 if it reads none. */
static long first_pixel(const struct network *network, const struct layer *layer) {
    size_t row = 0;
    for (int i = 0; i < layer->source_count; i++) {
        if (layer->sources[i] == NETWORK_INPUT)
            return (long)row;
        row += shape_size(network->layers[layer->sources[i]].shape);
    }
    return -1;
}

/* b += sign * w centre */
static void shift_biases(const struct network *network, const struct layer *layer,
                         const float *centre, double sign) {
    enum { BLOCK = 64 };
    const size_t units = (size_t)layer->units, pixels = shape_size(network->input);
    const float *weights = layer->weights + (size_t)first_pixel(network, layer) * units;
    for (size_t first = 0; first < units; first += BLOCK) {
        const size_t count = MIN(BLOCK, units - first);
        double sums[BLOCK] = {0};
        for (size_t pixel = 0; pixel < pixels; pixel++)
            for (size_t i = 0; i < count; i++)
                sums[i] += (double)centre[pixel] * weights[pixel * units + first + i];
        for (size_t i = 0; i < count; i++)
            layer->biases[first + i] = (float)(layer->biases[first + i] + sign * sums[i]);
    }
}

/* A convolution's padding would not be centred, and checks read plain pixels. */
static bool can_be_centred(const struct job *job) {
    const struct recipe *recipe = &job->recipe;
    const struct network *network = &job->network;
    for (int i = 0; i < network->layer_count; i++)
        if (network->layers[i].kind != LAYER_DENSE)
            return false;
    return job->examples->pixels && !recipe->checks && !job_augments(job) && !recipe->tuning.from;
}

static saep_status average_pixels(const struct job *job, float *centre, saep_error *error) {
    const size_t size = shape_size(job->examples->shape);
    SCOPED(rows_free) struct rows some = {0};
    TRY(rows_spread(job->train, MOST_AVERAGED_ROWS, &some, error));
    for (size_t i = 0; i < some.count; i++) /* whole numbers, which a float adds exactly */
        for (size_t pixel = 0; pixel < size; pixel++)
            centre[pixel] += (float)job->examples->pixels[some.items[i] * size + pixel];
    for (size_t pixel = 0; pixel < size; pixel++)
        centre[pixel] /= 255 * (float)some.count;
    return SAEP_OK;
}

saep_status centring_start(struct learner *learner, saep_error *error) {
    const struct network *network = &learner->network;
    if (!learner->job->recipe.centre)
        return SAEP_OK;
    if (!can_be_centred(learner->job))
        return FAIL(error, SAEP_BAD_USAGE, "such a job cannot centre its pixels");
    if (!(learner->centre = NEW(float, shape_size(network->input))))
        return FAIL_MEMORY(error);
    TRY(average_pixels(learner->job, learner->centre, error));
    for (int i = 0; i < network->layer_count; i++)
        if (!layer_is_trained(network, i) && first_pixel(network, &network->layers[i]) >= 0)
            shift_biases(network, &network->layers[i], learner->centre, 1);
    return SAEP_OK;
}

static const struct layer *frozen_original(const struct job *job, const struct layer *layer) {
    for (int i = 0; i < job->network.layer_count; i++)
        if (job->network.layers[i].weights && job->network.layers[i].origin == layer->origin)
            return &job->network.layers[i];
    return NULL;
}

void centring_fold(const struct learner *learner, const struct network *network) {
    for (int i = 0; learner->centre && i < network->layer_count; i++) {
        const struct layer *layer = &network->layers[i];
        const struct layer *original = frozen_original(learner->job, layer);
        if (original) /* shifting back would round */
            memcpy(layer->biases, original->biases, layer->bias_count * sizeof(float));
        else if (first_pixel(network, layer) >= 0)
            shift_biases(network, layer, learner->centre, -1);
    }
}
