/* Outputs and gradients. One step of plain descent at rate 1 moves each weight by its gradient. */
#include "base/memory.h"
#include "suite.h"
#include "train/device/job_group.h"

#define EMBEDDING                                                                                  \
    .waves = 3, .wave_size = 1, .wave_fall = 1, .local_size = 0.3F, .category_size = 1, .rate = 1, \
    .scale_rate = 1, .decay = 0.5F
#define ONE_STEP(rows)                                                                             \
    {                                                                                              \
        OPTIMIZER_MOMENTUM, SCHEDULE_CONSTANT, START_HE,                                           \
            .steps = 1, .batch = (rows), .shards = 1, .slice = (rows), .rate = 1, .bias_rate = 1,  \
            .muon_rate = 1, .embedding = {                                                         \
                EMBEDDING                                                                          \
            }                                                                                      \
    }
#define DENSE(count, function)                                                                     \
    { LAYER_DENSE, ACTIVATION_##function, .units = (count) }
#define CONVOLUTION(count, function)                                                               \
    { LAYER_CONVOLUTION, ACTIVATION_##function, .units = (count) }
#define NORM(function)                                                                             \
    { LAYER_NORM, .activation = ACTIVATION_##function }

const struct sample_job_plan NETWORKS[] = {
    {{1, 1, 9},
     4,
     70,
     11,
     .recipe = ONE_STEP(70),
     {{LAYER_EMBED, .units = 4}, DENSE(37, SILU), DENSE(5, SIGMOID)}},
    {{1, 1, 5},
     0,
     300,
     9,
     .recipe = ONE_STEP(300),
     {{LAYER_EMBED, .units = 3},
      DENSE(6, RELU),
      {LAYER_DENSE, ACTIVATION_RELU, 6, .back = {1, 2}},
      {LAYER_ADD, .back = {1, 2}},
      {LAYER_DENSE, ACTIVATION_NONE, 7, .back = {1, 3, 1}}}},
    {{13, 11, 3},
     3,
     10,
     5,
     .recipe = ONE_STEP(10),
     {DENSE(64, RELU), {LAYER_DENSE, ACTIVATION_SILU, 9, .back = {2, 1}}}},
    {{7, 9, 1},
     2,
     9,
     4,
     .recipe = ONE_STEP(9),
     {CONVOLUTION(6, RELU),
      CONVOLUTION(6, SIGMOID),
      {LAYER_ADD, .back = {1, 2}},
      {.kind = LAYER_MAX_POOL},
      CONVOLUTION(35, SILU),
      {.kind = LAYER_GLOBAL_MEAN},
      {LAYER_DENSE, ACTIVATION_SILU, 4, .back = {1, 3, 6}}}},
    {{8, 7, 3},
     5,
     12,
     7,
     .recipe = ONE_STEP(12),
     {CONVOLUTION(8, NONE),
      {.kind = LAYER_MAX_POOL},
      NORM(RELU),
      CONVOLUTION(8, NONE),
      NORM(NONE),
      {LAYER_ADD, .back = {1, 3}},
      {.kind = LAYER_GLOBAL_MEAN}}},
    {{1, 5, 2}, 40, 6, 3, .recipe = ONE_STEP(6), {CONVOLUTION(3, NONE), CONVOLUTION(1, SILU)}},
    {{11, 10, 3},
     3,
     8,
     5,
     .recipe = ONE_STEP(8),
     {{LAYER_CONVOLUTION, ACTIVATION_HARD_SWISH, 8, .window = {{5, 2, 2, 1}, {3, 1, 0, 2}}},
      {LAYER_MAX_POOL, .window = {{3, 2, 1, 1}, {3, 1, 1, 1}}},
      {LAYER_DEPTHWISE, ACTIVATION_RELU6, .units = 8},
      {.kind = LAYER_GLOBAL_MEAN},
      DENSE(8, HARD_SIGMOID),
      {LAYER_GATE, .back = {3, 1}},
      {LAYER_CONVOLUTION, .units = 8, .window = {{1, 1, 0, 1}, {1, 1, 0, 1}}},
      {LAYER_ADD, ACTIVATION_RELU, .back = {1, 6}},
      CONVOLUTION(24, RELU),
      {LAYER_CONVOLUTION, .units = 16, .window = {{1, 2, 0, 1}, {2, 2, 1, 1}}}}},
    {{40, 1, 2},
     0,
     9,
     5,
     .recipe = ONE_STEP(9),
     {{LAYER_CONVOLUTION, ACTIVATION_RELU, 6, .window = {{9, 3, 4, 1}, {1, 1, 0, 1}}},
      {LAYER_DEPTHWISE, .units = 6, .window = {{5, 2, 6, 3}, {1, 1, 0, 1}}},
      {LAYER_CONVOLUTION, ACTIVATION_SILU, 5, .window = {{2, 2, 1, 2}, {1, 1, 0, 1}}}},
     true},
    {{9, 6, 1},
     3,
     8,
     5,
     .recipe = ONE_STEP(8),
     {CONVOLUTION(12, NONE),
      {LAYER_NORM, ACTIVATION_HARD_SWISH, .units = 12},
      {LAYER_DEPTHWISE, .units = 12, .window = {{3, 3, 0, 1}, {1, 1, 0, 1}}}},
     true},
};
const size_t NETWORK_COUNT = COUNT_OF(NETWORKS);

void test_outputs_against_plain_loops(struct device *device) {
    for (size_t i = 0; i < NETWORK_COUNT; i++) {
        struct sample_job sample_job;
        OK(sample_job_create(&NETWORKS[i], i, &sample_job, &last_error));
        struct job_result *result = train(device, &sample_job.job);
        REQUIRE(result->output_count == NETWORKS[i].held * (size_t)MAX(1, NETWORKS[i].classes));
        float *expected = NEW_FLOATS(result->output_count);
        plain_forward(&result->network, &sample_job.examples, sample_job.job.held, expected);
        require_close("outputs", result->network.layer_count - 1, expected, result->outputs,
                      result->output_count);
        free(expected);
        job_result_release(result);
        sample_job_free(&sample_job);
    }
}

/* Moves some of `before`, a part of `network`, each way. */
static void check_differences(const struct job *job, const struct network *network, int layer,
                              float *before, const float *after, size_t count) {
    enum { PROBES = 12 };
    float expected[PROBES], found[PROBES];
    for (size_t probe = 0; count && probe < PROBES; probe++) {
        const size_t at = (count - 1) * probe / (PROBES - 1);
        const float kept = before[at], above = kept + 1e-6F, below = kept - 1e-6F;
        before[at] = above;
        const double higher = plain_forward(network, job->examples, job->train, NULL);
        before[at] = below;
        const double lower = plain_forward(network, job->examples, job->train, NULL);
        before[at] = kept;
        expected[probe] = (float)((higher - lower) / ((double)above - below));
        found[probe] = kept - after[at];
    }
    require_close("gradients", layer, expected, found, count ? PROBES : 0);
}

/* Batch norm is folded away and an embedding's parameters are not kept, so neither shows here. */
void test_gradients_against_differences(struct device *device) {
    for (size_t i = 0; i < NETWORK_COUNT; i++) {
        struct sample_job sample_job;
        OK(sample_job_create(&NETWORKS[i], i, &sample_job, &last_error));
        struct job_result *after = train(device, &sample_job.job);
        sample_job.job.recipe.rate = 0;
        struct job_result *before = train(device, &sample_job.job);
        const struct network *network = &before->network;
        for (int k = 0;
             network->layer_count == sample_job.job.network.layer_count && k < network->layer_count;
             k++) {
            const struct layer *from = &network->layers[k], *to = &after->network.layers[k];
            if (from->kind == LAYER_EMBED)
                continue;
            check_differences(&sample_job.job, network, k, from->weights, to->weights,
                              from->weight_count);
            check_differences(&sample_job.job, network, k, from->biases, to->biases,
                              from->bias_count);
        }
        job_result_release(before);
        job_result_release(after);
        sample_job_free(&sample_job);
    }
}

static float *fetched(struct job_group *group, word at, size_t count) {
    float *values = NEW_FLOATS(count);
    graph_read(&group->graph, at, values, count * sizeof(float));
    OK(group->graph.status);
    return values;
}

/* Runs the processor's layers on the device's input, and from the gradient of its head. */
static void follow_step(struct job_group *group, const struct learner *twin) {
    const struct device_job *device_job = group->device_jobs;
    struct workspace *shard = twin->shards;
    const int last = twin->network.layer_count - 1;
    shard->rows = (size_t)twin->job->recipe.batch;
    shard->fresh = true;
    graph_read(&group->graph, device_job->input, shard->memory,
               shard->rows * shape_size(twin->network.input) * sizeof(float));
    engine_forward(shard);
    const struct pass head = engine_pass(shard, last);
    graph_read(&group->graph, device_job->layers[last].gradient, head.output_gradient,
               shard->rows * shape_size(head.layer->shape) * sizeof(float));
    engine_backward(shard);
}

/* The processor keeps nothing between a convolution and its pool, and neither batch norm nor a
 * first convolution applies its ReLU to the gradient in place. */
static void compare_values(struct job_group *group, struct pass pass, int index) {
    const struct layer *layer = pass.layer;
    const bool pooled = pass.steps[index].host != index;
    if (!pass.steps[index].size)
        return;
    const size_t count = pass.rows * shape_size(layer->shape);
    float *outputs = fetched(group, group->device_jobs->layers[index].output, count);
    float *gradients = fetched(group, group->device_jobs->layers[index].gradient, count);
    require_close("outputs", index, pass.output, outputs, count);
    for (size_t i = 0; layer[-pooled].activation == ACTIVATION_RELU && i < count; i++) {
        pass.output_gradient[i] *= pass.output[i] > 0;
        gradients[i] *= !pooled || pass.output[i] > 0;
    }
    require_close("gradients", index, pass.output_gradient, gradients, count);
    free(outputs);
    free(gradients);
}

static void compare_layer(struct job_group *group, const struct learner *twin, int index) {
    const struct layer *layer = &twin->network.layers[index],
                       *moved = &group->device_jobs->learner.network.layers[index];
    const size_t weights = layer->weight_count, all = weights + layer->bias_count;
    compare_values(group, engine_pass(twin->shards, index), index);

    /* Weights and biases are judged together, as the biases before a batch norm have no gradient.
     */
    float *expected = NEW_FLOATS(all), *found = NEW_FLOATS(all);
    for (size_t i = 0; i < all; i++) {
        expected[i] = i < weights ? layer->weights[i] : layer->biases[i - weights];
        found[i] = expected[i] - (i < weights ? moved->weights[i] : moved->biases[i - weights]);
    }
    learner_update(twin, index, (struct rates){1, 1, 1, 0});
    for (size_t i = 0; i < all; i++)
        expected[i] -= i < weights ? layer->weights[i] : layer->biases[i - weights];
    require_close("the parameters' gradients", index, expected, found, all);
    free(expected);
    free(found);
}

void test_every_layer_against_the_processor(struct device *device) {
    for (size_t i = 0; i < NETWORK_COUNT; i++) {
        struct sample_job sample_job;
        struct device_job device_job;
        struct learner twin;
        struct job_group group = {.device_jobs = &device_job, .count = 1};
        OK(sample_job_create(&NETWORKS[i], i, &sample_job, &last_error));
        OK(device_job_create(device, &sample_job.job, &device_job, &last_error));
        OK(learner_create(&sample_job.job, 1, &twin, &last_error));
        OK(group_begin(&group, device, group_words_of_last(&device_job, 1), &last_error));
        OK(group_train(&group, NULL, 0));
        follow_step(&group, &twin);
        for (int layer = 0; layer < twin.network.layer_count; layer++)
            compare_layer(&group, &twin, layer);
        group_free(&group);
        learner_free(&twin);
        device_job_free(&device_job);
        sample_job_free(&sample_job);
    }
}
