/* Where jobs run. */
#ifndef SAEP_TRAIN_BACKEND_H
#define SAEP_TRAIN_BACKEND_H

#include "train/job.h"

struct job_batch {
    const struct job *const *jobs;
    size_t count;
    /* On machine_seconds' clock, or 0. Jobs shorten their schedules to end by then. */
    double deadline;
    /* Called once per finished job, from any thread but never from two at once. It takes over the
     * reference. A failure ends the batch. */
    saep_status (*finished)(void *context, size_t index, struct job_result *result,
                            saep_error *error);
    void *context;
};

/* A batch that leaves its results in an array, for the caller to release. */
struct job_batch batch_into(const struct job *const *jobs, size_t count,
                            struct job_result **results);

/* When `count` jobs from `first` on should end, if every `stride`-th job from there shares their
 * time. */
double batch_deadline(const struct job_batch *batch, size_t first, size_t count, size_t stride);

/* Trains the jobs, starting them in order, and reports job_work units through run_advance. */
saep_status cpu_run_jobs(struct run *run, const struct job_batch *batch, saep_error *error);

/* What `--device` names. All but the first are plug-ins: see device/device.h. */
enum backend_kind { BACKEND_CPU, BACKEND_CUDA, BACKEND_OPENCL, BACKEND_COUNT };

const char *backend_name(enum backend_kind kind);
/* A NULL name means the processor. */
saep_status backend_find(const char *name, enum backend_kind *kind, saep_error *error);

#endif
