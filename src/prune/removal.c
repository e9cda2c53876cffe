/* Removing one member: who goes, and whether the stop rule lets it. */
#include "base/buffer.h"
#include "prune/pruner.h"

#include <math.h>
#include <string.h>

enum { LEAST_SEARCH_SIZE = 3 };

/* Scores this close, relative to their size, differ only by the order of their sums. */
static const double SAME_SCORE = 1e-12;

/* Subtracting a member of more weight than this would leave mostly rounding errors. */
static const double DOMINANT = 0.9;

/* ---- The best so far ---- */

saep_status best_update(struct selector *selector, struct run *run, struct best *best,
                        const struct ensemble *ensemble, saep_error *error) {
    struct outcome outcome;
    TRY(selector_assess(selector, run, ensemble, &outcome, error));
    const double value = outcome_by(outcome, selector->settings.prune_on);
    if (best->any && value >= best->value)
        return SAEP_OK;
    if (selector->settings.prune_on == MEASURE_LOSS)
        TRY(pass_row_losses(selector, run, ensemble, best->row_losses, error));
    *best = (struct best){true, value, best->row_losses};
    return SAEP_OK;
}

/* The standard error of the mean of the rows' paired differences. */
static double paired_error(const struct selector *selector, const float *losses,
                           const float *others) {
    double sum = 0, squares = 0;
    for (size_t row = 0; row < selector->targets.rows; row++) {
        const double difference = (double)losses[row] - others[row];
        sum += selector->weights[row] * difference;
        squares += selector->weights[row] * difference * difference;
    }
    const double mean = sum / selector->total_weight;
    const double variance = MAX(0, squares / selector->total_weight - mean * mean);
    return sqrt(variance / MAX(1, selector->effective_rows - 1)) / selector->unit / selector->unit;
}

/* The pruned ensemble's error or loss, and the most that the stop rule allows. A member that costs
 * a `share` of the mean, below 1, may use up only that share of what is left to lose. */
static saep_status apply_stop_rule(const struct removal *removal, const struct ensemble *pruned,
                                   double share, double *value, double *limit, saep_error *error) {
    struct selector *selector = removal->selector;
    const enum measure measure = selector->settings.prune_on;
    const double best = removal->best->value;
    double spread = sqrt(MAX(0, best * (1 - best)) / selector->effective_rows);
    if (measure == MEASURE_LOSS) {
        TRY(pass_row_losses(selector, removal->run, pruned, selector->row_losses, error));
        spread = paired_error(selector, selector->row_losses, removal->best->row_losses);
    }
    struct outcome before, after;
    TRY(selector_assess(selector, removal->run, removal->ensemble, &before, error));
    TRY(selector_assess(selector, removal->run, pruned, &after, error));
    *value = outcome_by(after, measure);
    *limit = best + selector->settings.tolerance * spread;
    if (share < 1)
        *limit -= (1 - share) * MAX(0, *limit - outcome_by(before, measure));
    return SAEP_OK;
}

/* ---- Scores ---- */

saep_status removal_score_by_rise(struct removal *removal, enum measure measure,
                                  saep_error *error) {
    struct selector *selector = removal->selector;
    const struct ensemble *ensemble = removal->ensemble;
    struct change *changes = selector->room.changes;
    const int size = ensemble->size;
    for (int i = 0; i < size; i++)
        changes[i] =
            (struct change){ensemble->ids[i],
                            .amount = ensemble->weights[i] > DOMINANT ? 0 : -ensemble->weights[i]};
    changes[size] = (struct change){0};
    TRY(pass_changes(selector, removal->run, ensemble, changes, size + 1, error));
    const double whole = outcome_by(changes[size].outcome, measure);
    for (int i = 0; i < size; i++) {
        if (ensemble->weights[i] > DOMINANT) {
            struct ensemble *rest = &selector->room.pruned;
            ensemble_copy(rest, ensemble);
            ensemble_remove(rest, i);
            ensemble_normalise(rest);
            TRY(selector_assess(selector, removal->run, rest, &changes[i].outcome, error));
        }
        const double without = outcome_by(changes[i].outcome, measure);
        /* A twin's removal changes the loss by rounding alone, which must not decide its fate. */
        const bool same = measure == MEASURE_LOSS && !clearly_lower(whole, without) &&
                          !clearly_lower(without, whole);
        removal->step->scores[i] = same ? 0 : CLAMP(without - whole, -1e300, 1e300);
    }
    return SAEP_OK;
}

/* A member's cost over the mean, where costs count; else 1. */
static double cost_share(const struct removal *removal, int place) {
    const double cost = removal->selector->entries[removal->ensemble->ids[place]].model.cost;
    return removal->mean_cost > 0 ? cost / removal->mean_cost : 1;
}

/* A gain is divided by the cost and a harm multiplied, so a large member scores lower either way.
 */
static void charge_costs(struct removal *removal) {
    if (removal->pruner->charges)
        removal->mean_cost = ensemble_mean_cost(removal->selector, removal->ensemble);
    double *scores = removal->step->scores;
    for (int i = 0; i < removal->ensemble->size; i++) {
        const double share = cost_share(removal, i);
        scores[i] = CLAMP(scores[i] > 0 ? scores[i] / share : scores[i] * share, -1e300, 1e300);
    }
}

