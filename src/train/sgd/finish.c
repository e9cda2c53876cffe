#include "train/sgd/finish.h"

#include "base/memory.h"
#include "train/outputs.h"
#include "train/sgd/gather.h"

#include <math.h>
#include <string.h>

enum { NORM_SLICES = 32 };

/* Beyond this a weight does not fit in 16 bits, and no sound training gets there. */
static const float LARGEST_WEIGHT = 6e4F;

/* sums[layer]: per channel the mean, then the mean square, over some of the training rows. */
static void measure_norms(const struct learner *learner, double *const *sums) {
    const struct job *job = learner->job;
    const struct shard *shard = &learner->shards[0];
    struct random random = {~job->seed, 0};
    for (int slice = 0; slice < NORM_SLICES; slice++) {
        for (size_t i = 0; i < (size_t)job->recipe.slice; i++) {
            uint32_t *row = &job->train.items[random_below(&random, (uint32_t)job->train.count)];
            gather_rows(&learner->kernels, job->examples, (struct rows){row, 1},
                        shard->input + i * shape_size(job->examples->shape));
        }
        shard_forward(shard, (size_t)job->recipe.slice, (struct dropouts){0});
        for (int i = 0; i < shard->layer_count; i++) {
            const size_t channels = shard->passes[i].layer->bias_count;
            for (size_t k = 0; sums[i] && k < channels; k++) {
                const double mean = shard->passes[i].saved[k];
                const double scale = shard->passes[i].saved[channels + k];
                sums[i][k] += mean / NORM_SLICES;
                sums[i][channels + k] += (mean * mean + 1 / (scale * scale)) / NORM_SLICES;
            }
        }
    }
}

static void fold_norm(struct layer *layer, const struct layer *norm, const double *sums) {
    const size_t units = layer->bias_count;
    for (size_t unit = 0; unit < units; unit++) {
        const double mean = sums[unit];
        const double scale = 1 / sqrt(MAX(NORM_EPSILON, sums[units + unit] - mean * mean));
        for (size_t i = unit; i < layer->weight_count; i += units)
            layer->weights[i] = (float)(layer->weights[i] * scale);
        layer->biases[unit] = (float)((layer->biases[unit] - mean) * scale + norm->biases[unit]);
    }
}

static saep_status copy_folded(const struct learner *learner, struct network *network,
                               saep_error *error) {
    const struct network *trained = &learner->network;
    const size_t count = (size_t)trained->layer_count;
    double **sums = NEW(double *, count);
    int *places = NEW(int, count);
    saep_status status = sums && places ? network_without_norms(trained, network, places, error)
                                        : FAIL_MEMORY(error);
    bool any = false;
    for (size_t i = 0; status == SAEP_OK && i < count; i++)
        if (trained->layers[i].kind == LAYER_NORM) {
            any = true;
            sums[i] = NEW(double, 2 * trained->layers[i].bias_count);
            status = sums[i] ? SAEP_OK : FAIL_MEMORY(error);
        }
    if (status == SAEP_OK && any)
        measure_norms(learner, sums);
    for (size_t i = 0; status == SAEP_OK && i < count; i++)
        if (sums[i])
            fold_norm(&network->layers[places[i]], &trained->layers[i], sums[i]);
    for (size_t i = 0; sums && i < count; i++)
        free(sums[i]);
    free(sums);
    free(places);
    return status;
}

static bool all_within(const float *values, size_t count, float limit) {
    bool within = true;
    for (size_t i = 0; i < count; i++)
        within &= fabsf(values[i]) <= limit;
    return within;
}

saep_status finish_network(const struct learner *learner, const struct early_stop *stop,
                           struct job_result *result, saep_error *error) {
    const struct job *job = learner->job;
    TRY(copy_folded(learner, &result->network, error));
    for (int i = 0; i < result->network.layer_count; i++) {
        const struct layer *layer = &result->network.layers[i];
        result->diverged |= !all_within(layer->weights, layer->weight_count, LARGEST_WEIGHT) ||
                            !all_within(layer->biases, layer->bias_count, LARGEST_WEIGHT);
    }
    if (result->diverged)
        return SAEP_OK;
    result->output_count = job->held.count * (size_t)targets_outputs(&job->examples->targets);
    result->outputs = NEW_FLOATS(result->output_count);
    if (result->outputs && stop->best_step)
        memcpy(result->outputs, stop->outputs, result->output_count * sizeof(float));
    return result->outputs ? SAEP_OK : FAIL_MEMORY(error);
}

void finish_outputs(struct job_result *result) {
    result->diverged |=
        !all_within(result->outputs, result->output_count, LARGEST_WEIGHT * LARGEST_WEIGHT);
    if (result->diverged) {
        network_free(&result->network);
        free(result->outputs);
        result->outputs = NULL;
        result->output_count = 0;
    }
}

saep_status finish_job(struct run *run, const struct learner *learner,
                       const struct early_stop *stop, struct job_result *result,
                       saep_error *error) {
    const struct job *job = learner->job;
    TRY(finish_network(learner, stop, result, error));
    if (!result->diverged && !stop->best_step)
        TRY(network_outputs(run, &result->network, job->examples, job->held, result->outputs,
                            error));
    finish_outputs(result);
    return SAEP_OK;
}
