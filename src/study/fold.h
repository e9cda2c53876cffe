/* One fold of one data set: every method's search, moving in step over shared candidates. */
#ifndef SAEP_STUDY_FOLD_H
#define SAEP_STUDY_FOLD_H

#include "study/results.h"
#include "study/subjects.h"

/* One method's search. Arms run side by side, so each keeps its own failure. */
struct arm {
    struct search_settings settings;
    struct search *search;
    bool over;
    double seconds; /* what it would have cost alone */
    size_t jobs_asked;
    struct model *model;
    int twin; /* the first arm whose model predicts the same */
    double accuracy, loss;
    saep_error error;
};

/* A job that some arm has asked for, in this step or an earlier one. */
struct shared_job {
    uint64_t key;
    const struct job *job;     /* only until it has a result */
    struct job_result *result; /* NULL while pending */
};

struct fold {
    const struct subject *subject;
    const struct methods *methods;
    int data, index;
    struct problem *problem;
    struct arm *arms; /* one per method */
    struct shared_job *jobs;
    size_t job_count, job_capacity;
};

/* Starts the searches of a fold whose first four fields are set, for an open subject. Call
 * fold_free after a failure too. */
saep_status fold_start(struct fold *fold, struct run *run, const struct search_settings *settings,
                       struct study_recorder recorder, saep_error *error);
void fold_free(struct fold *fold);

/* Adds what the arms now ask for to `jobs`. */
saep_status fold_collect_jobs(struct fold *fold, saep_error *error);

/* Once no job is pending: moves every arm one step on. */
saep_status fold_advance(struct fold *fold, struct run *run, saep_error *error);
bool fold_is_over(const struct fold *fold);

/* Runs task(context, method) for every arm, and reports the first that left a failure. */
saep_status fold_each_arm(struct fold *fold, struct run *run, run_task task, void *context,
                          saep_error *error);

/* Once it is over: tests every arm's model and fills in the fold's trials. Folds may do so side
 * by side. */
saep_status fold_score(struct fold *fold, struct run *run, const struct results *results,
                       saep_error *error);

#endif
