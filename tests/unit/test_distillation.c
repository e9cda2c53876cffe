/* What training does for a student: soft targets, and weights that are ready for rounding. */
#include "base/memory.h"
#include "net/precision.h"
#include "task/task.h"
#include "train/device/sample_job.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static void gradient_of(const struct targets *targets, const float *outputs, float share,
                        float *gradient) {
    const struct kernels kernels = kernels_for(isa_current());
    const struct scoring scoring = {&kernels, targets, {(uint32_t[]){1}, 1}, outputs, share};
    task_type(targets->task)->gradient(&scoring, 0, 1, gradient);
}

static void soft_classes_pull_towards_the_teacher(void **state) {
    (void)state;
    const float soft[] = {0, 0, 0, 0.2F, 0.5F, 0.3F}, logits[32] = {0.5F, -1, 2};
    const struct targets targets = {2, 3, (int32_t[]){2, 0}, .task = TASK_MULTICLASS, .soft = soft};
    float gradient[32];
    gradient_of(&targets, logits, 0.75F, gradient);
    for (int k = 0; k < 3; k++) {
        const double given = exp(logits[k]) / (exp(0.5) + exp(-1) + exp(2));
        assert_float_equal(gradient[k], given - 0.75 * soft[3 + k] - 0.25 * (k == 0), 1e-6);
    }
}

static void soft_values_move_the_point_of_no_gradient(void **state) {
    (void)state;
    const struct targets targets = {2, .values = (float[]){0, 4}, .task = TASK_REGRESSION,
                                    .soft = (float[]){0, 8}};
    float gradient[32];
    gradient_of(&targets, (float[32]){7}, 0.75F, gradient);
    assert_float_equal(gradient[0], 0, 1e-6);
    gradient_of(&targets, (float[32]){6}, 0.75F, gradient);
    assert_true(gradient[0] < 0);
}

/* How far rounding then moves the last layer's weights. */
static double rounding_after_training(bool for_int8) {
    struct sample_job_plan plan = {
        {1, 1, 7},
        3,
        150,
        30,
        recipe_plain(OPTIMIZER_ADAM),
        .layers = {{LAYER_EMBED, .units = 2}, {LAYER_DENSE, ACTIVATION_SILU, .units = 24}}};
    plan.recipe.steps = 40;
    plan.recipe.batch = plan.recipe.slice = 32;
    plan.recipe.shards = 1;
    plan.recipe.rate = 0.01F;
    plan.recipe.for_int8 = for_int8;
    plan.recipe.embedding =
        (struct embedding_recipe){.waves = 4, .local_size = 1, .category_size = 1};
    struct sample_job sample;
    struct job_result *result = NULL;
    const struct job *job = &sample.job;
    assert_int_equal(sample_job_create(&plan, 1, &sample, NULL), SAEP_OK);
    const struct job_batch batch = batch_into(&job, 1, &result);
    assert_int_equal(backend_run_jobs(NULL, NULL, &batch, NULL), SAEP_OK);
    const struct layer *head = &result->network.layers[result->network.layer_count - 1];
    float *trained = memory_copy(head->weights, head->weight_count, sizeof(float));
    assert_int_equal(network_round(&result->network, PRECISION_INT8, NULL), SAEP_OK);
    const double gap = sample_job_gap(trained, head->weights, head->weight_count);
    free(trained);
    job_result_release(result);
    sample_job_free(&sample);
    return gap;
}

static void training_for_int8_ends_on_rounded_weights(void **state) {
    (void)state;
    assert_true(rounding_after_training(false) > 1e-3);
    assert_true(rounding_after_training(true) < 1e-6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(soft_classes_pull_towards_the_teacher),
        cmocka_unit_test(soft_values_move_the_point_of_no_gradient),
        cmocka_unit_test(training_for_int8_ends_on_rounded_weights),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
