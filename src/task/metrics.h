/* How good predictions are. */
#ifndef SAEP_TASK_METRICS_H
#define SAEP_TASK_METRICS_H

#include "task/decision.h"

static inline double weight_of_row(const struct targets *targets, size_t row) {
    return targets->weights ? targets->weights[row] : 1;
}

/* In place: logits[rows][classes], multiplied by `scale`, become probabilities. */
void logits_to_probabilities(float *logits, size_t rows, int classes, double scale);

/* From AUC to F1 they are the positive class's; beyond two, the mean of each against the rest. */
enum metric {
    METRIC_ACCURACY,
    METRIC_LOG_LOSS,
    METRIC_AUC,
    METRIC_AVERAGE_PRECISION,
    METRIC_PRECISION,
    METRIC_RECALL,
    METRIC_F1,
    METRIC_RMSE,
    METRIC_MAE,
    METRIC_R2,
    METRIC_PINBALL,
    METRIC_DEVIANCE,
    METRIC_LOSS,         /* the mean of several targets' */
    METRIC_FALSE_ALARMS, /* the share of normal rows that a detector calls anomalies */
    METRIC_COUNT
};

static inline bool metric_is_share(enum metric metric) {
    return (metric <= METRIC_F1 && metric != METRIC_LOG_LOSS) || metric == METRIC_FALSE_ALARMS;
}

const char *metric_name(enum metric metric);  /* in JSON */
const char *metric_title(enum metric metric); /* for people */

enum { MOST_CONFUSION_CLASSES = 1000, RESIDUAL_BINS = 21 };

/* One class against the rest. A share of no rows is 0, as in scikit-learn. */
struct class_figures {
    size_t rows;
    double precision, recall, f1, average_precision;
};

/* Means are over the weighted rows, and NaN is undefined. No rows: there are no metrics. */
struct metrics {
    size_t rows;
    bool applies[METRIC_COUNT]; /* to the task */
    double values[METRIC_COUNT];
    bool has_interval;
    double lows[METRIC_COUNT], highs[METRIC_COUNT]; /* at 95% */
    /* Counts of rows as [true][predicted], without rows of unseen classes. With too many classes
     * there are `classes` but no counts. */
    int classes;
    size_t *confusion;
    struct class_figures *each_class; /* optional; a model's file has none */
    /* Counts of prediction - target in equal bins from -limit to limit, which is 3 RMSE.
     * A detector counts its scores. */
    bool has_residuals;
    double residual_limit;
    size_t residuals[RESIDUAL_BINS];
    struct metrics *parts; /* of several targets */
    int part_count;
};

void metrics_free(struct metrics *metrics);

/* For each row; with `stride` 0, the same for all. */
struct predictions {
    const struct targets *targets;
    const float *values;
    size_t stride;
    struct decision_rule rule;
    const float *thresholds; /* optional: each row's, in place of the rule's */
};

#endif
