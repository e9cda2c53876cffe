/* One fold of one data set: every method's search, moving in step over shared candidates. */
#ifndef SAEP_STUDY_FOLD_H
#define SAEP_STUDY_FOLD_H

#include "study/results.h"

/* One method's search. Arms run side by side, so each keeps its own failure. */
struct arm {
    struct search *search;
    bool over;
    double seconds; /* what it would have cost alone */
    size_t jobs_asked;
    struct model *model;
    uint64_t model_key; /* equal for models that differ only in their history */
    int tested_as;      /* the first arm with that key */
    struct metrics metrics;
    saep_error error;
};

/* A job that some arm has asked for, in this step or an earlier one. */
struct shared_job {
    uint64_t key;
    const struct job *job;     /* only until it has a result */
    struct job_result *result; /* NULL while pending */
};

/* Folds run side by side too. */
struct fold {
    const struct study_settings *settings;
    const struct results *results; /* it fills in its own values */
    int data, index;
    struct problem *problem;
    struct arm *arms; /* one per method */
    int arm_count;
    struct shared_job *jobs;
    size_t job_count, job_capacity;
    saep_error error;
};

static inline const struct study_set *fold_set(const struct fold *fold) {
    return &fold->results->data[fold->data];
}

/* Starts the searches of a fold whose first four fields are set, for an open data set. Call
 * fold_free after a failure too. */
saep_status fold_start(struct fold *fold, struct run *run, saep_error *error);
void fold_free(struct fold *fold);

/* Adds what the arms now ask for to `jobs`. */
saep_status fold_collect_jobs(struct fold *fold, saep_error *error);

/* Once no job is pending: moves every arm one step on, and makes the model of one that ends. */
saep_status fold_advance(struct fold *fold, struct run *run, saep_error *error);
bool fold_is_over(const struct fold *fold);

/* Does the task for every arm, and reports the first that fails. */
typedef saep_status (*arm_task)(struct arm *arm, struct run *run, const void *context);
saep_status fold_each_arm(struct fold *fold, struct run *run, arm_task task, const void *context,
                          saep_error *error);

/* In testing.c. Nothing, until the fold is over; then it tests the models and fills in the
 * results, advancing the run by fold_test_rows. */
saep_status fold_test(struct fold *fold, struct run *run, saep_error *error);
size_t fold_test_rows(const struct fold *fold);

#endif
