/* Every layer's backward pass, and the embedding's, against finite differences of the loss. */
#include "base/memory.h"
#include "search/spaces/builder.h"
#include "task/task.h"
#include "train/sgd/gather.h"
#include "train/sgd/learner.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define OK(call) assert_int_equal(call, SAEP_OK)

enum { ROWS = 9, CLASSES = 3, FEATURES = 4, SLOTS = 9 + 3 + 5 + 12, MOST_PIXELS = 9 * 10 * 5 };
static const int SLOT_COUNTS[FEATURES] = {9, 3, 5, 12};

struct trial {
    uint8_t pixels[ROWS * MOST_PIXELS];
    float positions[ROWS * FEATURES], slot_values[SLOTS], slot_shares[SLOTS];
    float values[ROWS], weights[ROWS];
    int32_t labels[ROWS];
    uint32_t rows[ROWS];
    struct examples examples;
    struct builder builder;
    struct learner learner;
    struct workspace shard;
};

static struct builder *begin(struct trial *t, struct shape shape, int classes) {
    struct random random = {7, 0};
    const bool table = shape.height == 1;
    for (size_t i = 0; i < sizeof t->pixels; i++)
        t->pixels[i] = (uint8_t)random_bits(&random);
    for (int i = 0; i < ROWS * FEATURES; i++) {
        const int slots = SLOT_COUNTS[i % FEATURES];
        t->positions[i] = (float)(i % 3 ? random_uniform(&random) * (slots - 2)
                                        : random_below(&random, (uint32_t)slots));
    }
    for (int i = 0; i < SLOTS; i++) {
        t->slot_values[i] = i < 12 ? (float)i / 6 - 1 : NAN;
        t->slot_shares[i] = 0.2F;
    }
    for (int i = 0; i < ROWS; i++) {
        t->rows[i] = (uint32_t)i;
        t->labels[i] = i % CLASSES;
        t->values[i] = (float)random_normal(&random);
        t->weights[i] = (float)(0.5 + random_uniform(&random));
    }
    t->examples = (struct examples){1,
                                    ROWS,
                                    shape,
                                    table ? NULL : t->pixels,
                                    t->positions,
                                    table ? SLOT_COUNTS : NULL,
                                    NULL,
                                    t->slot_values,
                                    t->slot_shares,
                                    SLOTS,
                                    {ROWS, classes, t->labels, t->values, t->weights,
                                     .task = classes ? TASK_MULTICLASS : TASK_REGRESSION}};
    OK(network_create(shape, t->examples.slots, &t->builder.network, NULL));
    return &t->builder;
}

/* Weights may have been changed from outside, so whatever derives from them is made again. */
static double loss(struct trial *t, bool with_gradient) {
    const struct learner *learner = &t->learner;
    const struct kernels *kernels = &learner->engine.kernels;
    for (int i = 0; i < learner->network.layer_count; i++) {
        const struct layer *layer = &learner->network.layers[i];
        float *scratch = NEW_FLOATS(layer->weight_count);
        embedding_tables(kernels, &learner->layers[i].embedding, layer->weights);
        engine_pack(&learner->engine, i, scratch);
        free(scratch);
    }
    const struct pass head = engine_pass(&t->shard, learner->network.layer_count - 1);
    const struct scoring scoring = {
        kernels, &t->examples.targets, {t->rows, ROWS}, .outputs = head.output};
    gather_rows(kernels, &t->examples, scoring.rows, t->shard.memory);
    engine_forward(&t->shard);
    const double sum = task_type(scoring.targets->task)->loss(&scoring, head.output_gradient);
    if (with_gradient) {
        task_type(scoring.targets->task)->gradient(&scoring, 0, 1, head.output_gradient);
        engine_backward(&t->shard);
    }
    return sum;
}

/* Along a few random directions. A step may cross a ReLU's or a pool's kink, so several sizes are
 * tried. */
static void check_array(struct trial *t, float *values, const float *gradient, size_t count) {
    float *saved = memory_copy(values, count, sizeof(float));
    assert_non_null(saved);
    for (uint64_t key = 0; count > 0 && key < 3; key++) {
        double slope = 0, size = 0, miss = INFINITY;
        for (size_t i = 0; i < count; i++) {
            slope += hash_mix(key, i) & 1 ? gradient[i] : -gradient[i];
            size += (double)gradient[i] * gradient[i];
        }
        for (int shorter = 1; shorter <= 64; shorter *= 4) {
            const float step = 0.02F / (float)shorter / sqrtf((float)count);
            double ends[2];
            for (uint64_t end = 0; end < 2; end++) {
                for (size_t i = 0; i < count; i++)
                    values[i] = saved[i] + ((hash_mix(key, i) & 1) == end ? step : -step);
                ends[end] = loss(t, false);
            }
            miss = fmin(miss, fabs((ends[1] - ends[0]) / (2 * step) - slope));
        }
        if (!(miss <= 0.01 * sqrt(size) + 2e-3))
            fail_msg("a slope of %g is off by %g", slope, miss);
    }
    memcpy(values, saved, count * sizeof(float));
    free(saved);
}

