/* Removing one member: who goes, and whether the stop rule lets it. */
#include "base/buffer.h"
#include "base/memory.h"
#include "prune/passes.h"
#include "prune/pruner.h"

#include <math.h>
#include <string.h>

enum { LEAST_SEARCH_SIZE = 3 };

/* Scores this close, relative to their size, differ only by the order of their sums. */
static const double SAME_SCORE = 1e-12;

/* Subtracting a member of more weight than this would leave mostly rounding errors. */
static const double DOMINANT = 0.9;

/* ---- The best so far ---- */

saep_status record_note(struct selector *selector, struct run *run, struct record *record,
                        const struct ensemble *ensemble, saep_error *error) {
    struct outcome outcome;
    TRY(selector_assess(selector, run, ensemble, &outcome, error));
    const double value = outcome_by(outcome, selector->settings.prune_on);
    if (record->any && value >= record->value)
        return SAEP_OK;
    if (selector->settings.prune_on == MEASURE_LOSS) {
        if (!record->row_losses)
            record->row_losses = NEW_FLOATS(selector->padded_rows);
        if (!record->row_losses)
            return FAIL_MEMORY(error);
        TRY(pass_judge(selector, run, ensemble, &outcome, record->row_losses, error));
    }
    record->any = true;
    record->value = value;
    return SAEP_OK;
}

