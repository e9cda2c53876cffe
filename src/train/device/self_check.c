/* Before a device is trusted, it trains a few tiny jobs that between them use nearly every op. */
#include "kernels/bf16.h"
#include "train/device/sample_job.h"

#include <math.h>

static const double TOLERANCE = 1e-3, BF16_TOLERANCE = 3e-2;
/* Smaller products share a launch, which is quicker than a call of the library for each. */
static const double LARGE_PRODUCT = 1 << 25;

static const struct sample_job_plan PLANS[] = {
    {{6, 7, 2},
     3,
     20,
     8,
     .recipe = {OPTIMIZER_MOMENTUM, SCHEDULE_COSINE, START_HE, .steps = 3, .batch = 8, .shards = 2,
                .slice = 4, .shift = 1, .flip = 1, .rate = 0.2F, .bias_rate = 1, .momentum = 0.9F},
     {{LAYER_CONVOLUTION, .units = 5},
      {.kind = LAYER_MAX_POOL},
      {LAYER_NORM, .activation = ACTIVATION_RELU},
      {LAYER_CONVOLUTION, ACTIVATION_SILU, .units = 5},
      {LAYER_ADD, .back = {1, 2}},
      {.kind = LAYER_GLOBAL_MEAN}}},
    {{1, 1, 4},
     0,
     20,
     8,
     .recipe = {OPTIMIZER_MUON, SCHEDULE_COSINE, START_UNIT, .steps = 3, .batch = 16, .shards = 1,
                .slice = 16, .checks = 1, .rate = 0.05F, .bias_rate = 1, .muon_rate = 2,
                .momentum = 0.9F, .square_decay = 0.9F, .dropout = 0.2F,
                .embedding = {.waves = 2,
                              .wave_size = 1,
                              .wave_fall = 1,
                              .local_size = 0.1F,
                              .category_size = 1,
                              .rate = 1,
                              .scale_rate = 1}},
     {{LAYER_EMBED, .units = 2}, {LAYER_DENSE, ACTIVATION_SILU, .units = 6}}},
    {{12, 1, 2},
     2,
     20,
     8,
     .recipe = {OPTIMIZER_MOMENTUM, SCHEDULE_COSINE, START_HE, .steps = 3, .batch = 8, .shards = 1,
                .slice = 8, .rate = 0.2F, .bias_rate = 1, .warp = 1},
     {{LAYER_CONVOLUTION, ACTIVATION_HARD_SWISH, 8, .window = {{5, 2, 2, 1}, {1, 1, 0, 1}}},
      {LAYER_DEPTHWISE, .units = 8},
      {LAYER_CONVOLUTION, .units = 8, .window = {{2, 1, 0, 2}, {1, 1, 0, 1}}}},
     true},
};
enum { COUNT = COUNT_OF(PLANS), WIDE_PLAN = 2 /* whose products a library can take */ };

static saep_status compare(const struct device *device, const struct job_result *expected,
                           const struct job_result *found, saep_error *error) {
    const double gap =
        found->diverged ? INFINITY
                        : sample_job_gap(expected->outputs, found->outputs, expected->output_count);
    if (gap <= (device->rounds ? BF16_TOLERANCE : TOLERANCE))
        return SAEP_OK;
    return FAIL(error, SAEP_UNAVAILABLE,
                "%s fails its self-check: a small network's outputs differ from the processor's; "
                "update its driver",
                device->name);
}

static saep_status check_plans(struct device *device, size_t first, saep_error *error) {
    const size_t count = COUNT - first;
    struct sample_job sample_jobs[COUNT] = {0};
    const struct job *jobs[COUNT] = {0};
    struct job_result *expected[COUNT] = {0}, *found[COUNT] = {0};
    const struct job_batch on_cpu = batch_into(jobs, count, expected),
                           on_device = batch_into(jobs, count, found);
    saep_status status = SAEP_OK;
    for (size_t i = 0; status == SAEP_OK && i < count; i++) {
        status = sample_job_create(&PLANS[first + i], i + 1, &sample_jobs[i], error);
        sample_jobs[i].job.recipe.bf16 = device->rounds ? BF16_DEVICE : BF16_OFF;
        jobs[i] = &sample_jobs[i].job;
    }
    if (status == SAEP_OK)
        status = cpu_run_jobs(NULL, &on_cpu, error);
    if (status == SAEP_OK)
        status = backend_run_jobs(device, NULL, &on_device, error);
    for (size_t i = 0; i < count; i++) {
        if (status == SAEP_OK)
            status = compare(device, expected[i], found[i], error);
        job_result_release(expected[i]);
        job_result_release(found[i]);
        sample_job_free(&sample_jobs[i]);
    }
    return status;
}

saep_status device_self_check(struct device *device, saep_error *error) {
    return check_plans(device, 0, error);
}

/* Older cards have no bfloat16. */
void device_try_library(struct device *device) {
    struct device eager = *device;
    saep_error ignored;
    eager.large_product = 1;
    eager.rounds = false;
    if (check_plans(&eager, WIDE_PLAN, &ignored) != SAEP_OK)
        return;
    device->large_product = LARGE_PRODUCT;
    eager.rounds = true;
    device->rounds = check_plans(&eager, WIDE_PLAN, &ignored) == SAEP_OK;
}