static void check(struct trial *t, int top) {
    build_on(&t->builder, top, LAYER_DENSE, targets_outputs(&t->examples.targets), ACTIVATION_NONE);
    OK(t->builder.status);
    struct job job = {&t->examples, t->builder.network, recipe_plain(OPTIMIZER_ADAM), .seed = 3};
    job.recipe.slice = ROWS;
    job.recipe.embedding = (struct embedding_recipe){
        .waves = 4, .wave_size = 0.5F, .wave_fall = 1, .local_size = 0.3F, .category_size = 1};
    OK(learner_create(&job, job.recipe.shards, &t->learner, NULL));
    t->shard.engine = &t->learner.engine;
    t->shard.memory = t->learner.shards->memory;
    t->shard.rows = ROWS;
    t->shard.fresh = true;
    loss(t, true);
    for (int i = 0; i < t->learner.network.layer_count; i++) {
        const struct pass pass = engine_pass(&t->shard, i);
        const struct embedding *embedding = &t->learner.layers[i].embedding;
        if (pass.layer->kind == LAYER_EMBED) {
            embedding_gradients(pass.kernels, embedding, pass.weight_gradient);
            check_array(t, embedding->shapes.values, embedding->shapes.gradients,
                        embedding->shapes.count);
            check_array(t, embedding->scales.values, embedding->scales.gradients,
                        embedding->scales.count);
            continue;
        }
        check_array(t, pass.layer->weights, learner_gradient(&t->learner, i),
                    pass.layer->weight_count);
        check_array(t, pass.layer->biases, pass.bias_gradient, pass.layer->bias_count);
    }
    learner_free(&t->learner);
    network_free(&t->builder.network);
}

static void dense_layers_with_each_activation(void **state) {
    (void)state;
    for (enum activation activation = 0; activation < ACTIVATION_COUNT; activation++) {
        struct trial t = {0};
        struct builder *b = begin(&t, (struct shape){3, 5, 1}, CLASSES);
        check(&t, build_on(b, build_on(b, NETWORK_INPUT, LAYER_DENSE, 19, activation), LAYER_DENSE,
                           7, activation));
    }
}

static void embeddings_with_dropout_in_regression(void **state) {
    (void)state;
    for (int units = 1; units <= 9; units += units < 4 ? 1 : 5) {
        struct trial t = {.shard = {.embedding_dropout = 0.1F, .dropout = 0.3F, .key = 5}};
        struct builder *b = begin(&t, (struct shape){1, 1, FEATURES}, 0);
        check(&t, build_on(b, build_input(b, units), LAYER_DENSE, 18, ACTIVATION_SILU));
    }
}

static void a_layer_with_several_readers(void **state) {
    (void)state;
    struct trial t = {0};
    struct builder *b = begin(&t, (struct shape){2, 3, 2}, CLASSES);
    const int first = build_on(b, NETWORK_INPUT, LAYER_DENSE, 5, ACTIVATION_SIGMOID);
    const int sources[] = {NETWORK_INPUT, first,
                           build_on(b, first, LAYER_DENSE, 6, ACTIVATION_SILU), first};
    check(&t, build_layer(
                  b, (struct layer_plan){LAYER_DENSE, ACTIVATION_SILU, 4, 4, .sources = sources}));
}

/* Five channels take the first layer through Winograd too, and 81 tiles make several blocks. */
static void convolutions_and_pools(void **state) {
    (void)state;
    for (int channels = 1; channels <= 5; channels += 2) {
        struct trial t = {0};
        struct builder *b = begin(&t, (struct shape){9, 10, channels}, CLASSES);
        int top = build_on(b, NETWORK_INPUT, LAYER_CONVOLUTION, 6, ACTIVATION_RELU);
        top = build_on(b, top, LAYER_CONVOLUTION, 17, ACTIVATION_SIGMOID);
        check(&t, build_on(b, top, LAYER_MAX_POOL, 0, ACTIVATION_NONE));
    }
}

/* Each convolution does its pool's work, unless something else reads it too. */
static void convolutions_that_pool(void **state) {
    (void)state;
    for (int shared = 0; shared < 2; shared++) {
        struct trial t = {0};
        struct builder *b = begin(&t, (struct shape){10, 11, 3}, CLASSES);
        int top = build_on(b, NETWORK_INPUT, LAYER_CONVOLUTION, 6, ACTIVATION_RELU);
        top = build_on(b, top, LAYER_MAX_POOL, 0, ACTIVATION_NONE);
        top = build_on(b, top, LAYER_CONVOLUTION, 17, ACTIVATION_RELU);
        const int sources[] = {build_on(b, top, LAYER_MAX_POOL, 0, ACTIVATION_NONE), top};
        const int last = build_layer(b, (struct layer_plan){LAYER_DENSE, ACTIVATION_SILU, 4,
                                                            1 + shared, .sources = sources});
        assert_int_equal(layer_absorbs_next(&b->network, &b->network.layers[top]), !shared);
        check(&t, last);
    }
}

