/* Slimming a network, against the network itself. */
#include "base/memory.h"
#include "base/random.h"
#include "search/spaces/builder.h"
#include "train/outputs.h"
#include "train/sgd/initial_weights.h"
#include "train/sgd/trainer.h"
#include "train/slimming/slimming.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define OK(call) assert_int_equal(call, SAEP_OK)

enum {
    ROWS = 24,
    SIDE = 8,
    WIDTH = 16,
    PIXELS = SIDE * SIDE * 3,
    VALUES = ROWS * SIDE * SIDE * WIDTH
};
enum { STEM = 1, INNER, BRANCH, SUM };

struct trial {
    uint8_t pixels[ROWS * PIXELS];
    uint32_t rows[ROWS];
    int32_t labels[ROWS];
    struct examples examples;
    struct builder builder;
    struct slimming slimming;
};

/* A stem and one residual block. */
static struct layer *begin(struct trial *t) {
    struct random random = {3, 0};
    for (size_t i = 0; i < sizeof t->pixels; i++)
        t->pixels[i] = (uint8_t)random_bits(&random);
    for (uint32_t i = 0; i < ROWS; i++)
        t->labels[t->rows[i] = i] = (int32_t)i % 2;
    t->examples = (struct examples){
        1, ROWS, {SIDE, SIDE, 3}, t->pixels, .targets = {ROWS, 2, t->labels, .task = TASK_BINARY}};
    struct builder *b = &t->builder;
    OK(network_create(t->examples.shape, NULL, &b->network, NULL));
    build_layer(b, (struct layer_plan){LAYER_CONVOLUTION, ACTIVATION_NONE, 3, 1,
                                       (int[]){NETWORK_INPUT}, .window = POINT_WINDOW});
    for (int layer = STEM; layer <= BRANCH; layer++)
        build_on(b, layer - 1, LAYER_CONVOLUTION, WIDTH,
                 layer == BRANCH ? ACTIVATION_NONE : ACTIVATION_RELU);
    build_layer(
        b, (struct layer_plan){LAYER_ADD, ACTIVATION_RELU, 0, 2, .sources = (int[]){STEM, BRANCH}});
    OK(b->status);
    for (int i = 0; i <= SUM; i++) {
        struct layer *layer = &b->network.layers[i];
        OK(layer_allocate(layer, NULL));
        if (layer->weight_count)
            initial_weights(layer, START_HE, &random);
        for (size_t k = 0; k < layer->bias_count; k++)
            layer->biases[k] = 0.3F;
    }
    return b->network.layers;
}

static void survey(struct trial *t) {
    OK(slimming_start(&t->builder.network, &t->slimming, NULL));
    OK(slimming_survey(NULL, &t->slimming, &t->examples, (struct rows){t->rows, ROWS}, 1, NULL));
}

/* The squares of what the rebuilt network misses of the last map, as a share of that map's. */
static double miss(struct trial *t) {
    SCOPED(network_free) struct network network = {0};
    OWNED float *whole = NEW_FLOATS(VALUES), *negative = NEW_FLOATS(VALUES);
    const struct rows rows = {t->rows, ROWS};
    OK(slimming_rebuild(NULL, &t->slimming, &network, NULL));
    OK(network_outputs(NULL, &t->builder.network, &t->examples, rows, whole, NULL));
    OK(network_outputs(NULL, &network, &t->examples, rows, negative, NULL));
    double squares = 0, missed = 0;
    for (size_t i = 0; i < VALUES; i++) {
        squares += (double)whole[i] * whole[i];
        missed += (double)(whole[i] + negative[i]) * (whole[i] + negative[i]);
    }
    return missed / squares;
}

static void end(struct trial *t) {
    slimming_free(&t->slimming);
    network_free(&t->builder.network);
}

static const struct slimming_prices BY_WEIGHTS = {.weight = 1};

