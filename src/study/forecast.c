#include "study/forecast.h"

#include "search/spaces/builder.h"

#include <math.h>

/* In the paper's spaces the first round's jobs differ by one layer. A later round costs about this
 * many such layers more than the one before it: a guess that weighs as much as so many rounds. */
static const double LAYERS_A_ROUND = 1.4, GUESS_ROUNDS = 3;

/* A method's model, which is tested, has about this many members for each round. */
static const double MEMBERS_A_ROUND = 0.6;

/* What other data sets' folds count for, beside a set's own. */
static const double FOREIGN_WEIGHT = 0.1;

double job_cost(const struct job *job) {
    if (!job_descends(job))
        return job_work(job);
    return step_cost(&job->network, &job->recipe) * job->recipe.steps +
           network_row_cost(&job->network) * (double)job->held.count;
}

static void see_progress(struct forecast *forecast, const struct fold *fold) {
    forecast->from = forecast->to = 0;
    for (int i = 0; i < fold->arm_count; i++) {
        double from = 1, to = 1;
        if (!fold->arms[i].over)
            search_progress(fold->arms[i].search, &from, &to);
        forecast->from += from / fold->arm_count;
        forecast->to += to / fold->arm_count;
    }
}

/* After the latest one, if they are like it. */
static double steps_left(const struct forecast *forecast) {
    return MAX(0, 1 - forecast->to) / MAX(forecast->to - forecast->from, 1e-3);
}

void forecast_update(struct forecast *forecast, const struct fold *fold) {
    see_progress(forecast, fold);
    if (fold->stage != FOLD_TRAINING)
        return;
    double sum = 0, row_cost = 0, least = INFINITY, most = 0;
    for (size_t i = fold->first_new; i < fold->job_count; i++) {
        const double cost = job_cost(fold->jobs[i].job);
        sum += cost;
        row_cost += network_row_cost(&fold->jobs[i].job->network) / (double)fold->pieces;
        least = MIN(least, cost);
        most = MAX(most, cost);
    }
    forecast->latest = sum;
    forecast->planned += sum;
    forecast->urgency = most * (1 + steps_left(forecast));
    if (forecast->steps++)
        return;
    const struct space *space = NULL;
    const double test_rows = (double)fold->set->splits[fold->index].held.count;
    forecast->first = sum;
    forecast->growth = LAYERS_A_ROUND * (most - least);
    forecast->testing = MEMBERS_A_ROUND * fold->arm_count * test_rows * row_cost / sum;
    forecast->by_rounds =
        space_find(&fold->settings->search, fold->problem, &space, NULL) == SAEP_OK && !space->work;
}

/* All of a fold's jobs, by what it has shown itself. */
static double own_total(const struct forecast *forecast) {
    if (!forecast->by_rounds)
        return forecast->planned / CLAMP(forecast->to, 1e-3, 1);
    const double left = steps_left(forecast);
    const double growth =
        MAX(0, forecast->latest - forecast->first + GUESS_ROUNDS * forecast->growth) /
        (forecast->steps - 1 + GUESS_ROUNDS);
    return forecast->planned + left * (forecast->latest + growth * (left + 1) / 2);
}

/* Weighted sums over folds that have begun. The further one has come, the more it counts. */
struct evidence {
    double weight;
    double first_by_width, total_by_first, testing;
};

static void add_set(struct evidence *evidence, const struct results *results,
                    const struct forecast *forecasts, int data, double factor) {
    for (int i = 0; i < results->folds; i++) {
        const struct forecast *forecast = &forecasts[data * results->folds + i];
        const double weight = factor * MAX(forecast->to * forecast->to, 1e-6);
        if (!forecast->steps)
            continue;
        evidence->weight += weight;
        evidence->first_by_width += weight * forecast->first / set_row_width(&results->data[data]);
        evidence->total_by_first += weight * own_total(forecast) / forecast->first;
        evidence->testing += weight * forecast->testing;
    }
}

static double fold_total(const struct forecast *forecast, struct evidence evidence, double width) {
    const double multiple = evidence.total_by_first / evidence.weight;
    if (!forecast->steps)
        return width * evidence.first_by_width / evidence.weight * multiple *
               (1 + evidence.testing / evidence.weight);
    const double by_others = MAX(forecast->planned, forecast->first * multiple);
    return (forecast->to * own_total(forecast) + (1 - forecast->to) * by_others) *
           (1 + forecast->testing);
}

double forecast_total(const struct results *results, const struct forecast *forecasts) {
    struct evidence all = {0};
    for (int data = 0; data < results->planned_count; data++)
        add_set(&all, results, forecasts, data, FOREIGN_WEIGHT);
    double total = 0;
    for (int data = 0; all.weight > 0 && data < results->planned_count; data++) {
        struct evidence evidence = all;
        add_set(&evidence, results, forecasts, data, 1 - FOREIGN_WEIGHT);
        for (int i = 0; i < results->folds; i++)
            total += fold_total(&forecasts[data * results->folds + i], evidence,
                                set_row_width(&results->data[data]));
    }
    return total;
}
