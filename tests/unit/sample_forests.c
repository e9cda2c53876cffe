#include "sample_forests.h"

#include "base/random.h"

#include <stdlib.h>

static void require(bool holds) {
    if (!holds)
        abort();
}

static void append_frozen(struct network *network, enum layer_kind kind, int units) {
    const int source = network->layer_count - 1;
    const struct layer_plan plan = {kind, ACTIVATION_NONE, units, 1, .sources = &source};
    require(network_append(network, plan, NULL) == SAEP_OK);
    struct layer *layer = &network->layers[source + 1];
    require(layer_allocate(layer, NULL) == SAEP_OK);
    struct random random = {(uint64_t)kind, 0};
    for (size_t i = 0; i < layer->weight_count; i++)
        layer->weights[i] = (float)random_uniform(&random) - 0.5F;
}

void sample_forest_create(const struct forest_plan *plan, uint64_t seed,
                          struct sample_job *sample) {
    const struct sample_job_plan rows = {{1, 1, plan->features},
                                         plan->classes,
                                         plan->train,
                                         plan->held,
                                         .layers = {{LAYER_EMBED, .units = 1}}};
    require(sample_job_create(&rows, seed, sample, NULL) == SAEP_OK);
    struct job *job = &sample->job;
    struct network *network = &job->network;
    const int outputs = targets_outputs(&sample->examples.targets);
    network_free(network);
    require(network_create(rows.shape, sample->slots, network, NULL) == SAEP_OK);
    if (plan->residual) {
        append_frozen(network, LAYER_EMBED, 1);
        append_frozen(network, LAYER_DENSE, outputs);
    }
    const int input = NETWORK_INPUT, sources[] = {network->layer_count, network->layer_count - 1};
    const struct layer_plan layers[] = {
        {LAYER_FOREST, ACTIVATION_NONE, forest_units(&sample->examples.targets), 1, &input,
         plan->trees, .leaves = plan->trees * plan->recipe.leaves},
        {LAYER_DENSE, ACTIVATION_NONE, outputs, 1 + plan->residual, .sources = sources}};
    for (size_t i = 0; i < COUNT_OF(layers); i++)
        require(network_append(network, layers[i], NULL) == SAEP_OK);
    job->recipe = (struct recipe){.steps = plan->trees,
                                  .batch = 1,
                                  .shards = 1,
                                  .slice = 1,
                                  .checks = plan->checks,
                                  .rate = 0.25F,
                                  .trees = plan->recipe};
    job_seal(job);
}

struct job_result *sample_forest_train(const struct job *job, int threads) {
    SCOPED_HANDLE(run_end) struct run *run = NULL;
    struct job_result *result = NULL;
    const struct job_batch batch = batch_into(&job, 1, &result);
    require(run_start(&(struct run_settings){.threads = threads}, &run, NULL) == SAEP_OK &&
            cpu_run_jobs(run, &batch, NULL) == SAEP_OK && !result->diverged);
    return result;
}
