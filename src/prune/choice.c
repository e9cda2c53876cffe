/* Choosing an ensemble afresh, and trying again where a budget got in the way. */
#include "base/memory.h"
#include "prune/passes.h"
#include "prune/pruner.h"

#include <math.h>

enum { OTHER_FIRSTS = 6, MOST_RETRIES = 32 };

/* ---- What the pruners share ---- */

bool choice_admits(struct choice *choice, const struct ensemble *ensemble, int id) {
    if (!choice->constraint.fits)
        return true;
    ensemble_copy(&choice->asked, ensemble);
    if (id >= 0)
        ensemble_add(&choice->asked, id, 1);
    const bool fits =
        choice->constraint.fits(choice->constraint.context, choice->asked.ids, choice->asked.size);
    choice->bound |= !fits;
    return fits;
}

saep_status choice_try_adding(struct choice *choice, const struct ensemble *counts, const int *ids,
                              int count, double *objectives, saep_error *error) {
    struct change *changes = NEW(struct change, (size_t)count);
    struct outcome *outcomes = NEW(struct outcome, (size_t)count);
    saep_status status = changes && outcomes ? SAEP_OK : FAIL_MEMORY(error);
    for (int i = 0; status == SAEP_OK && i < count; i++)
        changes[i] = (struct change){ids[i], 1};
    if (status == SAEP_OK)
        status =
            pass_changes(choice->selector, choice->run, counts, changes, count, outcomes, error);
    double total = 0;
    for (int i = 0; i < counts->size; i++)
        total += counts->weights[i];
    const double penalties = total * ensemble_penalty(choice->selector, counts);
    for (int i = 0; status == SAEP_OK && i < count; i++)
        objectives[i] = MIN(outcomes[i].loss, 1e300) +
                        (penalties + base_model_penalty(choice->selector, ids[i])) / (total + 1);
    free(changes);
    free(outcomes);
    return status;
}

saep_status choice_score_alone(struct choice *choice, saep_error *error) {
    const struct ensemble empty = {0}, *pool = &choice->pool;
    double *objectives = choice->asked.weights;
    TRY(choice_try_adding(choice, &empty, pool->ids, pool->size, objectives, error));
    for (int i = 0; i < pool->size; i++)
        choice->scores[pool->ids[i]] = objectives[i];
    return SAEP_OK;
}

saep_status choice_report(struct choice *choice, const struct ensemble *counts, int added,
                          saep_error *error) {
    if (!choice->watcher.see)
        return SAEP_OK;
    ensemble_copy(&choice->asked, counts);
    ensemble_normalise(&choice->asked);
    return choice->watcher.see(choice->watcher.context, &choice->asked, added, choice->scores,
                               error);
}

/* The place of the least keys[id]; of equals, the one with fewer parameters, then the older. */
static int first_in_order(const struct selector *selector, const struct ensemble *left,
                          const double *keys) {
    int first = 0;
    for (int i = 1; i < left->size; i++) {
        const int id = left->ids[i], other = left->ids[first];
        if (keys[id] < keys[other] ||
            (keys[id] == keys[other] && selector->entries[id].base_model.parameters <
                                            selector->entries[other].base_model.parameters))
            first = i;
    }
    return first;
}

static saep_status take_in_order(struct choice *choice, const double *keys, double cut,
                                 struct ensemble *left, struct ensemble *taken, saep_error *error) {
    const int keep = choice->selector->settings.keep;
    double best = INFINITY;
    for (int step = 0; left->size > 0; step++) {
        const bool given = step < choice->start.size;
        const int place = given ? ensemble_find(left, choice->start.ids[step])
                                : first_in_order(choice->selector, left, keys);
        const int id = left->ids[place];
        ensemble_remove(left, place);
        if (!given && !choice_admits(choice, taken, id))
            continue;
        ensemble_add(taken, id, 1);
        ensemble_make_uniform(taken);
        TRY(choice_report(choice, taken, id, error));
        double objective = 0;
        if (!keep && isnan(cut))
            TRY(ensemble_objective(choice->selector, choice->run, taken, MEASURE_LOSS, &objective,
                                   error));
        const bool wanted = keep         ? taken->size <= keep
                            : isnan(cut) ? clearly_lower(objective, best)
                                         : keys[id] < cut;
        if (wanted || given || taken->size == 1) {
            best = objective;
            ensemble_copy(choice->ensemble, taken);
        }
    }
    return SAEP_OK;
}

