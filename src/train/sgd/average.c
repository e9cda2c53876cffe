#include "train/sgd/average.h"

#include "base/memory.h"

enum { LOOKS = 12 }; /* within the mean's reach, at least */

saep_status average_create(const struct learner *learner, struct average *average,
                           saep_error *error) {
    const struct recipe *recipe = &learner->job->recipe;
    *average = (struct average){0};
    if (!recipe_averages(recipe))
        return SAEP_OK;
    average->values = NEW_FLOATS(network_parameters(&learner->network));
    return average->values ? SAEP_OK : FAIL_MEMORY(error);
}

static float *blend(const struct elementwise_kernels *kernels, const float *values, size_t count,
                    float share, float *means) {
    kernels->scale(means, 1 - share, means, count);
    kernels->add(means, share, values, means, count);
    return means + count;
}

float average_share(const struct scheduler *scheduler, struct average *average, bool checked) {
    const struct recipe *recipe = &scheduler->job->recipe;
    const double reach = (double)recipe->averaging * recipe->steps;
    const int steps = scheduler->step - average->last_step;
    if (!recipe_averages(recipe) || (!checked && (steps + 1) * LOOKS <= reach))
        return 0;
    average->last_step += steps;
    average->weight = average->weight * reach / (reach + steps) + steps;
    return (float)(steps / average->weight);
}

void average_add(const struct learner *learner, struct average *average, bool checked) {
    const struct elementwise_kernels *kernels = learner->engine.kernels.elementwise;
    const float share = average_share(&learner->scheduler, average, checked);
    if (share == 0)
        return;
    float *means = average->values;
    for (int i = 0; i < learner->network.layer_count; i++) {
        const struct layer *layer = &learner->network.layers[i];
        if (!learner_trains(learner, i))
            continue;
        means = blend(kernels, layer->weights, layer->weight_count, share, means);
        means = blend(kernels, layer->biases, layer->bias_count, share, means);
    }
}

static float *swap(float *values, size_t count, float *means) {
    for (size_t i = 0; i < count; i++) {
        const float value = values[i];
        values[i] = means[i];
        means[i] = value;
    }
    return means + count;
}

void average_swap(const struct learner *learner, const struct average *average) {
    float *means = average->values;
    for (int i = 0; means && i < learner->network.layer_count; i++) {
        const struct layer *layer = &learner->network.layers[i];
        if (!learner_trains(learner, i))
            continue;
        means = swap(layer->weights, layer->weight_count, means);
        means = swap(layer->biases, layer->bias_count, means);
        engine_pack(&learner->engine, i, learner->layers[i].weights.gradients);
    }
}
