/* Growing and walking trees, against searches and walks that follow the model file's page. */
#include "base/memory.h"
#include "base/random.h"
#include "model/file.h"
#include "sample_forests.h"
#include "train/messages.h"
#include "train/outputs.h"
#include "train/trees/grower.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define OK(call) assert_int_equal(call, SAEP_OK)

enum { FEATURES = 11, TRAIN = 240, HELD = 60, MOST_OUTPUTS = 7 };

static const struct tree_recipe USUAL = {12, 6, 0, false, 16, 0.8F, 0.5F, 4, 2, 3};
static const struct tree_recipe OBLIVIOUS = {16, 4, 0, true, 128, 0.7F, 0.6F, 0, 8, 1};

static uint32_t plain_bin(float position, int slots) {
    const int per_slot = 253 / (slots - 1);
    return (uint32_t)floorf((position + 0.0019F) * (float)per_slot);
}

static bool goes_right(const struct examples *examples, size_t row, struct tree_split split) {
    const int slots = examples->slots[split.feature];
    const float position = examples->floats[row * shape_size(examples->shape) + split.feature];
    const uint32_t bin = plain_bin(position, slots);
    if (split.test == TEST_EQUAL)
        return bin == split.bin;
    return bin > split.bin && (split.test == TEST_ABOVE || position < (float)(slots - 1));
}

static float planted[2][2][TRAIN]; /* by plane: the gradients, then the curvatures */

static double plain_gain(const struct job *job, const struct grower *grower,
                         struct tree_split split) {
    double gain = 0;
    for (size_t plane = 0; plane < grower->planes; plane++) {
        double gradients[3] = {0}, curvatures[3] = {0}; /* left, right, both */
        for (size_t i = 0; i < TRAIN; i++) {
            const float pair[] = {planted[plane][0][i], planted[plane][1][i]};
            const bool side = goes_right(job->examples, job->train.items[i], split);
            gradients[side] += pair[0], gradients[2] += pair[0];
            curvatures[side] += pair[1], curvatures[2] += pair[1];
        }
        const double mean = curvatures[2] / TRAIN;
        double own = 0;
        for (int k = 0; k < 3; k++)
            own += (k < 2 ? 1 : -1) * gradients[k] * gradients[k] /
                   (curvatures[k] + job->recipe.trees.ridge * mean);
        if (fmin(curvatures[0], curvatures[1]) >= job->recipe.trees.least_rows * mean)
            gain += fmax(own, 0);
    }
    return gain;
}

/* A level against the rest, or a threshold with the missing values on either side. */
static double best_plain_gain(const struct job *job, const struct grower *grower) {
    const struct examples *examples = job->examples;
    double best = 0;
    for (uint32_t feature = 0, slot = 0; feature < FEATURES; slot += examples->slots[feature++]) {
        const bool category = isnan(examples->slot_values[slot]);
        for (uint32_t bin = 0; bin < MOST_TREE_SLOTS; bin++)
            for (uint32_t test = 0; test < TEST_COUNT; test++)
                if (category == (test == TEST_EQUAL))
                    best = fmax(
                        best, plain_gain(job, grower, (struct tree_split){feature, bin, test, 0}));
    }
    return best;
}

/* Noise, with a step at a split that differs in kind from trial to trial. */
static void plant_pairs(const struct job *job, struct grower *grower, uint32_t trial) {
    static const struct tree_split PLANTED[] = {
        {0, 90, TEST_ABOVE, 0},  {3, 100, TEST_ABOVE_AND_KNOWN, 0}, {5, 84, TEST_EQUAL, 0},
        {7, 247, TEST_ABOVE, 0}, {2, 252, TEST_EQUAL, 0},           {0, 253, TEST_ABOVE, 0}};
    struct random random = {trial, 0};
    for (size_t i = 0; i < grower->planes * TRAIN; i++) {
        const bool right = goes_right(job->examples, job->train.items[i % TRAIN],
                                      PLANTED[trial / 2 % COUNT_OF(PLANTED)]);
        planted[i / TRAIN][0][i % TRAIN] = (float)random_normal(&random) + 2.0F * (float)right;
        planted[i / TRAIN][1][i % TRAIN] = 0.5F + (float)random_uniform(&random);
    }
    for (size_t plane = 0; plane < grower->planes; plane++)
        grower_fill(grower, plane, planted[plane][0], planted[plane][1]);
}