static void a_residual_stage_with_batch_norm(void **state) {
    (void)state;
    struct trial t = {0};
    struct builder *b = begin(&t, (struct shape){8, 7, 3}, CLASSES);
    int top = build_on(b, NETWORK_INPUT, LAYER_CONVOLUTION, 5, ACTIVATION_NONE);
    top = build_on(b, top, LAYER_MAX_POOL, 0, ACTIVATION_NONE);
    const int stem = build_on(b, top, LAYER_NORM, 0, ACTIVATION_RELU);
    top = build_on(b, stem, LAYER_CONVOLUTION, 5, ACTIVATION_NONE);
    const int sources[] = {stem, build_on(b, top, LAYER_NORM, 0, ACTIVATION_RELU)};
    top = build_layer(b, (struct layer_plan){LAYER_ADD, ACTIVATION_NONE, 0, 2, .sources = sources});
    check(&t, build_on(b, top, LAYER_GLOBAL_MEAN, 0, ACTIVATION_NONE));
}

static void windows_of_any_size_stride_and_dilation(void **state) {
    (void)state;
    static const struct window WINDOWS[] = {{{5, 2, 2, 1}, {1, 1, 0, 1}},
                                            {{3, 1, 4, 4}, {2, 1, 0, 1}},
                                            {{1, 1, 0, 1}, {1, 1, 0, 1}},
                                            {{2, 2, 0, 1}, {3, 2, 1, 1}}};
    for (size_t i = 0; i < COUNT_OF(WINDOWS); i++) {
        struct trial t = {0};
        struct builder *b = begin(&t, (struct shape){21, 7, 3}, CLASSES);
        int top = NETWORK_INPUT;
        for (int layer = 0; layer < 3; layer++)
            top = build_layer(
                b, (struct layer_plan){layer % 2 ? LAYER_DEPTHWISE : LAYER_CONVOLUTION,
                                       ACTIVATION_SILU, 10, 1, &top, .window = WINDOWS[i]});
        check(&t, top);
    }
}

static void layers_without_weights_may_read_the_input(void **state) {
    (void)state;
    struct trial t = {0};
    struct builder *b = begin(&t, (struct shape){4, 5, 2}, CLASSES);
    const int pool = build_on(b, NETWORK_INPUT, LAYER_MAX_POOL, 0, ACTIVATION_NONE);
    const int sources[] = {pool, build_on(b, NETWORK_INPUT, LAYER_GLOBAL_MEAN, 0, ACTIVATION_NONE)};
    check(&t, build_layer(
                  b, (struct layer_plan){LAYER_DENSE, ACTIVATION_SILU, 4, 2, .sources = sources}));
}

static void the_blocks_of_pretrained_networks(void **state) {
    (void)state;
    struct trial t = {0};
    struct builder *b = begin(&t, (struct shape){7, 5, 3}, CLASSES);
    const int stem = build_on(b, NETWORK_INPUT, LAYER_CONVOLUTION, 11, ACTIVATION_HARD_SWISH);
    const int pool =
        build_layer(b, (struct layer_plan){LAYER_MAX_POOL, ACTIVATION_NONE, 0, 1, &stem,
                                           .window = {{3, 2, 1, 1}, {3, 2, 1, 1}}});
    const int wide = build_on(b, pool, LAYER_DEPTHWISE, 11, ACTIVATION_RELU6);
    const int mean = build_on(b, wide, LAYER_GLOBAL_MEAN, 0, ACTIVATION_NONE);
    int sources[] = {wide, build_on(b, mean, LAYER_DENSE, 11, ACTIVATION_HARD_SIGMOID)};
    sources[1] =
        build_layer(b, (struct layer_plan){LAYER_GATE, ACTIVATION_NONE, 0, 2, .sources = sources});
    sources[0] = pool;
    check(&t, build_layer(
                  b, (struct layer_plan){LAYER_ADD, ACTIVATION_RELU, 0, 2, .sources = sources}));
}

static void batch_norm_with_gains_and_any_activation(void **state) {
    (void)state;
    struct trial t = {0};
    struct builder *b = begin(&t, (struct shape){5, 4, 3}, CLASSES);
    int top = build_on(b, NETWORK_INPUT, LAYER_CONVOLUTION, 10, ACTIVATION_NONE);
    top = build_on(b, top, LAYER_NORM, 10, ACTIVATION_SILU);
    top = build_on(b, top, LAYER_DEPTHWISE, 10, ACTIVATION_NONE);
    check(&t, build_on(b, top, LAYER_NORM, 10, ACTIVATION_RELU));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dense_layers_with_each_activation),
        cmocka_unit_test(embeddings_with_dropout_in_regression),
        cmocka_unit_test(a_layer_with_several_readers),
        cmocka_unit_test(convolutions_and_pools),
        cmocka_unit_test(convolutions_that_pool),
        cmocka_unit_test(a_residual_stage_with_batch_norm),
        cmocka_unit_test(windows_of_any_size_stride_and_dilation),
        cmocka_unit_test(layers_without_weights_may_read_the_input),
        cmocka_unit_test(the_blocks_of_pretrained_networks),
        cmocka_unit_test(batch_norm_with_gains_and_any_activation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
