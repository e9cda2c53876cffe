/* Jobs on made-up rows, for checking one back end against another. */
#ifndef SAEP_TRAIN_DEVICE_SAMPLE_JOB_H
#define SAEP_TRAIN_DEVICE_SAMPLE_JOB_H

#include "train/device/device.h"

/* Sources count back from the layer: 1 is the one before, which is also what none at all means. */
struct sample_job_layer {
    enum layer_kind kind;
    enum activation activation;
    int units, back[3];
    struct window window;
};

struct sample_job_plan {
    struct shape shape; /* one pixel makes a table, with numbers and categories */
    int classes;
    size_t train, held;
    struct recipe recipe;
    struct sample_job_layer layers[24]; /* up to the first that is all zero; the head is added */
    bool signal;                        /* floats in place of a picture's bytes, or of a table */
};

/* Points into itself, so it must not be copied. */
struct sample_job {
    struct job job;
    struct examples examples;
    uint8_t *pixels;
    float *positions, *values, *weights, *slot_values, *slot_shares;
    int *slots;
    int32_t *labels;
    uint32_t *rows;
};

/* Free it even if this fails. */
saep_status sample_job_create(const struct sample_job_plan *plan, uint64_t seed,
                              struct sample_job *sample_job, saep_error *error);
void sample_job_free(struct sample_job *sample_job);

/* The largest difference as a share of the largest of `expected`; infinite if there is a NaN. */
double sample_job_gap(const float *expected, const float *found, size_t count);

#endif