saep_status record_copy(const struct selector *selector, const struct record *record,
                        struct record *copy, saep_error *error) {
    *copy = *record;
    if (!record->row_losses)
        return SAEP_OK;
    copy->row_losses = memory_copy(record->row_losses, selector->padded_rows, sizeof(float));
    return copy->row_losses ? SAEP_OK : FAIL_MEMORY(error);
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

/* The pruned ensemble's error or loss, and the most that the stop rule allows. */
static saep_status apply_stop_rule(const struct removal *removal, const struct ensemble *pruned,
                                   double *value, double *limit, saep_error *error) {
    struct selector *selector = removal->selector;
    const double best = removal->best->value, tolerance = selector->settings.tolerance;
    struct outcome outcome;
    if (selector->settings.prune_on == MEASURE_ERROR) {
        TRY(selector_assess(selector, removal->run, pruned, &outcome, error));
        *value = outcome.error;
        *limit = best + tolerance * sqrt(MAX(0, best * (1 - best)) / selector->effective_rows);
        return SAEP_OK;
    }
    float *losses = NEW_FLOATS(selector->padded_rows);
    if (!losses)
        return FAIL_MEMORY(error);
    const saep_status status = pass_judge(selector, removal->run, pruned, &outcome, losses, error);
    if (status == SAEP_OK) {
        *value = outcome.loss;
        *limit = best + tolerance * paired_error(selector, losses, removal->best->row_losses);
    }
    free(losses);
    return status;
}

/* ---- Scores ---- */

static saep_status outcomes_without(struct removal *removal, struct change *changes,
                                    struct outcome *outcomes, saep_error *error) {
    const struct ensemble *ensemble = removal->ensemble;
    int dominant = -1;
    for (int i = 0; i < ensemble->size; i++) {
        if (ensemble->weights[i] > DOMINANT)
            dominant = i;
        changes[i] = (struct change){ensemble->ids[i], dominant == i ? 0 : -ensemble->weights[i]};
    }
    changes[ensemble->size] = (struct change){ensemble->ids[0], 0};
    TRY(pass_changes(removal->selector, removal->run, ensemble, changes, ensemble->size + 1,
                     outcomes, error));
    if (dominant < 0 || ensemble->size == 1)
        return SAEP_OK;
    struct ensemble rest;
    TRY(ensemble_create(ensemble->size, &rest, error));
    ensemble_copy(&rest, ensemble);
    ensemble_remove(&rest, dominant);
    ensemble_normalise(&rest);
    const saep_status status =
        selector_assess(removal->selector, removal->run, &rest, &outcomes[dominant], error);
    ensemble_free(&rest);
    return status;
}

saep_status removal_score_by_rise(struct removal *removal, enum measure measure,
                                  saep_error *error) {
    const int size = removal->ensemble->size;
    struct change *changes = NEW(struct change, (size_t)size + 1);
    struct outcome *outcomes = NEW(struct outcome, (size_t)size + 1); /* the last is the whole's */
    const saep_status status = changes && outcomes
                                   ? outcomes_without(removal, changes, outcomes, error)
                                   : FAIL_MEMORY(error);
    for (int i = 0; status == SAEP_OK && i < size; i++) {
        const double whole = outcome_by(outcomes[size], measure);
        const double without = outcome_by(outcomes[i], measure);
        /* A twin's removal changes the loss by rounding alone, which must not decide its fate. */
        const bool same = measure == MEASURE_LOSS && !clearly_lower(whole, without) &&
                          !clearly_lower(without, whole);
        removal->step->scores[i] = same ? 0 : CLAMP(without - whole, -1e300, 1e300);
    }
    free(changes);
    free(outcomes);
    return status;
}

/* Of equal scores, the member with more parameters, then the older. */
static int lowest_scorer(const struct removal *removal) {
    const struct entry *entries = removal->selector->entries;
    const double *scores = removal->step->scores;
    const int *ids = removal->ensemble->ids;
    int lowest = -1;
    for (int i = 0; i < removal->ensemble->size; i++) {
        if (removal->spared && ensemble_find(removal->spared, ids[i]) >= 0)
            continue;
        const bool same =
            lowest >= 0 && fabs(scores[i] - scores[lowest]) <= SAME_SCORE * fabs(scores[i]);
        if (same
                ? entries[ids[i]].base_model.parameters > entries[ids[lowest]].base_model.parameters
                : lowest < 0 || scores[i] < scores[lowest])
            lowest = i;
    }
    return lowest;
}

/* ---- The step ---- */

PRINTF_LIKE(3, 4)
static saep_status explain(struct prune_step *step, saep_error *error, const char *format, ...) {
    struct buffer text = {0};
    va_list values;
    va_start(values, format);
    buffer_print_list(&text, format, values);
    va_end(values);
    const saep_status status = buffer_status(&text, error);
    memset(step->reason, 0, sizeof step->reason);
    if (status == SAEP_OK)
        memcpy(step->reason, text.bytes, MIN(text.length, sizeof step->reason - 1));
    buffer_free(&text);
    return status;
}

/* Says whether the victim goes, and why. */
static saep_status decide(const struct removal *removal, const struct ensemble *pruned,
                          double score, bool *goes, saep_error *error) {
    *goes = true;
    if (removal->force || !removal->pruner->guarded)
        return explain(removal->step, error, "the lowest score, %.4g (%s)", score,
                       removal->pruner->meaning);
    double value, limit;
    TRY(apply_stop_rule(removal, pruned, &value, &limit, error));
    const bool on_error = removal->selector->settings.prune_on == MEASURE_ERROR;
    *goes = on_error ? value <= limit : !clearly_lower(limit, value);
    return explain(removal->step, error,
                   *goes ? "the lowest score, %.4g; without it the %s is %.5g, within the limit of "
                           "%.5g"
                         : "without the lowest scorer (%.4g) the %s would be %.5g, over the limit "
                           "of %.5g",
                   score, on_error ? "error" : "loss", value, limit);
}

static saep_status remove_lowest(struct removal *removal, struct ensemble *pruned,
                                 saep_error *error) {
    struct selector *selector = removal->selector;
    const int victim = lowest_scorer(removal);
    if (victim < 0)
        return SAEP_OK;
    ensemble_copy(pruned, removal->ensemble);
    ensemble_remove(pruned, victim);
    if (!selector->settings.learned_weights) {
        ensemble_make_uniform(pruned);
    } else if (removal->ensemble->weights[victim] > 0) { /* else the rest are still the best */
        ensemble_normalise(pruned);
        TRY(weights_learn(selector, removal->run, pruned, error));
    }
    bool goes;
    TRY(decide(removal, pruned, removal->step->scores[victim], &goes, error));
    if (!goes)
        return SAEP_OK;
    if (removal->best)
        TRY(record_note(selector, removal->run, removal->best, pruned, error));
    ensemble_copy(removal->ensemble, pruned);
    removal->step->victim = victim;
    return SAEP_OK;
}

saep_status removal_attempt(struct removal *removal, saep_error *error) {
    struct prune_step *step = removal->step;
    const int size = removal->ensemble->size;
    step->victim = -1;
    memset(step->scores, 0, (size_t)size * sizeof(double));
    removal->objection = NULL;
    if (removal->best && size > 0)
        TRY(record_note(removal->selector, removal->run, removal->best, removal->ensemble, error));
    if (size < 2)
        return explain(step, error, "the only member stays");
    TRY(removal->pruner->score(removal, error));
    if (removal->objection && !removal->force)
        return explain(step, error, "%s", removal->objection);
    if (size < LEAST_SEARCH_SIZE && !removal->force && !removal->selector->settings.finished &&
        !removal->pruner->choose)
        return explain(step, error, "pruning starts at three members");
    struct ensemble pruned;
    TRY(ensemble_create(size, &pruned, error));
    const saep_status status = remove_lowest(removal, &pruned, error);
    ensemble_free(&pruned);
    return status;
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
