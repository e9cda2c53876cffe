/* How good predictions are. */
#ifndef SAEP_TASK_METRICS_H
#define SAEP_TASK_METRICS_H

#include "base/status.h"
#include "data/targets.h"

#include <jansson.h>

static inline double weight_of_row(const struct targets *targets, size_t row) {
    return targets->weights ? targets->weights[row] : 1;
}

/* In place: logits[rows][classes], multiplied by `scale`, become probabilities. */
void logits_to_probabilities(float *logits, size_t rows, int classes, double scale);

enum metric {
    METRIC_ACCURACY,
    METRIC_LOG_LOSS,
    METRIC_AUC,
    METRIC_RMSE,
    METRIC_MAE,
    METRIC_R2,
    METRIC_COUNT
};

const char *metric_name(enum metric metric);

/* Fills values[METRIC_COUNT], with NaN for what is undefined or not the task's. */
saep_status metrics_measure(const struct targets *targets, const float *predictions, double *values,
                            saep_error *error);

/* The interface's METRICS object, from probabilities [rows][classes] or values [rows]. Means are
 * over the weighted rows. "auc" is, beyond two classes, the mean of each class against the rest.
 * "confusion" counts rows as [true][predicted]; rows of unseen classes are not in it. A figure that
 * is undefined is null, as is the confusion of more than 1,000 classes. In regression "residuals"
 * is
 * {"limit", "counts"}: prediction - target in 21 equal bins from -limit to limit (3 * rmse). */
saep_status metrics_report(const struct targets *targets, const float *predictions,
                           json_t **metrics, saep_error *error);

/* The same for always answering with the class shares, or the mean. */
saep_status metrics_baseline(const struct targets *targets, json_t **metrics, saep_error *error);

struct calibration {
    double scale, shift; /* shift stays 0 for classes, where scale is 1 / temperature */
};

/* What minimises the loss of scale * outputs + shift, drawn towards (1, 0) so that a few rows, or
 * rows that are all right, cannot make it extreme. */
struct calibration calibration_fit(const struct targets *targets, const float *outputs);

#endif
