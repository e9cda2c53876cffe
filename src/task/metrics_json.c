#include "task/metrics_json.h"

#include "base/memory.h"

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
    if (metrics->part_count) {
        json_t *parts = json_array();
        for (int i = 0; i < metrics->part_count; i++)
            parts = array_with(parts, metrics_to_json(&metrics->parts[i]));
        object = object_with(object, "targets", parts);
    }
    return metrics->has_interval ? object_with(object, "interval", interval_json(metrics)) : object;
}

static size_t read_count(const json_t *value) {
    return (size_t)MAX(0, json_integer_value(value));
}

static bool read_confusion(const json_t *matrix, struct metrics *metrics) {
    const size_t size = square_size(matrix);
    if (!size || size > MOST_CONFUSION_CLASSES) {
        metrics->classes = json_is_null(matrix) ? MOST_CONFUSION_CLASSES + 1 : 0;
        return true;
    }
    metrics->classes = (int)size;
    metrics->confusion = NEW(size_t, (size * size));
    for (size_t i = 0; metrics->confusion && i < size * size; i++)
        metrics->confusion[i] =
            read_count(json_array_get(json_array_get(matrix, i / size), i % size));
    return metrics->confusion != NULL;
}

bool metrics_from_json(const json_t *object, struct metrics *metrics) {
    const json_t *interval = json_object_get(object, "interval");
    metrics->rows = read_count(json_object_get(object, "rows"));
    metrics->has_interval = interval != NULL;
    for (enum metric i = 0; i < METRIC_COUNT; i++) {
        const json_t *value = json_object_get(object, metric_name(i));
        const json_t *ends = json_object_get(interval, metric_name(i));
        metrics->applies[i] = value != NULL;
        metrics->values[i] = number_or_nan(value);
        metrics->lows[i] = number_or_nan(json_array_get(ends, 0));
        metrics->highs[i] = number_or_nan(json_array_get(ends, 1));
    }
    const json_t *residuals = json_object_get(object, "residuals");
    metrics->has_residuals = residuals != NULL;
    metrics->residual_limit = number_or_nan(json_object_get(residuals, "limit"));
    for (size_t i = 0; i < RESIDUAL_BINS; i++)
        metrics->residuals[i] = read_count(json_array_get(json_object_get(residuals, "counts"), i));
    const json_t *parts = json_object_get(object, "targets");
    const size_t count = MIN(json_array_size(parts), MOST_TARGETS);
    if (count && !(metrics->parts = NEW(struct metrics, count)))
        return false;
    metrics->part_count = (int)count;
    for (size_t i = 0; i < count; i++)
        if (!metrics_from_json(json_array_get(parts, i), &metrics->parts[i]))
            return false;
    return read_confusion(json_object_get(object, "confusion"), metrics);
}
