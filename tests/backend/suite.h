/* The conformance suite that every back end passes: test_backend cpu|cuda|opencl. */
#ifndef SAEP_TESTS_BACKEND_SUITE_H
#define SAEP_TESTS_BACKEND_SUITE_H

#include "train/device/sample_job.h"

#define TOLERANCE 1e-4

/* These end the program on a failure. */
#define REQUIRE(holds) require(holds, #holds, __FILE__, __LINE__)
#define OK(call) REQUIRE((call) == SAEP_OK)
void require(bool holds, const char *what, const char *file, int line);
void require_close(const char *what, int layer, const float *expected, const float *found,
                   size_t count);

extern saep_error last_error; /* shown with a failure */

/* Between them every kind of layer, activation and connection, in shapes that fit no tile. */
extern const struct sample_job_plan NETWORKS[];
extern const size_t NETWORK_COUNT;
enum { DENSE_NETWORK = 2, BACKBONE_NETWORK = 6 };

/* `device` is NULL for the processor, here and in the tests. */
struct job_result *train(struct device *device, const struct job *job);

/* In doubles and plain loops, without batch norm. Returns the rows' mean weighted loss. */
double plain_forward(const struct network *network, const struct examples *examples,
                     struct rows rows, float *outputs);

void test_outputs_against_plain_loops(struct device *device);
void test_gradients_against_differences(struct device *device);
void test_every_layer_against_the_processor(struct device *device);
void test_recipes_against_the_processor(struct device *device);
void test_grouping_changes_nothing(struct device *device);
void test_checks_keep_the_best_weights(struct device *device);
void test_deadlines(struct device *device);
void test_divergence(struct device *device);
void test_progress_and_cancellation(struct device *device);
void test_losses_against_the_processor(struct device *device);
void test_tuning_against_the_processor(struct device *device);
void test_constraints_go_to_the_processor(struct device *device);
void test_products_by_a_library(struct device *device);
void test_products_in_bfloat16(struct device *device);
void test_refusals(struct device *device);
void test_faulty_devices(struct device *device);

#endif
