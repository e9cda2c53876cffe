/* Applies a pruner until it stops, and traces its steps and the loss at each size. */
#include "prune/finished.h"

#include "base/memory.h"
#include "base/random.h"
#include "prune/pruner.h"

#include <string.h>

struct trace {
    const struct finished *finished;
    struct run *run;
    struct pruning *pruning;
    struct selector *selector, *tester;
    struct ensemble other;
    double *scores;
};

saep_status finished_open(const struct finished *finished, const struct cached_rows *rows,
                          struct selector **selector, saep_error *error) {
    if (rows->members)
        TRY(selector_create(&rows->targets, &finished->settings, selector, error));
    for (int i = 0, id; rows->members && i < finished->whole.size; i++)
        TRY(selector_add(*selector, rows->members[i], &id, error));
    return SAEP_OK;
}

static saep_status add_step(struct pruning *pruning, struct pruning_step step,
                            const struct ensemble *members, const double *scores,
                            saep_error *error) {
    if (!memory_reserve(&pruning->steps, &pruning->step_capacity, pruning->step_count + 1,
                        sizeof step))
        return FAIL_MEMORY(error);
    TRY(ensemble_create(members->size, &step.scored, error));
    ensemble_copy(&step.scored, members);
    memcpy(step.scored.weights, scores, (size_t)members->size * sizeof *scores);
    pruning->steps[pruning->step_count++] = step;
    return SAEP_OK;
}

static void drop_steps(struct pruning *pruning, size_t from) {
    while (pruning->step_count > from)
        ensemble_free(&pruning->steps[--pruning->step_count].scored);
}

static saep_status add_point(struct trace *trace, const struct ensemble *ensemble,
                             saep_error *error) {
    if (!trace->pruning->curve)
        return SAEP_OK;
    struct curve_point point = {.reached = true, .steps = trace->pruning->step_count};
    struct curve_point *place = &trace->pruning->curve[ensemble->size];
    TRY(selector_assess(trace->selector, trace->run, ensemble, &point.selection, error));
    run_advance(trace->run, 1);
    if (place->reached && !clearly_lower(point.selection.loss, place->selection.loss))
        return SAEP_OK;
    if (trace->tester)
        TRY(selector_assess(trace->tester, trace->run, ensemble, &point.test, error));
    *place = point;
    return SAEP_OK;
}

static bool fits(const struct finished *finished, const struct ensemble *ensemble) {
    const struct constraint *constraint = &finished->constraint;
    return !constraint->fits ||
           constraint->fits(constraint->context, ensemble->ids, ensemble->size);
}

static saep_status remove_one(struct trace *trace, struct ensemble *ensemble, bool force,
                              struct prune_step *step, saep_error *error) {
    const uint64_t key = hash_mix(trace->finished->seed, (uint64_t)ensemble->size);
    return selector_prune(trace->selector, trace->run, ensemble, key, force, step, error);
}

static saep_status prune_by_removal(struct trace *trace, saep_error *error) {
    const struct finished *finished = trace->finished;
    struct pruning *pruning = trace->pruning;
    struct ensemble *kept = &pruning->kept, *other = &trace->other;
    const int keep = finished->settings.keep;
    struct prune_step removal = {.scores = trace->scores};
    double objective;
    ensemble_copy(kept, &finished->whole);
    TRY(selector_weigh(trace->selector, trace->run, kept, &objective, error));
    TRY(add_point(trace, kept, error));
    while (kept->size > MAX(keep, 1) && removal.victim >= 0) {
        ensemble_copy(other, kept);
        TRY(remove_one(trace, kept, keep || !fits(finished, kept), &removal, error));
        struct pruning_step step = {.pruned = removal.victim < 0 ? -1 : other->ids[removal.victim],
                                    .added = -1};
        memcpy(step.reason, removal.reason, sizeof step.reason);
        if (pruning->curve)
            TRY(add_step(pruning, step, other, trace->scores, error));
        TRY(add_point(trace, kept, error));
    }
    /* The rest of the curve shows what a smaller --keep would cost. */
    ensemble_copy(other, kept);
    while (pruning->curve && other->size > 1 && strcmp(pruning->pruner, "none") != 0) {
        TRY(remove_one(trace, other, true, &removal, error));
        TRY(add_point(trace, other, error));
    }
    return SAEP_OK;
}