static void the_first_split_is_the_best_of_all(void **state) {
    (void)state;
    unsigned tests_chosen = 0;
    for (uint32_t trial = 0; trial < 12; trial++) {
        const struct tree_recipe recipe = {2, 1, 0, trial % 2, 254, 1, 1, 0, 2, 3};
        struct sample_job sample;
        struct binning binning;
        struct grower grower;
        sample_forest_create(&(struct forest_plan){FEATURES, 0, TRAIN, HELD, 1, .recipe = recipe},
                             trial, &sample);
        const struct job *job = &sample.job;
        OK(binning_create(NULL, job, &binning, NULL));
        OK(grower_create(NULL, job, &binning, trial % 3 ? 1 : 2, &grower, NULL));
        plant_pairs(job, &grower, trial);
        grower_grow(&grower, 2, trial);
        assert_int_equal(grower.node_count, 3);
        const struct split_choice choice = grower.nodes->choice;
        const struct tree_split split = binning_split(&binning.columns[choice.column], choice.code);
        const double best = best_plain_gain(job, &grower);
        assert_float_equal(plain_gain(job, &grower, split), best, 1e-4 * best);
        assert_float_equal(choice.gain, best, 1e-3 * best);
        tests_chosen |= 1U << split.test;
        size_t placed = 0;
        for (int at = 0; at < 4; at++) {
            const struct rows rows = grower.nodes[1 + at / 2].rows[at % 2];
            for (size_t i = 0; i < rows.count; i++, placed++)
                assert_int_equal(goes_right(job->examples, sample.rows[rows.items[i]], split),
                                 at / 2);
        }
        assert_int_equal(placed, TRAIN + HELD);
        grower_free(&grower);
        binning_free(&binning);
        sample_job_free(&sample);
    }
    assert_int_equal(tests_chosen, (1U << TEST_COUNT) - 1);
}

static size_t plain_leaf(const struct examples *examples, size_t row, const uint32_t *words,
                         uint32_t splits) {
    if (!splits)
        return 0;
    const uint32_t left = *words >> 22;
    const struct tree_split split = {*words % 4096, (*words >> 12) % 256, (*words >> 20) % 4, left};
    return goes_right(examples, row, split)
               ? left + 1 + plain_leaf(examples, row, words + 1 + left, splits - 1 - left)
               : plain_leaf(examples, row, words + 1, left);
}

static void assert_walks_plainly(const struct job *job, const struct network *network) {
    struct network alone;
    int place;
    float found[HELD * MOST_OUTPUTS], wanted[HELD * MOST_OUTPUTS] = {0};
    OK(network_create(network->input, network->slots, &alone, NULL));
    OK(network_merge(&alone, network, network->layer_count - 2, &place, NULL));
    OK(network_outputs(NULL, &alone, job->examples, job->held, found, NULL));
    const struct layer *forest = &alone.layers[place];
    const size_t units = (size_t)forest->units;
    assert_true(forest_is_sound(&alone, forest));
    for (size_t at = 0; at < layer_leaves(forest); at += forest->words[at] + 1)
        for (size_t i = 0; i < HELD * units; i++) {
            const size_t leaf = at + plain_leaf(job->examples, job->held.items[i / units],
                                                forest->words + at + 1, forest->words[at]);
            wanted[i] += forest->weights[leaf * units + i % units];
        }
    assert_true(sample_job_gap(wanted, found, HELD * units) < 1e-5);
    network_free(&alone);
}

/* The squared error, or the share of wrong classes. */
static double held_error(const struct sample_job *sample, const float *outputs) {
    const int classes = sample->examples.targets.classes;
    double error = 0;
    for (size_t i = 0; i < HELD; i++, outputs += MAX(classes, 1)) {
        const uint32_t row = sample->job.held.items[i];
        int best = 0;
        for (int k = 1; k < classes; k++)
            best = outputs[k] > outputs[best] ? k : best;
        error += classes ? best != sample->labels[row] : pow(*outputs - sample->values[row], 2);
    }
    return error / HELD;
}

