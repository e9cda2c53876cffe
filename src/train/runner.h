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

/* More jobs for a dispatcher that asks for them, as saep_jobs_extend describes. */
struct job_supply {
    void *context;
    void (*begin)(void *context);
    size_t (*poll)(void *context); /* about how many are still to come */
    saep_status (*take)(void *context, const struct job **job, saep_error *error); /* or NULL */
    void (*finish)(void *context, const struct job *job, struct job_result *result);
    bool (*reads)(void *context, uint64_t key);
};

saep_status runner_run_supplied(struct runner *runner, struct run *run,
                                const struct job_batch *batch, const struct job_supply *supply,
                                saep_error *error);

/* Whether it has neither a device nor a dispatcher. */
bool runner_uses_own_threads(const struct runner *runner);

/* For one job at a time, from any thread: its result from the checkpoint folder, or NULL; and
 * keeping one that was trained. What goes wrong with the folder is left to runner_warn. */
saep_status runner_recall(struct runner *runner, struct run *run, const struct job *job,
                          struct job_result **result, saep_error *error);
void runner_store(struct runner *runner, const struct job_result *result);
void runner_warn(struct runner *runner, struct run *run); /* from the run's first thread */

/* How many jobs so far were answered from the checkpoint folder, and how many were trained. */
struct runner_counts {
    size_t reused, trained;
};
struct runner_counts runner_counts(const struct runner *runner);

#endif
