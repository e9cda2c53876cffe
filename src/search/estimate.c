/* The selection rows chose the members, their weights and the calibration, so the ensemble looks
 * too good on them. Each block of those rows is therefore predicted by the ensemble that the same
 * selection makes from the other blocks. This is cross-validation of the cached outputs: nothing is
 * trained again. */
#include "search/estimate.h"

#include "base/maths.h"
#include "base/memory.h"
#include "search/distil/teacher.h"
#include "search/frontier.h"
#include "task/interval.h"

#include <math.h>
#include <string.h>

/* One network on fewer rows loses this much to an ensemble even where nothing drifts. */
static const double DRIFT = 1.1;

struct calibration search_calibration(const struct search *search, const struct targets *targets,
                                      const float *outputs) {
    /* Networks that stopped short of the later rows miss a shift which those of all rows have. */
    const bool stale = search->context.problem->held.forward && !targets->classes;
    return (search->settings.select_on_training || stale) && targets->task != TASK_ANOMALY
               ? (struct calibration){1, 0}
               : calibration_fit(targets, outputs);
}

void prediction_range(const struct problem *problem, float *low, float *high) {
    const float more = problem->views->plan.timed ? problem->high - problem->low : 0;
    *low = problem->low >= 0 ? MAX(0, problem->low - more) : problem->low - more;
    *high = problem->high + more;
}

struct calibration calibration_in_units(const struct problem *problem,
                                        struct calibration calibration) {
    if (task_type(problem->targets.task)->link == LINK_EXP)
        return (struct calibration){calibration.scale,
                                    calibration.shift + maths_log(problem->spread)};
    return (struct calibration){calibration.scale * problem->spread,
                                calibration.shift * problem->spread + problem->centre};
}

static void to_predictions(const struct search *search, struct calibration calibration,
                           float *outputs, size_t rows) {
    const struct problem *problem = search->context.problem;
    float low, high;
    prediction_range(problem, &low, &high);
    outputs_to_predictions(&problem->targets, calibration_in_units(problem, calibration), low, high,
                           outputs, rows);
}

/* `scratch` has room for all outputs, and a weight for each row. */
static saep_status predict_block(const struct search *search, size_t first, size_t end,
                                 float *scratch, float *predictions, saep_error *error) {
    struct targets others = search->targets;
    const size_t width = (size_t)targets_outputs(&others);
    float *weights = scratch + others.rows * width;
    double left = 0;
    for (size_t row = 0; row < others.rows; row++)
        left += weights[row] = row >= first && row < end ? 0 : (float)weight_of_row(&others, row);
    SCOPED(selection_free) struct selection again = {0};
    if (left > 0) {
        others.weights = weights;
        const struct rules rules = {search->selection.rules.budgeted, .untaught = true};
        TRY(selection_repeat(search, &others, rules, &again, error));
    }
    /* It is empty only if no rows are left, or every untaught candidate diverged. */
    const struct selection *selection = again.ensemble.size ? &again : &search->selection;
    SCOPED(frontier_free) struct frontier frontier;
    TRY(frontier_create(search, selection, &others, &frontier, error));
    if (frontier.count == 0)
        return FAIL(error, SAEP_CANCELLED,
                    "interrupted before a model within the budgets was trained");
    const struct candidate *member = member_of(search, frontier_choice(&frontier), 0);
    selector_combine(frontier.all.selector, frontier_choice(&frontier), scratch);
    const struct calibration calibration = search_calibration(search, &others, scratch);
    memcpy(predictions + first * width, scratch + first * width,
           (end - first) * width * sizeof(float));
    /* A student's teacher was selected on these rows too, and may have been taught. */
    if (member->teacher) {
        selector_combine(selection->selector, &selection->ensemble, scratch);
        for (size_t i = first * width; i < end * width; i++)
            predictions[i] += member->fidelity * (scratch[i] - member->teacher->outputs[i]);
    }
    to_predictions(search, calibration, predictions + first * width, end - first);
    return SAEP_OK;
}

/* Telling one period's level from another's is no skill within a later one, so R2 and the baseline
 * see each period about its own mean. */
static void centre_periods(const struct held_rows *held, float *values, float *predictions) {
    for (int split = 0; split < held->split_count; split++) {
        const size_t count = held->splits[split].held.count;
        double mean = 0;
        for (size_t i = 0; i < count; i++)
            mean += values[i] / (double)count;
        for (size_t i = 0; i < count; i++) {
            *values++ -= (float)mean;
            *predictions++ -= (float)mean;
        }
    }
}

static struct decision_rule plain_rule(const struct search *search) {
    return (struct decision_rule){.first_positive = search->settings.first_positive};
}

