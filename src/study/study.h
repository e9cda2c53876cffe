/* Cross-validating methods, as a state machine: it asks for jobs and is told their results. */
#ifndef SAEP_STUDY_STUDY_H
#define SAEP_STUDY_STUDY_H

#include "data/cells/words.h"
#include "search/search.h"

/* Labelled rows, borrowed for as long as the study lives. */
struct study_source {
    const char *name;
    const struct schema *schema;
    const struct dataset *dataset;
};

/* What follows the colon where `item` is NAME:TEXT for this source; else NULL. */
const char *source_item(const struct study_source *source, const char *item);

/* Adds the options that `fit` would record for these settings, so that a model's
 * length is the same. It is called from any thread. Without one, models record no options. */
struct study_recorder {
    saep_status (*record)(const void *context, const struct search_settings *settings,
                          struct option_list *options, saep_error *error);
    const void *context;
};

/* The lists may be empty, and are read only by study_create. */
struct study_settings {
    struct search_settings search; /* a method replaces the pruner and the weights */
    struct words methods;          /* "adanet", "pie.w"; none: the paper's eight */
    struct words unranked;         /* more methods, left out of the ranks and tests */
    struct words alphas;           /* "0:1:0.05", "0.2" */
    struct words pairs;            /* "6-9", "mnist:5-8", "all" */
    struct words names;            /* one per data set, in place of those derived */
    struct study_recorder recorder;
    int folds;
    int folds_at_once; /* 0: by the cores and the memory. No result depends on it. */
};

struct study;
struct results;

/* Checks the settings and plans the first jobs. `options` are copied into the
 * results, but for those that a method sets. The search settings' strings are borrowed. */
saep_status study_create(struct run *run, const struct study_source *sources, size_t count,
                         const struct study_settings *settings, const struct option_list *options,
                         struct study **study, saep_error *error);
void study_free(struct study *study);

/* The current step's jobs, valid until study_advance; none once the study is over. What several
 * methods ask for appears once. The jobs come from several folds, so their examples differ. */
size_t study_jobs(const struct study *study, const struct job *const **jobs);

/* Retains the result of job `index`. */
void study_tell(struct study *study, size_t index, struct job_result *result);
bool study_was_told(const struct study *study, size_t index);

/* Once every job is told: moves every search on, scores those that end and plans the next jobs.
 * Returns SAEP_MORE while there are any. */
saep_status study_advance(struct study *study, struct run *run, saep_error *error);

/* The part of the whole study that the current jobs are, for a progress bar. */
void study_progress(const struct study *study, double *from, double *to);

/* The data sets finished so far. */
const struct results *study_results(const struct study *study);

#endif
