#include "task/metrics_json.h"

#include <math.h>

static json_t *list_counts(const size_t *counts, size_t length) {
    json_t *list = json_array();
    for (size_t i = 0; list && i < length; i++)
        list = array_with(list, json_integer((json_int_t)counts[i]));
    return list;
}

static json_t *confusion_json(const struct metrics *metrics) {
    const size_t classes = metrics->confusion ? (size_t)metrics->classes : 0;
    json_t *matrix = classes ? json_array() : json_null();
    for (size_t truth = 0; matrix && truth < classes; truth++)
        matrix = array_with(matrix, list_counts(metrics->confusion + truth * classes, classes));
    return matrix;
}

static json_t *interval_json(const struct metrics *metrics) {
    json_t *object = json_object();
    for (enum metric i = 0; i < METRIC_COUNT; i++)
        if (isfinite(metrics->values[i]))
            object = object_with(object, metric_name(i),
                                 isfinite(metrics->lows[i] + metrics->highs[i])
                                     ? json_pack("[ff]", metrics->lows[i], metrics->highs[i])
                                     : json_null());
    return object;
}

json_t *metrics_to_json(const struct metrics *metrics) {
    json_t *object = json_pack("{sI}", "rows", (json_int_t)metrics->rows);
    for (enum metric i = 0; i < METRIC_COUNT; i++)
        if (metrics->applies[i])
            object = object_with(object, metric_name(i), number_or_null(metrics->values[i]));
    if (metrics->classes)
        object = object_with(object, "confusion", confusion_json(metrics));
    if (metrics->has_residuals) {
        json_t *limit =
            object_with(json_object(), "limit", number_or_null(metrics->residual_limit));
        object = object_with(
            object, "residuals",
            object_with(limit, "counts", list_counts(metrics->residuals, RESIDUAL_BINS)));
    }
    return metrics->has_interval ? object_with(object, "interval", interval_json(metrics)) : object;
}

saep_status metrics_report(const struct targets *targets, const float *predictions,
                           json_t **metrics, saep_error *error) {
    struct metrics measured;
    const saep_status status = metrics_measure(targets, predictions, true, &measured, error);
    *metrics = status == SAEP_OK ? metrics_to_json(&measured) : NULL;
    metrics_free(&measured);
    return *metrics ? SAEP_OK : FAIL_MEMORY(error);
}