static saep_status see_growth(void *context, const struct ensemble *ensemble, int added,
                              const double *scores, saep_error *error) {
    struct trace *trace = context;
    if (added >= 0 || trace->pruning->step_count == 0)
        TRY(add_step(trace->pruning, (struct pruning_step){.pruned = -1, .added = added},
                     &trace->finished->whole, scores, error));
    return add_point(trace, ensemble, error);
}

static saep_status prune_by_choice(struct trace *trace, saep_error *error) {
    const struct finished *finished = trace->finished;
    struct pruning *pruning = trace->pruning;
    if (pruning->curve)
        trace->selector->watcher = (struct watcher){see_growth, trace};
    TRY(selector_choose(trace->selector, trace->run, finished->constraint, &pruning->kept,
                        trace->scores, error));
    if (!pruning->curve || pruning->kept.size == 0)
        return SAEP_OK;
    /* Steps past the chosen ensemble were only for the curve. */
    struct curve_point *point = &pruning->curve[pruning->kept.size];
    if (point->reached && !finished->settings.learned_weights && !finished->constraint.fits)
        drop_steps(pruning, point->steps);
    point->reached = false;
    return add_point(trace, &pruning->kept, error);
}

static saep_status check_limits(const struct finished *finished, const struct ensemble *kept,
                                saep_error *error) {
    const struct selector_settings *settings = &finished->settings;
    if (kept->size >= MAX(settings->keep, 1) && fits(finished, kept))
        return SAEP_OK;
    if (settings->keep)
        return FAIL(error, SAEP_OVER_LIMIT,
                    "%s found no %d members within the budget; lower --keep, or raise the budget",
                    settings->pruner, settings->keep);
    return FAIL(error, SAEP_OVER_LIMIT,
                "the last member that %s left is over the budget; raise that, or use --pruner "
                "greedy, which takes only what fits",
                settings->pruner);
}

static void trace_free(struct trace *trace) {
    selector_free(trace->selector);
    selector_free(trace->tester);
    ensemble_free(&trace->other);
    free(trace->scores);
}

saep_status pruning_select(const struct finished *finished, struct run *run, bool traced,
                           struct pruning *pruning, saep_error *error) {
    SCOPED(trace_free) struct trace trace = {finished, run, .pruning = pruning};
    const size_t count = (size_t)finished->whole.size;
    TRY(finished_open(finished, &finished->selection, &trace.selector, error));
    TRY(finished_open(finished, &finished->test, &trace.tester, error));
    TRY(ensemble_create(finished->whole.size, &pruning->kept, error));
    TRY(ensemble_create(finished->whole.size, &trace.other, error));
    if (!(trace.scores = NEW(double, count)) ||
        (traced && !(pruning->curve = NEW(struct curve_point, count + 1))))
        return FAIL_MEMORY(error);
    pruning->pruner = trace.selector->pruner->name;
    pruning->score_meaning = trace.selector->pruner->meaning;
    pruning->scores = finished->settings.scores;
    const bool removes = trace.selector->pruner->score;
    if (traced)
        run_stage(run, removes ? "pruning" : "choosing members", 0, 1, removes ? count : 0);
    TRY(removes ? prune_by_removal(&trace, error) : prune_by_choice(&trace, error));
    return traced ? check_limits(finished, &pruning->kept, error) : SAEP_OK;
}

void pruning_free(struct pruning *pruning) {
    struct figures *figures[] = {&pruning->before, &pruning->held_out, &pruning->after,
                                 &pruning->test_before, &pruning->test_after};
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        metrics_free(&figures[i]->metrics);
    drop_steps(pruning, 0);
    ensemble_free(&pruning->kept);
    free(pruning->steps);
    free(pruning->curve);
}
