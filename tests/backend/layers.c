/* Outputs and gradients. One step of plain descent at rate 1 moves each weight by its gradient. */
#include "base/memory.h"
#include "suite.h"
#include "train/device/turn.h"

#define ONE_STEP(rows)                                                                             \
    {                                                                                              \
        OPTIMIZER_MOMENTUM, SCHEDULE_CONSTANT, START_HE,                                           \
            .steps = 1, .batch = (rows), .lanes = 1, .slice = (rows), .rate = 1, .bias_rate = 1,   \
            .muon_rate = 1, .embedding = {                                                         \
                3,                                                                                 \
                1,                                                                                 \
                1,                                                                                 \
                0.3F,                                                                              \
                1,                                                                                 \
                1,                                                                                 \
                1,                                                                                 \
                0.5F,                                                                              \
                0,                                                                                 \
                0                                                                                  \
            }                                                                                      \
    }
#define DENSE(count, curve)                                                                        \
    { LAYER_DENSE, ACTIVATION_##curve, .units = (count) }
#define CONVOLUTION(count, curve)                                                                  \
    { LAYER_CONVOLUTION, ACTIVATION_##curve, .units = (count) }
#define NORM(curve)                                                                                \
    { LAYER_NORM, .activation = ACTIVATION_##curve }

const struct specimen_plan NETWORKS[] = {
    {{1, 1, 9},
     4,
     70,
     11,
     ONE_STEP(70),
     {{LAYER_EMBED, .units = 4}, DENSE(37, SILU), DENSE(5, SIGMOID)}},
    {{1, 1, 5},
     0,
     300,
     9,
     ONE_STEP(300),
     {{LAYER_EMBED, .units = 3},
      DENSE(6, RELU),
      {LAYER_DENSE, ACTIVATION_RELU, 6, {1, 2}},
      {LAYER_ADD, .back = {1, 2}},
      {LAYER_DENSE, ACTIVATION_NONE, 7, {1, 3, 1}}}},
    {{13, 11, 3},
     3,
     10,
     5,
     ONE_STEP(10),
     {DENSE(64, RELU), {LAYER_DENSE, ACTIVATION_SILU, 9, {2, 1}}}},
    {{7, 9, 1},
     2,
     9,
     4,
     ONE_STEP(9),
     {CONVOLUTION(6, RELU),
      CONVOLUTION(6, SIGMOID),
      {LAYER_ADD, .back = {1, 2}},
      {.kind = LAYER_MAX_POOL},
      CONVOLUTION(35, SILU),
      {.kind = LAYER_GLOBAL_MEAN},
      {LAYER_DENSE, ACTIVATION_SILU, 4, {1, 3, 6}}}},
    {{8, 7, 3},
     5,
     12,
     7,
     ONE_STEP(12),
     {CONVOLUTION(8, NONE),
      {.kind = LAYER_MAX_POOL},
      NORM(RELU),
      CONVOLUTION(8, NONE),
      NORM(NONE),
      {LAYER_ADD, .back = {1, 3}},
      {.kind = LAYER_GLOBAL_MEAN}}},
    {{1, 5, 2}, 40, 6, 3, ONE_STEP(6), {CONVOLUTION(3, NONE), CONVOLUTION(1, SILU)}},
};
const size_t NETWORK_COUNT = COUNT_OF(NETWORKS);

void test_outputs_against_plain_loops(struct device *device) {
    for (size_t i = 0; i < NETWORK_COUNT; i++) {
        struct specimen specimen;
        OK(specimen_create(&NETWORKS[i], i, &specimen, &last_error));
        struct job_result *result = train(device, &specimen.job);
        REQUIRE(result->output_count == NETWORKS[i].held * (size_t)MAX(1, NETWORKS[i].classes));
        float *expected = NEW_FLOATS(result->output_count);
        plain_forward(&result->network, &specimen.examples, specimen.job.held, expected);
        require_close("outputs", result->network.layer_count - 1, expected, result->outputs,
                      result->output_count);
        free(expected);
        job_result_release(result);
        specimen_free(&specimen);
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
        struct specimen specimen;
        OK(specimen_create(&NETWORKS[i], i, &specimen, &last_error));
        struct job_result *after = train(device, &specimen.job);
        specimen.job.recipe.rate = 0;
        struct job_result *before = train(device, &specimen.job);
        const struct network *network = &before->network;
        for (int k = 0;
             network->layer_count == specimen.job.network.layer_count && k < network->layer_count;
             k++) {
            const struct layer *from = &network->layers[k], *to = &after->network.layers[k];
            if (from->kind == LAYER_EMBED)
                continue;
            check_differences(&specimen.job, network, k, from->weights, to->weights,
                              from->weight_count);
            check_differences(&specimen.job, network, k, from->biases, to->biases,
                              from->bias_count);
        }
        job_result_release(before);
        job_result_release(after);
        specimen_free(&specimen);
    }
}

static float *fetched(struct turn *turn, word at, size_t count) {
    float *values = NEW_FLOATS(count);
    plan_read(&turn->plan, at, values, count * sizeof(float));
    OK(turn->plan.status);
    return values;
}

/* Runs the processor's layers on the device's input, and from the gradient of its head. */
static void follow_step(struct turn *turn, const struct student *twin) {
    const struct resident *resident = turn->residents;
    const struct lane *lane = twin->lanes;
    const size_t rows = (size_t)twin->job->recipe.batch;
    plan_read(&turn->plan, resident->input, lane->input,
              rows * shape_size(twin->network.input) * sizeof(float));
    lane_forward(lane, rows, (struct dropouts){0});
    plan_read(&turn->plan, resident->layers[lane->layer_count - 1].gradient,
              lane_head(lane)->output_gradient,
              rows * shape_size(lane_head(lane)->layer->shape) * sizeof(float));
    lane_backward(lane, true);
}

/* The processor keeps nothing between a convolution and its pool, and neither batch norm nor a
 * first convolution applies its ReLU to the gradient in place. */
static void compare_values(struct turn *turn, const struct pass *pass, int index) {
    const struct layer *layer = pass->layer;
    if (pass->pooled && layer->kind == LAYER_CONVOLUTION)
        return;
    const size_t count = pass->rows * shape_size(layer->shape);
    float *outputs = fetched(turn, turn->residents->layers[index].output, count);
    float *gradients = fetched(turn, turn->residents->layers[index].gradient, count);
    require_close("outputs", index, pass->output, outputs, count);
    for (size_t i = 0; layer[-pass->pooled].activation == ACTIVATION_RELU && i < count; i++) {
        pass->output_gradient[i] *= pass->output[i] > 0;
        gradients[i] *= !pass->pooled || pass->output[i] > 0;
    }
    require_close("gradients", index, pass->output_gradient, gradients, count);
    free(outputs);
    free(gradients);
}

static void compare_layer(struct turn *turn, const struct student *twin, int index) {
    const struct layer *layer = &twin->network.layers[index],
                       *moved = &turn->residents->student.network.layers[index];
    const size_t weights = layer->weight_count, all = weights + layer->bias_count;
    compare_values(turn, &twin->lanes->passes[index], index);

    /* Weights and biases are judged together, as the biases before a batch norm have no gradient.
     */
    float *expected = NEW_FLOATS(all), *found = NEW_FLOATS(all);
    for (size_t i = 0; i < all; i++) {
        expected[i] = i < weights ? layer->weights[i] : layer->biases[i - weights];
        found[i] = expected[i] - (i < weights ? moved->weights[i] : moved->biases[i - weights]);
    }
    student_update(twin, index, (struct moment){1, 1, 1});
    for (size_t i = 0; i < all; i++)
        expected[i] -= i < weights ? layer->weights[i] : layer->biases[i - weights];
    require_close("the parameters' gradients", index, expected, found, all);
    free(expected);
    free(found);
}

void test_every_layer_against_the_processor(struct device *device) {
    for (size_t i = 0; i < NETWORK_COUNT; i++) {
        struct specimen specimen;
        struct resident resident;
        struct student twin;
        struct turn turn = {.residents = &resident, .count = 1};
        OK(specimen_create(&NETWORKS[i], i, &specimen, &last_error));
        OK(resident_create(&specimen.job, &resident, &last_error));
        OK(student_create(&specimen.job, &twin, &last_error));
        OK(turn_begin(&turn, device, turn_words_of_last(&resident, 1), &last_error));
        OK(turn_train(&turn, NULL, 0));
        follow_step(&turn, &twin);
        for (int layer = 0; layer < twin.network.layer_count; layer++)
            compare_layer(&turn, &twin, layer);
        turn_free(&turn);
        student_free(&twin);
        resident_free(&resident);
        specimen_free(&specimen);
    }
}
