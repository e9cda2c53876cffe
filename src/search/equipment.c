#include "search/equipment.h"

#include "base/memory.h"
#include "net/calibration.h"
#include "search/conformal.h"
#include "search/estimate.h"
#include "train/sgd/gather.h"

enum { CURVE_BINS = 12 };

/* Advice is for a class this rare and this seldom found, if a threshold would gain so much F1. */
static const double RARE_SHARE = 0.25, POOR_RECALL = 0.25, LEAST_F1_GAIN = 0.05;

static saep_status advise(const struct equipment *equipment, saep_error *error) {
    const struct targets *targets = &equipment->search->context.problem->held.targets;
    struct predictions predictions = predictions_of(targets, equipment->predictions);
    predictions.rule.first_positive = class_share(targets, 0) < 0.5;
    const int rare = rule_positive(predictions.rule);
    struct metrics now, then;
    TRY(metrics_of(predictions, false, &now, error));
    if (class_share(targets, rare) > RARE_SHARE || now.values[METRIC_RECALL] > POOR_RECALL)
        return SAEP_OK;
    OWNED struct scored_row *sorted = score_rows(targets, predictions.values, predictions.rule);
    OWNED float *thresholds = NEW(float, targets->rows);
    if (!sorted || !(predictions.thresholds = thresholds))
        return FAIL_MEMORY(error);
    estimate_thresholds(equipment->search, sorted, (struct decision_goal){.kind = GOAL_F1},
                        thresholds);
    TRY(metrics_of(predictions, false, &then, error));
    if (then.values[METRIC_F1] >= now.values[METRIC_F1] + LEAST_F1_GAIN)
        equipment->model->history->advice =
            (struct advice){rare, now.values[METRIC_RECALL], then.values[METRIC_RECALL],
                            then.values[METRIC_PRECISION]};
    return SAEP_OK;
}

saep_status equip_decision(const struct equipment *equipment, saep_error *error) {
    const struct search_settings *settings = &equipment->search->settings;
    const struct targets *targets = &equipment->search->context.problem->held.targets;
    struct model *model = equipment->model;
    model->rule.first_positive = settings->first_positive;
    OWNED struct scored_row *sorted = score_rows(targets, equipment->predictions, model->rule);
    if (!sorted || !score_curve_create(sorted, targets->rows, CURVE_BINS, &model->history->curve))
        return FAIL_MEMORY(error);
    if (settings->goal.kind == GOAL_NONE)
        return targets->classes == 2 ? advise(equipment, error) : SAEP_OK;
    model->rule.threshold = threshold_choose(targets, sorted, settings->goal, 0, 0);
    return SAEP_OK;
}

static size_t gather_residuals(const struct equipment *equipment, int target,
                               struct residual *residuals) {
    const struct problem *problem = equipment->search->context.problem;
    const struct held_rows *held = &problem->held;
    const struct model *model = equipment->model;
    const size_t outputs = (size_t)schema_outputs(&model->schema);
    const size_t features = (size_t)model->features.count, parts = (size_t)held->targets.part_count;
    const float *predictions = equipment->predictions + target_first_output(&model->schema, target);
    const float *positions = equipment->encoded->encoding.positions;
    size_t count = 0, at = 0;
    for (const struct split *split = held->splits; split < held->splits + held->split_count;
         split++)
        for (size_t i = 0; i < split->held.count; i++, at++) {
            const float answer = parts ? held->targets.answers[at * parts + (size_t)target]
                                       : held_value(problem, held, at);
            residuals[count] =
                (struct residual){predictions[at * outputs], answer - predictions[at * outputs],
                                  features ? positions + split->held.items[i] * features : NULL};
            count += isfinite(residuals[count].miss) != 0;
        }
    return count;
}

static saep_status fit_ranges(const struct equipment *equipment, enum range_detail detail,
                              saep_error *error) {
    struct model *model = equipment->model;
    OWNED struct residual *residuals =
        NEW(struct residual, equipment->search->context.problem->held.targets.rows);
    if (!residuals)
        return FAIL_MEMORY(error);
    for (int i = 0; i < target_count(&model->schema); i++)
        if (!target_schema(&model->schema, i)->class_count)
            TRY(conformal_fit(&model->features, residuals,
                              gather_residuals(equipment, i, residuals), detail, &model->ranges[i],
                              error));
    return SAEP_OK;
}

saep_status equip_reaches(const struct equipment *equipment, saep_error *error) {
    struct network *network = &equipment->model->network;
    const struct rows train = equipment->search->context.problem->train;
    SCOPED(rows_free) struct rows rows = {0};
    TRY(rows_spread(train, calibration_rows(network), &rows, error));
    OWNED float *inputs = NEW_FLOATS(rows.count * shape_size(network->input));
    if (!inputs)
        return FAIL_MEMORY(error);
    const struct kernels kernels = kernels_for(isa_current());
    gather_rows(&kernels, &equipment->encoded->examples, rows, inputs);
    return network_calibrate(network, inputs, rows.count, error);
}

/* Whether the file meets its budget once the history has been shortened by so many steps. */
static saep_status check_room(const struct equipment *equipment, size_t steps, bool *room,
                              saep_error *error) {
    const size_t limit = equipment->search->settings.max_bytes;
    struct model trial = *equipment->model;
    size_t bytes = 0;
    trial.history = NULL;
    saep_status status =
        limit ? history_copy(equipment->model->history, &trial.history, error) : SAEP_OK;
    for (size_t step = 0;
         limit && status == SAEP_OK && step < steps && history_shorten(trial.history, step);)
        step++;
    if (limit && status == SAEP_OK)
        status = model_file_bytes(&trial, &bytes, error);
    history_free(trial.history);
    *room = bytes <= limit;
    return status;
}

/* Ranges come before all of the history, and the summary before its minor parts. */
saep_status equip_within_budget(const struct equipment *equipment, saep_error *error) {
    struct model *model = equipment->model;
    bool room = !number_target_count(&model->schema);
    if (!room && !(model->ranges = NEW(struct range_model, (size_t)target_count(&model->schema))))
        return FAIL_MEMORY(error);
    for (int detail = RANGE_BY_FEATURES; !room && detail >= RANGE_PLAIN; detail--) {
        TRY(fit_ranges(equipment, (enum range_detail)detail, error));
        TRY(check_room(equipment, detail == RANGE_BY_FEATURES ? HISTORY_MINOR_STEPS : SIZE_MAX,
                       &room, error));
    }
    if (!room) {
        free(model->ranges);
        model->ranges = NULL;
    }
    if (!model->features.count)
        return SAEP_OK;
    const struct problem *problem = equipment->search->context.problem;
    const struct encoded *encoded = equipment->encoded;
    model->summary =
        summary_create(&model->features,
                       encoded->own_schema.input_count ? &encoded->own_dataset : &problem->dataset,
                       encoded->encoding.positions, problem->train);
    TRY(model->summary ? check_room(equipment, HISTORY_MINOR_STEPS, &room, error)
                       : FAIL_MEMORY(error));
    if (!room) {
        free(model->summary);
        model->summary = NULL;
    }
    return SAEP_OK;
}
