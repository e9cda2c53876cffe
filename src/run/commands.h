/* Fit, predict, evaluate, export and compare: each reads, calls the layer below, and gives a typed
 * result. saep.h describes what they do. */
#ifndef SAEP_RUN_COMMANDS_H
#define SAEP_RUN_COMMANDS_H

#include "predict/drift.h"
#include "run/handles.h"
#include "study/study.h"

struct evaluation {
    struct metrics metrics;
    /* How much the loss rises when an input is shuffled: one per input, largest first; or NULL. */
    struct importance {
        size_t input;
        double rise, deviation;
    } * importances;
    struct drift drift;
};

void evaluation_free(struct evaluation *evaluation);

/* ---- fit.c ---- */

struct saep_search {
    saep_options *options;
    struct search_settings settings;
    struct loaded_data *training, *test;
    struct rows validation; /* the last rows of `training`, where the caller gave some */
    size_t given_rows;      /* of the data, with those that were left out */
    struct runner *runner;
    struct model *like;       /* or NULL */
    struct backbone backbone; /* empty without --backbone */
    const saep_data *data;
    struct problem *problem;
    struct search *search;
    atomic_bool cancel;
    saep_status last_step;
    bool broken; /* a round failed half way */
    double started, load_seconds, search_seconds;
};

/* What a fit knows beside its model. */
struct fit_result {
    const struct history *history; /* borrowed: all of it, where the model has room for less */
    double load_seconds, search_seconds, total_seconds;
    struct runner_counts jobs;
    bool finished;
    struct evaluation test; /* no rows: there is no test part, or the fit was cancelled */
};

saep_status fit_create(const saep_data *data, const saep_options *options, saep_search **search,
                       saep_error *error);
saep_status fit_step(saep_search *search, saep_error *error);
saep_status fit_model(saep_search *search, struct model **model, saep_error *error);
void fit_free(saep_search *search);

/* Tests the model. Free the result's evaluation after a failure too. */
saep_status fit_conclude(saep_search *search, const saep_model *model, struct fit_result *result,
                         saep_error *error);

/* In held_out.c. */
saep_status fit_held_out(const saep_search *search, saep_batch_receiver receiver, void *user,
                         saep_error *error);

/* ---- predict.c, evaluate.c and export.c ---- */

saep_status predict_data(const saep_model *model, const saep_data *data,
                         const saep_options *options, saep_batch_receiver receiver, void *user,
                         saep_error *error);

/* The labelled rows that a model is judged on. */
saep_status read_labelled(const struct model *model, const saep_data *data,
                          const saep_options *options, struct run *run, struct loaded_data **loaded,
                          saep_error *error);

/* Free the evaluation after a failure too. */
saep_status evaluate_data(const saep_model *model, const saep_data *data,
                          const saep_options *options, struct evaluation *evaluation,
                          saep_error *error);

/* The metrics and the drift, on labelled rows in the model's schema. Likewise. */
saep_status evaluate_rows(const saep_model *model, struct decision_rule rule, bool integer,
                          const struct dataset *dataset, struct run *run,
                          struct evaluation *evaluation, saep_error *error);

saep_status export_as(const struct model *model, const char *format, const char *path,
                      const char *name, const saep_options *options, saep_error *error);

/* ---- compare.c and sources.c ---- */

struct named_data {
    const saep_data *const *data;
    const char *const *names; /* it, or any one of them, may be NULL */
    size_t count;
};

struct saep_study {
    saep_options *options;
    struct option_list recorded;
    struct study_source *sources;
    struct loaded_data **loaded; /* what the sources point into */
    size_t source_count;
    struct runner *runner;
    struct study *study;
    atomic_bool cancel;
    saep_error failure; /* that ended it */
};

saep_status compare_create(const struct named_data *data, const saep_options *options,
                           saep_study **study, saep_error *error);
saep_status compare_step(saep_study *study, saep_error *error);
void compare_free(saep_study *study);

/* The data sets finished so far, borrowed from the study. */
saep_status compare_results(const saep_study *study, struct results *results, saep_error *error);

/* Names and reads the study's sources. */
saep_status sources_read(saep_study *study, const struct named_data *data, struct run *run,
                         saep_error *error);

#endif