saep_status choice_take_in_order(struct choice *choice, const double *keys, double cut,
                                 saep_error *error) {
    struct ensemble left, taken;
    TRY(ensemble_create(choice->pool.size, &left, error));
    ensemble_copy(&left, &choice->pool);
    saep_status status = ensemble_create(choice->pool.size, &taken, error);
    if (status == SAEP_OK)
        status = take_in_order(choice, keys, cut, &left, &taken, error);
    ensemble_free(&left);
    ensemble_free(&taken);
    return status;
}

/* ---- Attempts ---- */

struct attempts {
    struct choice choice;
    struct ensemble everyone, trial;
    struct ensemble *best;
    double objective; /* the best's */
    double *trial_scores, *alone;
    int made;
};

/* A member of weight 0 costs bytes and time and gives nothing. */
static saep_status finish_weights(const struct choice *choice, saep_error *error) {
    struct ensemble *ensemble = choice->ensemble;
    ensemble_normalise(ensemble);
    if (!choice->selector->settings.learned_weights)
        return SAEP_OK;
    TRY(weights_learn(choice->selector, choice->run, ensemble, error));
    for (int i = ensemble->size - 1; i >= 0 && !choice->selector->settings.keep; i--)
        if (ensemble->weights[i] == 0)
            ensemble_remove(ensemble, i);
    return SAEP_OK;
}

/* Runs the pruner from the choice's start, without the base_model `barred` (or -1). */
static saep_status attempt(struct attempts *attempts, int barred, bool *improved,
                           saep_error *error) {
    struct choice *choice = &attempts->choice;
    const struct pruner *pruner = choice->selector->pruner;
    ensemble_copy(&choice->pool, &attempts->everyone);
    if (barred >= 0)
        ensemble_remove(&choice->pool, ensemble_find(&choice->pool, barred));
    choice->ensemble->size = 0;
    TRY((pruner->choose ? pruner : &pruner_backward)->choose(choice, error));
    TRY(finish_weights(choice, error));
    double objective;
    TRY(ensemble_objective(choice->selector, choice->run, choice->ensemble, MEASURE_LOSS,
                           &objective, error));
    const bool whole = choice->ensemble->size >= choice->selector->settings.keep;
    if (attempts->made++ == 0 || (whole && clearly_lower(objective, attempts->objective))) {
        attempts->objective = objective;
        ensemble_copy(attempts->best, choice->ensemble);
        *improved = true;
    }
    return SAEP_OK;
}

/* Starts from each of the best base_models that the first attempt left out. */
static saep_status try_other_firsts(struct attempts *attempts, saep_error *error) {
    struct choice *choice = &attempts->choice;
    const struct ensemble *everyone = &attempts->everyone;
    double *alone = attempts->alone;
    choice->start.size = 0;
    TRY(choice_try_adding(choice, &choice->start, everyone->ids, everyone->size, alone, error));
    for (int i = 0; i < attempts->best->size; i++)
        alone[ensemble_find(everyone, attempts->best->ids[i])] = INFINITY;
    for (int tries = 0; tries < OTHER_FIRSTS; tries++) {
        int next = 0;
        for (int i = 1; i < everyone->size; i++)
            if (alone[i] < alone[next])
                next = i;
        if (isinf(alone[next]))
            break;
        alone[next] = INFINITY;
        choice->start.size = 0;
        ensemble_add(&choice->start, everyone->ids[next], 1);
        bool improved;
        TRY(attempt(attempts, -1, &improved, error));
    }
    return SAEP_OK;
}

