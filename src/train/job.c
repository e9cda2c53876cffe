#include "train/job.h"

#include "base/memory.h"
#include "base/random.h"

static uint64_t hash_layer(uint64_t key, const struct layer *layer) {
    const int32_t plan[] = {layer->kind, layer->activation, layer->units, layer->round};
    key = hash_bytes(key, plan, sizeof plan);
    key = hash_bytes(key, layer->sources, (size_t)layer->source_count * sizeof(int));
    if (!layer->weights)
        return key;
    key = hash_bytes(hash_mix(key, layer->origin), layer->weights,
                     layer->weight_count * sizeof(float));
    return hash_bytes(key, layer->biases, layer->bias_count * sizeof(float));
}

void job_seal(struct job *job) {
    uint64_t key = hash_mix(hash_mix(NUMERIC_VERSION, job->examples->key), job->seed);
    for (int i = 0; i < job->network.layer_count; i++)
        key = hash_layer(key, &job->network.layers[i]);
    key = hash_bytes(key, &job->recipe, sizeof job->recipe);
    key = hash_bytes(key, job->train.items, job->train.count * sizeof(uint32_t));
    key = hash_bytes(key, job->held.items, job->held.count * sizeof(uint32_t));
    if (job->offsets) {
        key = hash_bytes(key, job->offsets, job_outputs(job, job->train) * sizeof(float));
        key = hash_bytes(key, &job->share, sizeof job->share);
    }
    job->key = key;
}

saep_status job_check(const struct job *job, saep_error *error) {
    const struct network *network = &job->network;
    const struct layer *head =
        network->layer_count ? &network->layers[network->layer_count - 1] : NULL;
    if (!head || head->weights || !head->bias_count || job->train.count == 0 ||
        (job->recipe.soft_share > 0 && !job->examples->targets.soft) ||
        shape_size(head->shape) != (size_t)targets_outputs(&job->examples->targets))
        return FAIL(error, SAEP_BAD_USAGE, "a job's network does not suit its rows");
    return recipe_check(&job->recipe, error);
}

/* Two operations a product; a step is a forward pass and two backward ones. */
double job_row_work(const struct network *network) {
    return 2 * network_products(network);
}

double job_work(const struct job *job) {
    const struct recipe *recipe = &job->recipe;
    const double trained = (double)(recipe->stop ? recipe->stop : recipe->steps) * recipe->batch;
    return job_row_work(&job->network) * (3 * trained + (double)job->held.count);
}

struct job_result *job_result_create(const struct job *job) {
    struct job_result *result = NEW(struct job_result, 1);
    if (result)
        *result = (struct job_result){.references = 1, .key = job->key};
    return result;
}

struct job_result *job_result_retain(struct job_result *result) {
    atomic_fetch_add(&result->references, 1);
    return result;
}

void job_result_release(struct job_result *result) {
    if (!result || atomic_fetch_sub(&result->references, 1) > 1)
        return;
    network_free(&result->network);
    free(result->outputs);
    free(result);
}