static void the_layer_gives_what_the_booster_saw(void **state) {
    (void)state;
    static const int CLASSES[] = {0, 2, 3, MOST_OUTPUTS};
    for (uint32_t trial = 0; trial < 16; trial++) {
        const struct forest_plan plan = {FEATURES,
                                         CLASSES[trial % 4],
                                         TRAIN,
                                         HELD,
                                         19,
                                         .recipe = trial & 4 ? OBLIVIOUS : USUAL,
                                         .residual = trial & 8};
        struct sample_job sample;
        sample_forest_create(&plan, trial, &sample);
        const struct job *job = &sample.job;
        /* In these features only held rows have missing values. */
        for (size_t i = 0; i < TRAIN; i++)
            for (size_t feature = 3; feature < FEATURES; feature += 2) {
                float *position =
                    &sample.positions[(size_t)job->train.items[i] * FEATURES + feature];
                *position = *position == (float)(sample.slots[feature] - 1) ? 0 : *position;
            }
        struct job_result *result = sample_forest_train(job, 1);
        float outputs[HELD * MOST_OUTPUTS];
        OK(network_outputs(NULL, &result->network, job->examples, job->held, outputs, NULL));
        assert_int_equal(result->output_count, HELD * MAX(plan.classes, 1));
        assert_true(sample_job_gap(result->outputs, outputs, result->output_count) < 1e-5);
        assert_walks_plainly(job, &result->network);
        assert_true(held_error(&sample, outputs) < (plan.classes ? 0.2 : 0.55));
        job_result_release(result);
        sample_job_free(&sample);
    }
}

/* A row alone is walked, and many are swept. The trees' leaves fill from one to four pages. */
static void many_rows_get_the_bits_of_one(void **state) {
    (void)state;
    enum { ROWS = 64 + 45, CLASSES = 19 };
    for (uint32_t trial = 0; trial < 4; trial++) {
        const int leaves = (int[]){24, 256, 257, MOST_TREE_LEAVES}[trial];
        const struct forest_plan plan = {
            FEATURES, trial % 2 ? 0 : CLASSES,
            3000,     ROWS,
            11,       .recipe = {leaves, 32, 0, false, 64, 1, 0.5F, 2, 1, 0.01F}};
        struct sample_job sample;
        sample_forest_create(&plan, trial, &sample);
        const struct job *job = &sample.job;
        struct job_result *result = sample_forest_train(job, 1);
        assert_int_equal(result->network.layers[0].words[0] + 1, leaves);
        float together[ROWS * CLASSES], alone[CLASSES];
        const size_t width = (size_t)MAX(1, plan.classes);
        OK(network_outputs(NULL, &result->network, job->examples, job->held, together, NULL));
        for (size_t row = 0; row < ROWS; row += 3) {
            OK(network_outputs(NULL, &result->network, job->examples,
                               (struct rows){job->held.items + row, 1}, alone, NULL));
            assert_memory_equal(alone, together + row * width, width * sizeof(float));
        }
        job_result_release(result);
        sample_job_free(&sample);
    }
}

static void assert_same_result(const struct job_result *a, const struct job_result *b) {
    assert_true(a->best_step == b->best_step && a->last_step == b->last_step);
    assert_memory_equal(a->outputs, b->outputs, a->output_count * sizeof(float));
    assert_int_equal(a->network.layer_count, b->network.layer_count);
    for (int i = 0; i < a->network.layer_count; i++) {
        const struct layer *one = &a->network.layers[i], *other = &b->network.layers[i];
        assert_true(one->trees == other->trees && one->weight_count == other->weight_count);
        assert_memory_equal(one->weights, other->weights, one->weight_count * sizeof(float));
        assert_memory_equal(one->biases, other->biases, one->bias_count * sizeof(float));
        assert_memory_equal(one->words, other->words, layer_leaves(one) * sizeof *one->words);
    }
}

