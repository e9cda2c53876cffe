/* What a study measured. */
#ifndef SAEP_STUDY_RESULTS_H
#define SAEP_STUDY_RESULTS_H

#include "study/methods.h"
#include "study/statistics.h"

#include <jansson.h>

enum quantity {
    QUANTITY_ACCURACY, /* R squared in regression */
    QUANTITY_SIZE,
    QUANTITY_SECONDS,
    QUANTITY_DISAGREEMENT,
    QUANTITY_BYTES,
    QUANTITY_PARAMETERS,
    QUANTITY_LOSS, /* log loss, or the root mean squared error */
    QUANTITY_COUNT
};

/* Those before it have tables, ranks and tests. */
#define RANKED_QUANTITIES QUANTITY_PARAMETERS

struct quantity_kind {
    const char *key, *regression_key; /* in JSON and CSV */
    const char *title;                /* with the unit in which people see it */
    double scale;                     /* into that unit */
    int decimals;
    bool whole, higher_is_better;
};

const struct quantity_kind *quantity_kind(enum quantity quantity);

struct data_summary {
    char *name;
    bool regression;
    size_t rows;
    uint16_t *test_folds; /* per row */
};

struct kept_member {
    int round, depth;
};

/* One method on one data set. */
struct trial {
    double *values[QUANTITY_COUNT]; /* per fold */
    struct kept_member **kept;      /* per fold, as many as its size */
};

struct results {
    struct methods methods;
    struct data_summary *data;
    int data_count; /* those finished */
    int planned_count, folds;
    struct trial *trials; /* [data][method] */
    struct option_list options;
    size_t jobs_asked, jobs_distinct; /* by the folds that are finished */
    size_t jobs_trained, jobs_reused; /* left to whoever runs the jobs */
};

/* Makes room for `planned_count` data sets, once the methods and the folds are set. */
saep_status results_allocate(struct results *results, int planned_count, saep_error *error);
void results_free(struct results *results);

static inline struct trial *results_trial(const struct results *results, int data, int method) {
    return &results->trials[(size_t)data * (size_t)results->methods.count + (size_t)method];
}

/* Over the folds, in the unit that people see. */
struct moments results_shown(const struct results *results, int data, int method,
                             enum quantity quantity);

/* The object of `saep compare --json`. */
saep_status results_json(const struct results *results, json_t **json, saep_error *error);

#endif
