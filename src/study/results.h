/* What a study measured. */
#ifndef SAEP_STUDY_RESULTS_H
#define SAEP_STUDY_RESULTS_H

#include "study/methods.h"
#include "study/sets.h"
#include "study/statistics.h"
#include "task/metrics.h"

enum quantity {
    QUANTITY_ACCURACY, /* or another score_metric */
    QUANTITY_SIZE,
    QUANTITY_SECONDS,
    QUANTITY_DISAGREEMENT,
    QUANTITY_BYTES,
    QUANTITY_PARAMETERS,
    QUANTITY_LOSS, /* the task's loss metric */
    QUANTITY_COUNT
};

/* Those before it have tables, ranks and tests. */
#define RANKED_QUANTITIES QUANTITY_PARAMETERS

struct quantity_kind {
    const char *key;   /* in JSON and CSV, for classes */
    const char *title; /* with the unit in which people see it */
    double scale;      /* into that unit */
    int decimals;
    bool whole, higher_is_better;
};

const struct quantity_kind *quantity_kind(enum quantity quantity);

/* What ranks a task's models: accuracy where there is one, else R squared. */
enum metric score_metric(enum task task);
const char *quantity_key(enum quantity quantity, enum task task);

struct kept_members {
    int count;
    int *rounds, *depths; /* in one allocation */
};

/* One method on one data set. */
struct trial {
    double *values[QUANTITY_COUNT]; /* per fold */
    struct kept_members *kept;      /* per fold */
};

struct results {
    struct methods methods;
    const struct study_set *data;
    int data_count; /* those finished */
    int planned_count, folds;
    struct trial *trials;             /* [data][method] */
    size_t jobs_asked, jobs_distinct; /* by the folds that are finished */
    /* Left to whoever runs the study. */
    size_t jobs_trained, jobs_reused;
    struct option_list options;
};

/* Makes room for the data sets, which are borrowed, once the methods and the folds are set. */
saep_status results_allocate(struct results *results, const struct study_sets *sets,
                             saep_error *error);
void results_free(struct results *results);

static inline struct trial *results_trial(const struct results *results, int data, int method) {
    return &results->trials[(size_t)data * (size_t)results->methods.count + (size_t)method];
}

/* Over the folds, in the unit that people see. */
struct moments results_shown(const struct results *results, int data, int method,
                             enum quantity quantity);

#endif