/* Of equal scores, the larger member, then the older; -1 if all are spared. */
static int lowest_scorer(const struct removal *removal, const struct ensemble *spared) {
    const struct selector *selector = removal->selector;
    const double *scores = removal->step->scores;
    const int *ids = removal->ensemble->ids;
    int lowest = -1;
    for (int i = 0; i < removal->ensemble->size; i++) {
        if (ensemble_find(spared, ids[i]) >= 0)
            continue;
        const bool same =
            lowest >= 0 && fabs(scores[i] - scores[lowest]) <= SAME_SCORE * fabs(scores[i]);
        if (same ? base_model_size(selector, ids[i]) > base_model_size(selector, ids[lowest])
                 : lowest < 0 || scores[i] < scores[lowest])
            lowest = i;
    }
    return lowest;
}

/* ---- The step ---- */

PRINTF_LIKE(3, 4)
static saep_status explain(struct prune_step *step, saep_error *error, const char *format, ...) {
    SCOPED(buffer_free) struct buffer text = {0};
    BUFFER_PRINT_REST(&text, format);
    TRY(buffer_status(&text, error));
    memset(step->reason, 0, sizeof step->reason);
    memcpy(step->reason, text.bytes, MIN(text.length, sizeof step->reason - 1));
    return SAEP_OK;
}

/* Says whether the victim goes, and why; of refusals, only the first. */
static saep_status decide(const struct removal *removal, const struct ensemble *pruned, int victim,
                          bool first, bool *goes, saep_error *error) {
    const double score = removal->step->scores[victim];
    const char *rank = first ? "the lowest score" : "the lowest score that may go";
    *goes = true;
    if (!removal->best)
        return explain(removal->step, error, "%s, %.4g (%s)", rank, score,
                       removal->pruner->meaning);
    double value, limit;
    TRY(apply_stop_rule(removal, pruned, cost_share(removal, victim), &value, &limit, error));
    const bool on_error = removal->selector->settings.prune_on == MEASURE_ERROR;
    const char *measure = on_error ? "error" : "loss";
    *goes = on_error ? value <= limit : !clearly_lower(limit, value);
    if (*goes)
        return explain(removal->step, error,
                       "%s, %.4g; without it the %s is %.5g, within the limit of %.5g", rank, score,
                       measure, value, limit);
    return !first ? SAEP_OK
                  : explain(removal->step, error,
                            "without the lowest scorer (%.4g) the %s would be %.5g, over the limit "
                            "of %.5g",
                            score, measure, value, limit);
}

static saep_status try_removing(struct removal *removal, int victim, bool first,
                                saep_error *error) {
    struct selector *selector = removal->selector;
    struct ensemble *pruned = &selector->room.pruned;
    ensemble_copy(pruned, removal->ensemble);
    ensemble_remove(pruned, victim);
    if (!selector->settings.learned_weights) {
        ensemble_make_uniform(pruned);
    } else if (removal->ensemble->weights[victim] > 0) { /* else the rest are still the best */
        ensemble_normalise(pruned);
        TRY(weights_learn(selector, removal->run, pruned, error));
    }
    bool goes;
    TRY(decide(removal, pruned, victim, first, &goes, error));
    if (!goes)
        return SAEP_OK;
    if (removal->best)
        TRY(best_update(selector, removal->run, removal->best, pruned, error));
    ensemble_copy(removal->ensemble, pruned);
    removal->step->victim = victim;
    return SAEP_OK;
}

/* With costs, a large member that is needed may score lowest, and must not shield the others. */
static saep_status remove_lowest(struct removal *removal, saep_error *error) {
    struct ensemble *spared = &removal->selector->room.spared;
    ensemble_copy(spared, &removal->spared);
    for (bool first = true; first || removal->mean_cost > 0; first = false) {
        const int victim = lowest_scorer(removal, spared);
        if (victim >= 0)
            TRY(try_removing(removal, victim, first, error));
        if (victim < 0 || removal->step->victim >= 0)
            break;
        ensemble_add(spared, removal->ensemble->ids[victim], 1);
    }
    return SAEP_OK;
}

saep_status removal_attempt(struct removal *removal, saep_error *error) {
    struct prune_step *step = removal->step;
    const int size = removal->ensemble->size;
    step->victim = -1;
    memset(step->scores, 0, (size_t)size * sizeof(double));
    removal->objection = NULL;
    if (removal->best && size > 0)
        TRY(best_update(removal->selector, removal->run, removal->best, removal->ensemble, error));
    if (size < 2)
        return explain(step, error, "the only member stays");
    TRY(removal->pruner->score(removal, error));
    charge_costs(removal);
    if (removal->objection && !removal->force)
        return explain(step, error, "%s", removal->objection);
    if (size < LEAST_SEARCH_SIZE && !removal->force && !removal->selector->settings.finished &&
        !removal->pruner->choose)
        return explain(step, error, "pruning starts at three members");
    return remove_lowest(removal, error);
}

saep_status selector_prune(struct selector *selector, struct run *run, struct ensemble *ensemble,
                           uint64_t key, bool force, struct prune_step *step, saep_error *error) {
    const struct pruner *pruner = selector->pruner->score ? selector->pruner : &pruner_backward;
    /* A forced step is one from an ensemble over a budget, which the search could never keep. */
    struct removal removal = {.selector = selector,
                              .run = run,
                              .pruner = pruner,
                              .ensemble = ensemble,
                              .best = pruner->guarded && !force ? &selector->best : NULL,
                              .key = key,
                              .force = force,
                              .step = step};
    return removal_attempt(&removal, error);
}
