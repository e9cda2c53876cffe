/* A pruning as the JSON of `saep prune`. */
#include "report/reports.h"

#include "task/metrics_json.h"

static json_t *with_members(json_t *object, const char *ids_key, const char *weights_key,
                            const struct ensemble *ensemble) {
    json_t *ids = json_array(), *weights = json_array();
    for (int i = 0; i < ensemble->size; i++) {
        ids = array_with(ids, json_integer(ensemble->ids[i]));
        weights = array_with(weights, json_real(ensemble->weights[i]));
    }
    return object_with(object_with(object, ids_key, ids), weights_key, weights);
}

static json_t *index_or_null(int index) {
    return index < 0 ? json_null() : json_integer(index);
}

static json_t *steps_json(const struct pruning *pruning) {
    json_t *steps = json_array();
    for (size_t i = 0; i < pruning->step_count; i++) {
        const struct pruning_step *step = &pruning->steps[i];
        json_t *item = object_with(json_object(), "pruned", index_or_null(step->pruned));
        item = *step->reason ? object_with(item, "reason", json_string(step->reason))
                             : object_with(item, "added", index_or_null(step->added));
        steps = array_with(steps, with_members(item, "members", "scores", &step->scored));
    }
    return steps;
}

/* `rate` is NULL in regression. */
static json_t *with_outcome(json_t *item, const char *loss, const char *rate,
                            struct outcome outcome) {
    item = object_with(item, loss, number_or_null(outcome.loss));
    return rate ? object_with(item, rate, json_real(outcome.error)) : item;
}

static json_t *curve_json(const struct pruning *pruning, bool classes) {
    json_t *curve = json_array();
    for (int size = 1; size <= pruning->before.size; size++) {
        const struct curve_point *point = &pruning->curve[size];
        if (!point->reached)
            continue;
        json_t *item = json_pack("{si sb}", "size", size, "kept", size == pruning->kept.size);
        item = with_outcome(item, "loss", classes ? "error" : NULL, point->selection);
        if (pruning->test_after.size)
            item = with_outcome(item, "test_loss", classes ? "test_error" : NULL, point->test);
        curve = array_with(curve, item);
    }
    return curve;
}

static json_t *with_figures(json_t *object, const char *key, const struct figures *figures) {
    json_t *item =
        object_with(metrics_to_json(&figures->metrics), "size", json_integer(figures->size));
    item = object_with(item, "disagreement", json_real(figures->disagreement));
    if (figures->bytes)
        item = object_with(item, "bytes", json_integer((json_int_t)figures->bytes));
    return object_with(object, key, item);
}

json_t *pruning_json(const struct pruning *pruning, const struct schema *schema) {
    json_t *report = json_pack("{ss ss ss}", "pruner", pruning->pruner, "scores",
                               schema->class_count ? score_kind_name(pruning->scores) : "values",
                               "score_meaning", pruning->score_meaning);
    report = with_members(report, "kept", "weights", &pruning->kept);
    report = object_with(report, "steps", steps_json(pruning));
    report = object_with(report, "curve", curve_json(pruning, schema->class_count > 0));
    json_t *classes = json_array();
    for (int i = 0; i < schema->class_count; i++)
        classes = array_with(classes, json_string(schema->classes[i]));
    report = object_with(report, "classes", classes);
    report = with_figures(report, "before", &pruning->before);
    report = with_figures(report, "held_out", &pruning->held_out);
    report = with_figures(report, "after", &pruning->after);
    if (!pruning->test_after.size)
        return report;
    json_t *test = with_figures(json_object(), "before", &pruning->test_before);
    return object_with(report, "test", with_figures(test, "after", &pruning->test_after));
}
