/* The best subset by the objective, found by trying all that fit. Of equals, the smallest. */
#include "prune/pruner.h"

#include <math.h>

enum { MOST = 20 };

struct subset {
    uint32_t members; /* a bit per place in the pool; 0: none yet */
    double objective;
};

struct subsets {
    struct choice *choice;
    struct ensemble current;
    struct subset best[MOST + 1]; /* of each size */
};

static void list_members(const struct subsets *subsets, uint32_t members,
                         struct ensemble *ensemble) {
    ensemble->size = 0;
    for (int i = 0; i < subsets->choice->pool.size; i++)
        if (members >> i & 1) {
            ensemble->ids[ensemble->size] = subsets->choice->pool.ids[i];
            ensemble->weights[ensemble->size++] = 1;
        }
}

static void consider(struct subsets *subsets, uint32_t members, double objective) {
    struct subset *best = &subsets->best[__builtin_popcount(members)];
    if (!best->members || objective < best->objective)
        *best = (struct subset){members, objective};
}

/* Judges, in one pass, the subsets that have one of `places` beside `members`. */
static saep_status judge_uniform(struct subsets *subsets, uint32_t members, const int *places,
                                 int count, saep_error *error) {
    struct selector *selector = subsets->choice->selector;
    struct change changes[MOST];
    for (int i = 0; i < count; i++)
        changes[i] = (struct change){subsets->choice->pool.ids[places[i]], .amount = 1};
    TRY(pass_changes(selector, subsets->choice->run, &subsets->current, changes, count, error));
    for (int i = 0; i < count; i++) {
        list_members(subsets, members | 1U << places[i], &subsets->current);
        consider(subsets, members | 1U << places[i],
                 outcome_by(changes[i].outcome, selector->settings.objective) +
                     ensemble_penalty(selector, &subsets->current));
    }
    return SAEP_OK;
}

/* With learned weights a member never hurts the loss, so only subsets that cannot grow count. */
static saep_status judge_learned(struct subsets *subsets, uint32_t members, saep_error *error) {
    struct choice *choice = subsets->choice;
    for (int i = 0; i < choice->pool.size; i++)
        if (subsets->current.size != choice->selector->settings.keep && !(members >> i & 1) &&
            choice->selector->settings.objective == MEASURE_LOSS &&
            choice_admits(choice, &subsets->current, choice->pool.ids[i]))
            return SAEP_OK;
    double objective;
    TRY(selector_weigh(choice->selector, choice->run, &subsets->current, &objective, error));
    consider(subsets, members, objective);
    return SAEP_OK;
}

/* Every subset that adds members from place `from` on. It nests at most MOST deep. */
// NOLINTNEXTLINE(misc-no-recursion)
static saep_status extend(struct subsets *subsets, uint32_t members, int from, saep_error *error) {
    struct choice *choice = subsets->choice;
    const struct selector_settings *settings = &choice->selector->settings;
    int places[MOST], count = 0;
    list_members(subsets, members, &subsets->current);
    for (int i = from; i < choice->pool.size; i++)
        if ((!settings->keep || subsets->current.size < settings->keep) &&
            choice_admits(choice, &subsets->current, choice->pool.ids[i]))
            places[count++] = i;
    if (settings->learned_weights && members)
        TRY(judge_learned(subsets, members, error));
    else if (!settings->learned_weights && count > 0)
        TRY(judge_uniform(subsets, members, places, count, error));
    for (int i = 0; i < count; i++)
        TRY(extend(subsets, members | 1U << places[i], places[i] + 1, error));
    return SAEP_OK;
}

/* Scores the pool, and cuts it to the best alone: a search cannot stop to complain. */
static saep_status shortlist(struct choice *choice, saep_error *error) {
    struct ensemble *pool = &choice->pool;
    if (pool->size > MOST && choice->selector->settings.finished)
        return FAIL(error, SAEP_OVER_LIMIT,
                    "the pruner exhaustive takes at most %d members, and there are %d; use greedy "
                    "or backward",
                    MOST, pool->size);
    TRY(choice_try_adding(choice, &(struct ensemble){0}, pool, error));
    while (pool->size > MOST) {
        int worst = 0;
        for (int i = 1; i < pool->size; i++)
            if (pool->weights[i] >= pool->weights[worst])
                worst = i;
        ensemble_remove(pool, worst);
    }
    return SAEP_OK;
}

static saep_status choose(struct choice *choice, saep_error *error) {
    struct subsets subsets = {choice, .current = choice->spare[0]};
    TRY(shortlist(choice, error));
    TRY(extend(&subsets, 0, 0, error));
    double best = INFINITY;
    for (int size = 1; size <= MOST; size++) {
        if (!subsets.best[size].members)
            continue;
        list_members(&subsets, subsets.best[size].members, &subsets.current);
        TRY(choice_report(choice, &subsets.current, -1, error));
        if (choice->selector->settings.keep || choice->ensemble->size == 0 ||
            clearly_lower(subsets.best[size].objective, best)) {
            best = subsets.best[size].objective;
            ensemble_copy(choice->ensemble, &subsets.current);
        }
    }
    return SAEP_OK;
}

const struct pruner pruner_exhaustive = {"exhaustive", "the member's loss alone", .choose = choose,
                                         .exact = true};