/* With enough cells for threads to share a node's histograms. */
static void threads_change_no_byte(void **state) {
    (void)state;
    for (int oblivious = 0; oblivious < 2; oblivious++) {
        const struct forest_plan plan = {
            40, 3, 16000, 500, 3, 1, .recipe = oblivious ? OBLIVIOUS : USUAL};
        struct sample_job sample;
        sample_forest_create(&plan, 1, &sample);
        struct job_result *alone = sample_forest_train(&sample.job, 1);
        struct job_result *shared = sample_forest_train(&sample.job, 3);
        assert_same_result(alone, shared);
        job_result_release(alone);
        job_result_release(shared);
        sample_job_free(&sample);
    }
}

static saep_status send_result(const struct job *job, const struct job_result *result,
                               struct job_result **received) {
    SCOPED(buffer_free) struct buffer message = {0};
    OK(result_write(result, &message, NULL));
    return result_read(message.bytes, message.length, job, received, NULL);
}

static void a_job_and_its_trees_travel(void **state) {
    (void)state;
    for (int residual = 0; residual < 2; residual++) {
        struct sample_job sample;
        sample_forest_create(
            &(struct forest_plan){FEATURES, 3, TRAIN, HELD, 60, 1, USUAL, residual}, 2, &sample);
        SCOPED(buffer_free) struct buffer rows = {0}, message = {0};
        struct examples examples;
        struct received_job received;
        OK(examples_write(&sample.examples, &rows, NULL));
        OK(examples_read(rows.bytes, rows.length, &examples, NULL));
        OK(job_write(&sample.job, BACKEND_CPU, 0, &message, NULL));
        OK(job_read(message.bytes, message.length, &examples, &received, NULL));
        struct job_result *here = sample_forest_train(&sample.job, 1), *back = NULL;
        struct job_result *there = sample_forest_train(&received.job, 1);
        OK(send_result(&sample.job, there, &back));
        assert_same_result(here, back);
        job_result_release(back);
        there->network.layers[there->network.layer_count - 2].words[1] |= MOST_TREE_FEATURES - 1;
        assert_int_equal(send_result(&sample.job, there, &back), SAEP_BAD_DATA);
        job_result_release(here);
        job_result_release(there);
        received_job_free(&received);
        sample_job_free(&sample);
    }
}

static saep_status save_and_load(const struct model *model, saep_error *error) {
    SCOPED(buffer_free) struct buffer file = {0};
    struct model *loaded = NULL;
    OK(model_encode(model, &file, NULL));
    const saep_status status = model_decode(file.bytes, file.length, &loaded, error);
    model_free(loaded);
    return status;
}

/* Its first tree is one leaf, and its second has several splits. */
static void damaged_trees_are_refused(void **state) {
    (void)state;
    struct model *model;
    OK(model_load("fuzz/seeds/model/trees-f32.saep", &model, NULL));
    const struct layer *forest = &model->network.layers[2];
    const uint32_t leaves = (uint32_t)layer_leaves(forest), splits = forest->words[1];
    assert_true(forest->words[0] == 0 && splits > 1 && model->network.slots[0] == 30);
    const uint32_t sound = forest->words[2] >> 22 << 22;
    const uint32_t cases[][2] = {{0, leaves},
                                 {0, leaves - 1},
                                 {0, UINT32_MAX},
                                 {1, splits + 1},
                                 {1, 0},
                                 {2, sound | (uint32_t)model->features.count},
                                 {2, sound | (29 * 8 + 1) << 12},
                                 {2, sound | TEST_COUNT << 20},
                                 {2, splits << 22},
                                 {leaves - 1, 1 << 22}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const uint32_t kept = forest->words[cases[i][0]];
        saep_error error;
        forest->words[cases[i][0]] = cases[i][1];
        assert_int_equal(save_and_load(model, &error), SAEP_BAD_MODEL);
        assert_non_null(strstr(error.message, "do not make trees"));
        forest->words[cases[i][0]] = kept;
    }
    forest->words[2] = sound | 29 * 8 << 12;
    OK(save_and_load(model, NULL));
    model_free(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_first_split_is_the_best_of_all),
                                       cmocka_unit_test(the_layer_gives_what_the_booster_saw),
                                       cmocka_unit_test(many_rows_get_the_bits_of_one),
                                       cmocka_unit_test(threads_change_no_byte),
                                       cmocka_unit_test(a_job_and_its_trees_travel),
                                       cmocka_unit_test(damaged_trees_are_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
