/* One fold of one data set: every method's search, moving in step over shared candidates. A fold
 * goes through stages, each made of pieces that may be done at once. */
#ifndef SAEP_STUDY_FOLD_H
#define SAEP_STUDY_FOLD_H

#include "study/results.h"

/* One method's search. */
struct arm {
    struct search *search;
    bool over;
    double seconds; /* what it would have cost alone */
    size_t jobs_asked;
    struct model *model;
    uint64_t model_key; /* equal for models that differ only in their history */
    int tested_as;      /* the first arm with that key */
    size_t bytes;
    struct metrics metrics;
};

/* A job that some arm has asked for, in this step or an earlier one. */
struct shared_job {
    uint64_t key, data_key;
    const struct job *job;     /* only until it has a result */
    struct job_result *result; /* NULL while pending */
};

/* Training and advancing alternate until every search is over. */
enum fold_stage {
    FOLD_OPENING, /* of the data set, by its first fold */
    FOLD_STARTING,
    FOLD_TRAINING, /* its pieces are jobs */
    FOLD_ADVANCING,
    FOLD_SAMPLING,
    FOLD_TESTING,
    FOLD_CLOSING,
    FOLD_CLOSED
};

struct fold {
    const struct study_settings *settings;
    const struct results *results; /* it fills in its own values */
    struct study_set *set;
    int data, index;

    enum fold_stage stage;
    size_t pieces, taken, done; /* of the stage */

    struct problem *problem;
    struct arm *arms; /* one per method */
    int arm_count;
    struct shared_job *jobs;
    size_t job_count, job_capacity;
    size_t first_new;  /* the latest step's jobs begin here */
    size_t jobs_asked; /* by all arms, once it is closed */
    struct dataset test_rows;
};

/* Begins the first stage of a fold whose first five fields are set. */
void fold_begin(struct fold *fold);
void fold_free(struct fold *fold); /* at any stage */

/* Does one piece of any stage but training. */
saep_status fold_work(struct fold *fold, size_t piece, struct run *run, saep_error *error);

/* Once every piece is done. It is quick. */
saep_status fold_next_stage(struct fold *fold, saep_error *error);

/* In testing.c: the pieces of the last three stages. */
saep_status fold_sample(struct fold *fold, saep_error *error);
saep_status fold_test(struct fold *fold, struct arm *arm, struct run *run, saep_error *error);
saep_status fold_record(const struct fold *fold, saep_error *error);

#endif