static saep_status report(const struct search *search, const struct held_rows *held,
                          const struct held_out *given, struct metrics *metrics,
                          struct metrics *baseline, saep_error *error) {
    struct targets targets = held->targets;
    const bool centres = !targets.classes && held->forward && targets.task != TASK_ANOMALY &&
                         task_type(targets.task)->link == LINK_CLAMP;
    OWNED float *values = NEW(float, targets.classes ? 0 : targets.rows);
    OWNED float *centred =
        centres ? memory_copy(given->predictions, targets.rows, sizeof(float)) : NULL;
    if (!values || (centres && !centred))
        return FAIL_MEMORY(error);
    for (size_t row = 0; !targets.classes && row < targets.rows; row++)
        values[row] = held_value(search->context.problem, held, row);
    targets.values = targets.classes ? NULL : values;
    /* Made-up anomalies are in no figure. */
    OWNED float *real = NEW(float, targets.task == TASK_ANOMALY ? targets.rows : 0);
    if (!real)
        return FAIL_MEMORY(error);
    for (size_t row = 0; targets.task == TASK_ANOMALY && row < targets.rows; row++)
        real[row] = values[row] == 0 ? (float)weight_of_row(&targets, row) : 0;
    targets.weights = targets.task == TASK_ANOMALY ? real : targets.weights;
    if (centres)
        centre_periods(held, values, centred);
    struct predictions predictions =
        predictions_of(&targets, centres ? centred : given->predictions);
    predictions.rule = plain_rule(search);
    predictions.thresholds = given->thresholds;
    TRY(metrics_of(predictions, true, metrics, error));
    metrics->rows /= targets.task == TASK_ANOMALY ? 2 : 1;
    if (held->batches.count > 1)
        TRY(metrics_add_interval_of(predictions, &held->batches, metrics, error));
    return baseline ? metrics_of_constant(&targets, predictions.rule, baseline, error) : SAEP_OK;
}

static int block_count(const struct batches *batches) {
    return MIN(ESTIMATE_BLOCKS, batches->count);
}

static size_t block_start(const struct batches *batches, int block) {
    return batches->starts[block * batches->count / block_count(batches)];
}

void estimate_thresholds(const struct search *search, const struct scored_row *sorted,
                         struct decision_goal goal, float *thresholds) {
    const struct held_rows *held = &search->context.problem->held;
    const int blocks = block_count(&held->batches);
    for (int block = 0; block < blocks; block++) {
        const size_t first = block_start(&held->batches, block);
        const size_t end = block_start(&held->batches, block + 1);
        const float threshold =
            threshold_choose(&held->targets, sorted, goal, first, blocks > 1 ? end : first);
        for (size_t row = first; row < end; row++)
            thresholds[row] = threshold;
    }
}

void held_out_free(struct held_out *held) {
    free(held->predictions);
    free(held->thresholds);
}

saep_status search_held_out(const struct search *search, struct held_out *held, saep_error *error) {
    const struct held_rows *own = &search->context.problem->held;
    const size_t rows = own->targets.rows, count = rows * (size_t)output_count(&search->context);
    *held = (struct held_out){0};
    if (search->selection.ensemble.size == 0)
        return FAIL(error, SAEP_CANCELLED, "interrupted before the first member was trained");
    OWNED float *scratch = NEW_FLOATS(count + rows);
    if (!scratch || !(held->predictions = NEW_FLOATS(count)))
        return FAIL_MEMORY(error);
    for (int block = 0; block < block_count(&own->batches); block++)
        TRY(predict_block(search, block_start(&own->batches, block),
                          block_start(&own->batches, block + 1), scratch, held->predictions,
                          error));
    if (search->settings.goal.kind == GOAL_NONE)
        return SAEP_OK;
    OWNED struct scored_row *sorted =
        score_rows(&own->targets, held->predictions, plain_rule(search));
    if (!sorted || !(held->thresholds = NEW(float, rows)))
        return FAIL_MEMORY(error);
    estimate_thresholds(search, sorted, search->settings.goal, held->thresholds);
    return SAEP_OK;
}

saep_status estimate_held_out(const struct search *search, const struct held_out *held,
                              struct metrics *metrics, struct metrics *baseline,
                              saep_error *error) {
    return report(search, &search->context.problem->held, held, metrics, baseline, error);
}

saep_status estimate_later(const struct search *search, float threshold, struct metrics *metrics,
                           saep_error *error) {
    const struct problem *problem = search->context.problem;
    const size_t rows = problem->later.targets.rows;
    SCOPED(held_out_free)
    struct held_out later = {memory_copy(search->later_outputs,
                                         rows * (size_t)output_count(&search->context),
                                         sizeof(float)),
                             NEW(float, rows)};
    if (!later.predictions || !later.thresholds)
        return FAIL_MEMORY(error);
    for (size_t row = 0; row < rows; row++)
        later.thresholds[row] = threshold;
    to_predictions(search, (struct calibration){1, 0}, later.predictions, rows);
    return report(search, &problem->later, &later, metrics, NULL, error);
}

saep_status estimate_warn_of_drift(const struct search *search, struct run *run,
                                   saep_error *error) {
    const struct problem *problem = search->context.problem;
    const enum metric metric = task_type(problem->targets.task)->loss_metric;
    SCOPED(metrics_free) struct metrics later = {0}, held = {0};
    TRY(estimate_later(search, 0, &later, error));
    const double least = later.lows[metric] / DRIFT;
    /* The selection's own loss is a floor for the honest one, which takes longer to find. */
    if (least > search_shown_loss(search, search->selection.outcome.loss)) {
        SCOPED(held_out_free) struct held_out honest;
        TRY(search_held_out(search, &honest, error));
        TRY(estimate_held_out(search, &honest, &held, NULL, error));
    }
    if (held.rows && least > held.highs[metric])
        run_say(run, SAEP_EVENT_WARNING,
                "the %s is %.4g on held-out rows from all dates, but %.4g on the latest rows when "
                "only earlier ones are learned from; to predict later rows, give --time-column "
                "'%.100s'",
                metric_title(metric), held.values[metric], later.values[metric],
                problem->schema->inputs[problem->date_input].name);
    return SAEP_OK;
}
