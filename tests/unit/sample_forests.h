/* Jobs that grow trees, on the made-up rows of train/device/sample_job.h. */
#ifndef SAEP_TESTS_SAMPLE_FORESTS_H
#define SAEP_TESTS_SAMPLE_FORESTS_H

#include "train/device/sample_job.h"

struct forest_plan {
    int features, classes;
    size_t train, held;
    int trees, checks;
    struct tree_recipe recipe;
    bool residual; /* it starts from a frozen network with random weights */
};

/* Any failure ends the program. */
void sample_forest_create(const struct forest_plan *plan, uint64_t seed, struct sample_job *sample);
struct job_result *sample_forest_train(const struct job *job, int threads);

#endif