/* Lets the pruner spend what the best leaves over; then what each member frees by leaving. */
static saep_status try_swaps(struct attempts *attempts, bool *improved, saep_error *error) {
    struct ensemble *start = &attempts->choice.start;
    for (int i = -1; i < attempts->best->size && attempts->made <= MOST_RETRIES; i++) {
        start->size = 0;
        for (int other = 0; other < attempts->best->size; other++)
            if (other != i)
                ensemble_add(start, attempts->best->ids[other], 1);
        TRY(attempt(attempts, i < 0 ? -1 : attempts->best->ids[i], improved, error));
    }
    return SAEP_OK;
}

/* Chooses again and again from the base_models smaller than the latest choice's largest: in swaps,
 * large ones would only take each other's place. */
static saep_status try_smaller(struct attempts *attempts, saep_error *error) {
    const struct entry *entries = attempts->choice.selector->entries;
    struct ensemble *everyone = &attempts->everyone;
    struct ensemble all;
    TRY(ensemble_create(everyone->size, &all, error));
    ensemble_copy(&all, everyone);
    saep_status status = SAEP_OK;
    for (int tries = 0; status == SAEP_OK && tries < OTHER_FIRSTS; tries++) {
        const struct ensemble *latest = tries ? &attempts->trial : attempts->best;
        size_t limit = 0;
        for (int i = 0; i < latest->size; i++)
            limit = MAX(limit, entries[latest->ids[i]].base_model.parameters);
        for (int i = everyone->size - 1; i >= 0; i--)
            if (entries[everyone->ids[i]].base_model.parameters >= limit)
                ensemble_remove(everyone, i);
        if (everyone->size == 0)
            break;
        bool improved;
        attempts->choice.start.size = 0;
        status = attempt(attempts, -1, &improved, error);
    }
    ensemble_copy(everyone, &all);
    ensemble_free(&all);
    return status;
}

static saep_status make_attempts(struct attempts *attempts, saep_error *error) {
    struct choice *choice = &attempts->choice;
    struct selector *selector = choice->selector;
    for (int id = 0; id < selector->count; id++)
        if (!selector->entries[id].forgotten && choice_admits(choice, &choice->start, id))
            ensemble_add(&attempts->everyone, id, 1);
    if (attempts->everyone.size == 0)
        return SAEP_OK;
    choice->bound = false;
    bool improved = false;
    TRY(attempt(attempts, -1, &improved, error));
    if (choice->bound && !selector->pruner->exact) {
        choice->watcher = (struct watcher){0};
        choice->scores = attempts->trial_scores;
        TRY(try_smaller(attempts, error));
        TRY(try_other_firsts(attempts, error));
        while (improved) {
            improved = false;
            TRY(try_swaps(attempts, &improved, error));
        }
    }
    if (!selector->pruner->guarded)
        return SAEP_OK;
    return record_note(selector, choice->run, &selector->best, attempts->best, error);
}

saep_status selector_choose(struct selector *selector, struct run *run,
                            struct constraint constraint, struct ensemble *ensemble, double *scores,
                            saep_error *error) {
    const size_t count = (size_t)selector->count;
    struct attempts attempts = {.choice = {.selector = selector,
                                           .run = run,
                                           .ensemble = &attempts.trial,
                                           .scores = scores,
                                           .constraint = constraint,
                                           .watcher = selector->watcher},
                                .best = ensemble,
                                .trial_scores = NEW(double, count),
                                .alone = NEW(double, count)};
    struct ensemble *lists[] = {&attempts.choice.pool, &attempts.choice.start,
                                &attempts.choice.asked, &attempts.everyone, &attempts.trial};
    ensemble->size = 0;
    for (size_t id = 0; id < count; id++)
        scores[id] = 0;
    saep_status status = attempts.trial_scores && attempts.alone ? SAEP_OK : FAIL_MEMORY(error);
    for (size_t i = 0; status == SAEP_OK && i < COUNT_OF(lists); i++)
        status = ensemble_create(selector->count, lists[i], error);
    if (status == SAEP_OK)
        status = make_attempts(&attempts, error);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        ensemble_free(lists[i]);
    free(attempts.trial_scores);
    free(attempts.alone);
    return status;
}
