/* The back end that leaves the running of jobs to the caller, and the worker that runs them. */
#ifndef SAEP_TRAIN_DISPATCH_H
#define SAEP_TRAIN_DISPATCH_H

#include "base/buffer.h"
#include "train/runner.h"

#include <pthread.h>

struct pending_job {
    const struct job *job;
    uint64_t data_key;
    double work;
    bool finished;
};

struct saep_jobs {
    struct run *run;
    enum backend_kind backend;
    const struct job_batch *batch;
    const struct job_supply *supply; /* optional */
    bool extended;                   /* since then, a finished job may be gone */
    struct pending_job *items;       /* the batch's, then the supply's */
    size_t count, capacity, finished;
    double work_left;
};

/* As cpu_run_jobs, through the settings' dispatcher. */
saep_status dispatch_jobs(const struct runner_settings *settings, enum backend_kind backend,
                          struct run *run, const struct job_batch *batch,
                          const struct job_supply *supply, saep_error *error);

/* For the dispatcher, as the saep_jobs_ calls of these names describe. */
saep_status dispatch_take(struct saep_jobs *jobs, size_t index, int at_once, struct buffer *message,
                          saep_error *error);
saep_status dispatch_finish(struct saep_jobs *jobs, size_t index, const void *bytes, size_t length,
                            saep_error *error);
saep_status dispatch_extend(struct saep_jobs *jobs, size_t wanted, size_t *coming,
                            saep_error *error);
bool dispatch_needs_data(const struct saep_jobs *jobs, uint64_t key);

/* Opened by the first job that asks for it, and used by one group of jobs at a time. */
struct saep_device {
    pthread_mutex_t lock;
    struct device *device;
};

struct saep_worker {
    void *copy;               /* of the bytes, unless they are borrowed */
    struct examples examples; /* points into them */
    struct saep_device device;
};

/* Trains the jobs together, on the back end that they name, and fills in all results or none. */
saep_status dispatch_serve(struct run *run, struct saep_device *device, saep_task *tasks,
                           size_t count, saep_error *error);

#endif