static void ordering_and_scaling_channels_change_nothing(void **state) {
    (void)state;
    struct trial t = {0};
    begin(&t);
    survey(&t);
    assert_true(miss(&t) < 1e-9);
    end(&t);
}

static void channels_that_repeat_others_go_first_and_are_made_up_for(void **state) {
    (void)state;
    struct trial t = {0};
    const struct layer *inner = begin(&t) + INNER;
    for (size_t i = 0; i < inner->weight_count; i += 2)
        inner->weights[i + 1] = 2 * inner->weights[i];
    for (size_t i = 0; i < WIDTH; i += 2)
        inner->biases[i + 1] = 2 * inner->biases[i];
    survey(&t);
    assert_true(slimming_step(&t.slimming, BY_WEIGHTS) < 0.02);
    assert_int_equal(t.slimming.layers[INNER].group.width, WIDTH / 2);
    assert_true(miss(&t) < 1e-3);
    assert_true(slimming_step(&t.slimming, BY_WEIGHTS) > 0.02);
    assert_true(miss(&t) > 0.01);
    end(&t);
}

static void a_block_that_adds_a_constant_leaves_that_constant(void **state) {
    (void)state;
    struct trial t = {0};
    const struct layer *layers = begin(&t);
    memset(layers[INNER].weights, 0, layers[INNER].weight_count * sizeof(float));
    for (size_t i = 0; i < layers[BRANCH].weight_count; i++)
        layers[BRANCH].weights[i] *=
            (float)(i / ((size_t)WIDTH * WIDTH) == 4); /* no edge effects */
    survey(&t);
    for (int step = 0; step < 2; step++)
        slimming_step(&t.slimming, BY_WEIGHTS);
    SCOPED(network_free) struct network plan = {0};
    OK(slimming_plan(&t.slimming, &plan, NULL, NULL));
    assert_int_equal(plan.layer_count, 3);
    assert_true(miss(&t) < 1e-9);
    assert_true(slimming_step(&t.slimming, BY_WEIGHTS) > 0);
    assert_true(slimming_step(&t.slimming, BY_WEIGHTS) < 0);
    end(&t);
}

/* So batch norm is put in and folded away again without harm. */
static void fine_tuning_starts_from_the_network_as_it_was(void **state) {
    (void)state;
    struct trial t = {0};
    begin(&t);
    struct builder *b = &t.builder;
    const int mean = build_on(b, SUM, LAYER_GLOBAL_MEAN, 0, ACTIVATION_NONE);
    const int last = build_on(b, mean, LAYER_DENSE, 2, ACTIVATION_NONE);
    OK(layer_allocate(&b->network.layers[last], NULL));
    initial_weights(&b->network.layers[last], START_HE, &(struct random){1, 0});
    const struct rows rows = {t.rows, ROWS};
    struct job job = {&t.examples, b->network, recipe_plain(OPTIMIZER_ADAM), 1, rows, .held = rows};
    job.recipe.steps = job.recipe.tuning.from = 1;
    job.recipe.batch = job.recipe.slice = ROWS;
    OK(job_check(&job, NULL));
    SCOPED_HANDLE(job_result_release) struct job_result *result = NULL;
    OK(sgd_train(NULL, &job, 0, &result, NULL));
    assert_int_equal(result->network.layer_count, b->network.layer_count);
    OK(layer_allocate(&b->network.layers[mean], NULL));
    float before[2 * ROWS];
    OK(network_outputs(NULL, &b->network, &t.examples, rows, before, NULL));
    for (size_t i = 0; i < COUNT_OF(before); i++)
        assert_float_equal(result->outputs[i], before[i], 0.03);
    network_free(&b->network);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ordering_and_scaling_channels_change_nothing),
        cmocka_unit_test(channels_that_repeat_others_go_first_and_are_made_up_for),
        cmocka_unit_test(a_block_that_adds_a_constant_leaves_that_constant),
        cmocka_unit_test(fine_tuning_starts_from_the_network_as_it_was),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
