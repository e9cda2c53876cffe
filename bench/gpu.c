/* Usage: gpu cpu|cuda|opencl mlp|cnn|image [SHARE]
 * Prints the seconds that a back end takes to train the jobs of a search, on made-up pictures.
 * SHARE scales the steps and the rows. The processor gets two threads. bench/gpu.py runs this. */
#include "base/machine.h"
#include "train/device/sample_job.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define RELU_16                                                                                    \
    { LAYER_CONVOLUTION, ACTIVATION_RELU, .units = 16 }
#define CNN_RECIPE                                                                                 \
    {                                                                                              \
        OPTIMIZER_MOMENTUM, SCHEDULE_COSINE, START_HE, .steps = 714, .batch = 64, .shards = 2,     \
                                                       .slice = 8, .rate = 0.003F, .bias_rate = 1, \
                                                       .momentum = 0.9F                            \
    }
#define RELU_32                                                                                    \
    { LAYER_DENSE, ACTIVATION_RELU, .units = 32 }
#define MLP_RECIPE                                                                                 \
    {                                                                                              \
        OPTIMIZER_RMSPROP, SCHEDULE_CONSTANT, START_GLOROT,                                        \
            .steps = 714, .batch = 64, .shards = 1, .slice = 64, .rate = 0.003F, .bias_rate = 1,   \
            .square_decay = 0.9F                                                                   \
    }
#define NORM                                                                                       \
    { LAYER_NORM, .activation = ACTIVATION_RELU }
#define STAGE(width)                                                                               \
    {LAYER_CONVOLUTION, .units = (width)}, {.kind = LAYER_MAX_POOL}, NORM,                         \
        {LAYER_CONVOLUTION, .units = (width)}, NORM

enum { MOST_DESIGNS = 2, MOST_FOLDS = 5 };

static const struct workload {
    const char *name;
    size_t rounds, folds, designs;
    struct sample_job_plan plans[MOST_DESIGNS];
} WORKLOADS[] = {
    /* The paper's searches on pictures the size of MNIST's, with depths 1 and 2 in each round. */
    {"mlp",
     7,
     5,
     2,
     {{{28, 28, 1}, 10, 48000, 12000, .recipe = MLP_RECIPE, {RELU_32}},
      {{28, 28, 1}, 10, 48000, 12000, .recipe = MLP_RECIPE, {RELU_32, RELU_32}}}},
    {"cnn",
     7,
     5,
     2,
     {{{28, 28, 1}, 10, 48000, 12000, .recipe = CNN_RECIPE, {RELU_16}},
      {{28, 28, 1}, 10, 48000, 12000, .recipe = CNN_RECIPE, {RELU_16, RELU_16}}}},
    /* One network of the image space, for five epochs on pictures the size of CIFAR-10's. */
    {"image",
     1,
     1,
     1,
     {{{32, 32, 3},
       10,
       45000,
       5000,
       .recipe = {OPTIMIZER_MUON, SCHEDULE_TRIANGLE, START_IDENTITY, .steps = 1758, .batch = 128,
                  .shards = 4, .slice = 32, .shift = 2, .flip = 1, .rate = 0.05F, .bias_rate = 0.3F,
                  .muon_rate = 2, .momentum = 0.8F, .square_decay = 0.95F, .weight_decay = 0.05F,
                  .smoothing = 0.1F},
       {STAGE(32), STAGE(64), STAGE(96), {.kind = LAYER_GLOBAL_MEAN}}}}},
};

static void must(saep_status status, const saep_error *error) {
    if (status == SAEP_OK)
        return;
    fprintf(stderr, "%s\n", error->message);
    exit(1);
}

static void train_round(struct device *device, struct run *run, const struct workload *workload,
                        const struct sample_job *sample_jobs, size_t round) {
    struct job jobs[MOST_DESIGNS * MOST_FOLDS];
    const struct job *list[COUNT_OF(jobs)] = {0};
    struct job_result *results[COUNT_OF(jobs)] = {0};
    const size_t count = workload->designs * workload->folds;
    for (size_t i = 0; i < count; i++) {
        jobs[i] = sample_jobs[i % workload->designs].job;
        jobs[i].examples = &sample_jobs->examples;
        jobs[i].seed = round * count + i;
        list[i] = &jobs[i];
    }
    saep_error error;
    const struct job_batch batch = batch_into(list, count, results);
    must(backend_run_jobs(device, run, &batch, &error), &error);
    for (size_t i = 0; i < count; i++) {
        if (results[i]->diverged)
            must(FAIL(&error, SAEP_BAD_DATA, "a job diverged, so its time means nothing"), &error);
        job_result_release(results[i]);
    }
}

int main(int count, char **arguments) {
    const struct workload *workload = NULL;
    for (size_t i = 0; count > 2 && i < COUNT_OF(WORKLOADS); i++)
        if (strcmp(arguments[2], WORKLOADS[i].name) == 0)
            workload = &WORKLOADS[i];
    const double share = count > 3 ? strtod(arguments[3], NULL) : 1;
    if (!workload || !(share > 0 && share <= 1)) {
        fprintf(stderr, "usage: gpu cpu|cuda|opencl mlp|cnn|image [SHARE]\n");
        return 2;
    }
    saep_error error;
    struct sample_job sample_jobs[MOST_DESIGNS];
    for (size_t i = 0; i < workload->designs; i++) {
        struct sample_job_plan plan = workload->plans[i];
        plan.train = (size_t)MAX(1, share * (double)plan.train);
        plan.held = (size_t)MAX(1, share * (double)plan.held);
        plan.recipe.steps = (int32_t)MAX(1, share * plan.recipe.steps);
        must(sample_job_create(&plan, 1, &sample_jobs[i], &error), &error);
    }
    enum backend_kind kind;
    struct device *device;
    struct run *run;
    must(backend_find(arguments[1], &kind, &error), &error);
    must(device_open(kind, &device, &error), &error);
    must(run_start(&(struct run_settings){.threads = 2}, &run, &error), &error);
    const double began = machine_seconds();
    for (size_t round = 0; round < workload->rounds; round++)
        train_round(device, run, workload, sample_jobs, round);
    printf("%.3f\n", machine_seconds() - began);
    run_end(run);
    device_close(device);
    for (size_t i = 0; i < workload->designs; i++)
        sample_job_free(&sample_jobs[i]);
    return 0;
}
