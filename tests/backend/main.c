#include "suite.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define TEST(name, for_plugins)                                                                    \
    { #name, test_##name, for_plugins }

static const struct {
    const char *name;
    void (*run)(struct device *device);
    bool only_for_plugins;
} TESTS[] = {
    TEST(outputs_against_plain_loops, false),
    TEST(gradients_against_differences, false),
    TEST(every_layer_against_the_processor, true),
    TEST(recipes_against_the_processor, false),
    TEST(losses_against_the_processor, true),
    TEST(tuning_against_the_processor, true),
    TEST(products_by_a_library, true),
    TEST(products_in_bfloat16, true),
    TEST(grouping_changes_nothing, false),
    TEST(checks_keep_the_best_weights, false),
    TEST(deadlines, false),
    TEST(divergence, false),
    TEST(progress_and_cancellation, false),
    TEST(constraints_go_to_the_processor, true),
    TEST(refusals, false),
    TEST(faulty_devices, true),
};

saep_error last_error;
static double largest_gap;

void require(bool holds, const char *what, const char *file, int line) {
    if (holds)
        return;
    printf("FAILED\n%s:%d: %s\nthe last error: %s\n", file, line, what, last_error.message);
    exit(1);
}

void require_close(const char *what, int layer, const float *expected, const float *found,
                   size_t count) {
    const double gap = sample_job_gap(expected, found, count);
    largest_gap = MAX(largest_gap, gap);
    if (gap > TOLERANCE)
        printf("%s of layer %d differ by %g ", what, layer, gap);
    REQUIRE(gap <= TOLERANCE);
}

struct job_result *train(struct device *device, const struct job *job) {
    struct job_result *result = NULL;
    const struct job_batch batch = batch_into(&job, 1, &result);
    OK(backend_run_jobs(device, NULL, &batch, &last_error));
    REQUIRE(result && result->key == job->key);
    return result;
}

int main(int count, char **arguments) {
    enum backend_kind kind;
    struct device *device;
    OK(backend_find(count == 2 ? arguments[1] : "unnamed", &kind, &last_error));
    OK(device_open(kind, &device, &last_error));
    printf("%s%s%s\n", device ? device->name : "the processor",
           device && isfinite(device->large_product) ? ", with a library" : "",
           device && device->rounds ? " and bfloat16" : "");
    for (size_t i = 0; i < COUNT_OF(TESTS); i++) {
        if (TESTS[i].only_for_plugins && !device)
            continue;
        printf("%-36s", TESTS[i].name);
        fflush(stdout);
        largest_gap = 0;
        TESTS[i].run(device);
        printf(largest_gap > 0 ? "ok, within %.1e\n" : "ok\n", largest_gap);
    }
    device_close(device);
    return 0;
}
