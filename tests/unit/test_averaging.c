/* The running mean that checks see, and the patience that ends a network's training. */
#include "train/device/sample_job.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static struct recipe recipe_of(int steps) {
    struct recipe recipe = recipe_plain(OPTIMIZER_ADAM);
    recipe.steps = steps;
    recipe.batch = recipe.slice = 20;
    recipe.rate = 0.05F;
    recipe.embedding = (struct embedding_recipe){.local_size = 1, .category_size = 1, .rate = 1};
    return recipe;
}

static struct job_result *train(struct recipe recipe) {
    const struct sample_job_plan plan = {
        {1, 1, 7},
        3,
        40,
        200,
        recipe,
        .layers = {{LAYER_EMBED, .units = 2}, {LAYER_DENSE, ACTIVATION_RELU, .units = 24}}};
    struct sample_job sample;
    struct job_result *result = NULL;
    const struct job *job = &sample.job;
    assert_int_equal(sample_job_create(&plan, 1, &sample, NULL), SAEP_OK);
    const struct job_batch batch = batch_into(&job, 1, &result);
    assert_int_equal(backend_run_jobs(NULL, NULL, &batch, NULL), SAEP_OK);
    sample_job_free(&sample);
    return result;
}

static double parameter(const struct layer *layer, size_t index) {
    return index < layer->weight_count ? layer->weights[index]
                                       : layer->biases[index - layer->weight_count];
}

/* The mean reaches back two steps, so each counts two thirds of the next. */
static void the_kept_weights_are_the_mean_of_the_steps(void **state) {
    (void)state;
    enum { STEPS = 8 };
    struct job_result *steps[STEPS];
    struct recipe recipe = recipe_of(STEPS);
    for (recipe.stop = 1; recipe.stop <= STEPS; recipe.stop++)
        steps[recipe.stop - 1] = train(recipe);
    recipe = recipe_of(STEPS);
    recipe.checks = 1;
    recipe.averaging = 2.0F / STEPS;
    struct job_result *kept = train(recipe);
    for (int i = 0; i < kept->network.layer_count; i++) {
        const struct layer *layer = &kept->network.layers[i];
        for (size_t k = 0; k < layer->weight_count + layer->bias_count; k++) {
            double sum = 0, weight = 0;
            for (int step = 0; step < STEPS; step++) {
                sum = sum * 2 / 3 + parameter(&steps[step]->network.layers[i], k);
                weight = weight * 2 / 3 + 1;
            }
            assert_true(fabs(parameter(layer, k) - sum / weight) < 1e-5);
        }
    }
    for (int step = 0; step < STEPS; step++)
        job_result_release(steps[step]);
    job_result_release(kept);
}

/* Forty rows are soon learned by heart. */
static void patience_saves_only_the_steps_that_overfit(void **state) {
    (void)state;
    struct recipe recipe = recipe_of(600);
    recipe.checks = 12;
    recipe.averaging = 0.05F;
    struct job_result *whole = train(recipe);
    recipe.patience = 2;
    struct job_result *cut = train(recipe);
    assert_int_equal(whole->last_step, 0);
    assert_in_range(cut->last_step, cut->best_step + 2 * 50, 300);
    assert_int_equal(cut->best_step, whole->best_step);
    assert_memory_equal(cut->outputs, whole->outputs, whole->output_count * sizeof(float));
    job_result_release(whole);
    job_result_release(cut);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_kept_weights_are_the_mean_of_the_steps),
        cmocka_unit_test(patience_saves_only_the_steps_that_overfit)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
