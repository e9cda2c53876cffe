/* The back end that leaves the running of jobs to the caller, and the worker that runs them. */
#ifndef SAEP_TRAIN_DISPATCH_H
#define SAEP_TRAIN_DISPATCH_H

#include "base/buffer.h"
#include "train/runner.h"

#include <pthread.h>

struct pending_job {
    const struct job *job;
    double work;
    bool finished;
};

struct saep_jobs {
    struct run *run;
    enum backend_kind backend;
    const struct job_batch *batch;
    struct pending_job *items;
    size_t count, finished;
    double work_left;
};

/* As cpu_run_jobs, through the settings' dispatcher. */
saep_status dispatch_jobs(const struct runner_settings *settings, enum backend_kind backend,
                          struct run *run, const struct job_batch *batch, saep_error *error);

/* For the dispatcher, as saep_jobs_take and saep_jobs_finish describe. */
saep_status dispatch_take(struct saep_jobs *jobs, size_t index, int at_once, struct buffer *message,
                          saep_error *error);
saep_status dispatch_finish(struct saep_jobs *jobs, size_t index, const void *bytes, size_t length,
                            saep_error *error);

/* Opened by the first job that asks for it, and used by one job at a time. */
struct shared_device {
    pthread_mutex_t lock;
    struct device *device;
};

/* Trains the job in `bytes`, on the back end that it names, and writes its result. */
saep_status dispatch_serve(struct run *run, const struct examples *examples,
                           struct shared_device *shared, const void *bytes, size_t length,
                           struct buffer *reply, saep_error *error);

#endif
