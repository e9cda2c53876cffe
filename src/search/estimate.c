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
    return search->settings.select_on_training || stale ? (struct calibration){1, 0}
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

static saep_status report(const struct problem *problem, const struct held_rows *held,
                          float *predictions, struct metrics *metrics, struct metrics *baseline,
                          saep_error *error) {
    struct targets targets = held->targets;
    OWNED float *values = NEW(float, targets.classes ? 0 : targets.rows);
    if (!values)
        return FAIL_MEMORY(error);
    if (!targets.classes) {
        for (size_t row = 0; row < targets.rows; row++)
            values[row] = (float)(targets.values[row] * problem->spread + problem->centre);
        targets.values = values;
        if (held->forward && task_type(targets.task)->link == LINK_CLAMP)
            centre_periods(held, values, predictions);
    }
    TRY(metrics_measure(&targets, predictions, true, metrics, error));
    if (held->batches.count > 1)
        TRY(metrics_add_interval(&targets, predictions, &held->batches, metrics, error));
    return baseline ? metrics_baseline(&targets, baseline, error) : SAEP_OK;
}

saep_status estimate_held_out(const struct search *search, struct metrics *metrics,
                              struct metrics *baseline, saep_error *error) {
    const struct problem *problem = search->context.problem;
    const struct batches *batches = &problem->held.batches;
    const size_t rows = problem->held.targets.rows;
    const size_t count = rows * (size_t)output_count(&search->context);
    OWNED float *predictions = NEW_FLOATS(count), *scratch = NEW_FLOATS(count + rows);
    if (!predictions || !scratch)
        return FAIL_MEMORY(error);
    const int blocks = MIN(ESTIMATE_BLOCKS, batches->count);
    for (int block = 0; block < blocks; block++)
        TRY(predict_block(search, batches->starts[block * batches->count / blocks],
                          batches->starts[(block + 1) * batches->count / blocks], scratch,
                          predictions, error));
    return report(problem, &problem->held, predictions, metrics, baseline, error);
}

saep_status estimate_later(const struct search *search, struct metrics *metrics,
                           saep_error *error) {
    const struct problem *problem = search->context.problem;
    const size_t rows = problem->later.targets.rows;
    OWNED float *predictions = memory_copy(
        search->later_outputs, rows * (size_t)output_count(&search->context), sizeof(float));
    if (!predictions)
        return FAIL_MEMORY(error);
    to_predictions(search, (struct calibration){1, 0}, predictions, rows);
    return report(problem, &problem->later, predictions, metrics, NULL, error);
}

saep_status estimate_warn_of_drift(const struct search *search, struct run *run,
                                   saep_error *error) {
    const struct problem *problem = search->context.problem;
    const enum metric metric = task_type(problem->targets.task)->loss_metric;
    SCOPED(metrics_free) struct metrics later = {0}, held = {0};
    TRY(estimate_later(search, &later, error));
    const double least = later.lows[metric] / DRIFT;
    /* The selection's own loss is a floor for the honest one, which takes longer to find. */
    if (least > search_shown_loss(search, search->selection.outcome.loss))
        TRY(estimate_held_out(search, &held, NULL, error));
    if (held.rows && least > held.highs[metric])
        run_say(run, SAEP_EVENT_WARNING,
                "the %s is %.4g on held-out rows from all dates, but %.4g on the latest rows when "
                "only earlier ones are learned from; to predict later rows, give --time-column "
                "'%.100s'",
                metric_title(metric), held.values[metric], later.values[metric],
                problem->schema->inputs[problem->date_input].name);
    return SAEP_OK;
}
