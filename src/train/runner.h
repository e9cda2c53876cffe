/* The one way in which jobs get run: from the checkpoint folder where possible, else by a back end
 * or by the caller's dispatcher. */
#ifndef SAEP_TRAIN_RUNNER_H
#define SAEP_TRAIN_RUNNER_H

#include "train/backend.h"

struct saep_jobs;

/* All zero: the CPU, and nothing is kept. The strings are borrowed for the runner's life. */
struct runner_settings {
    const char *checkpoint; /* a folder, or NULL */
    const char *device;     /* NULL: "cpu" */
    /* A saep_dispatcher: runs jobs elsewhere. */
    saep_status (*dispatcher)(struct saep_jobs *jobs, void *user, saep_error *error);
    void *dispatcher_user;
};

struct runner;

/* Fails at once if the device is unavailable or the folder cannot be written. */
saep_status runner_create(const struct runner_settings *settings, struct runner **runner,
                          saep_error *error);
void runner_free(struct runner *runner); /* NULL is fine */

/* As cpu_run_jobs, for sealed jobs, longest first. Each result is stored before `finished` hears of
 * it. Call it from the thread that started the run. */
saep_status runner_run(struct runner *runner, struct run *run, const struct job_batch *batch,
                       saep_error *error);

/* How many jobs so far were answered from the checkpoint folder, and how many were trained. */
struct runner_counts {
    size_t reused, trained;
};
struct runner_counts runner_counts(const struct runner *runner);

#endif
