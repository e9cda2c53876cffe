/* The best subset by the objective, found by trying all that fit. Of equals, the smallest. */
#include "prune/passes.h"
#include "prune/pruner.h"

#include <math.h>

enum { MOST = 20 };

struct subset {
    uint32_t members; /* a bit per place in the pool; 0: none yet */
    double objective;
};

struct tour {
    struct choice *choice;
    struct ensemble current;
    int ids[MOST];
    double weights[MOST];
    struct subset best[MOST + 1]; /* of each size */
};

static void list_members(const struct tour *tour, uint32_t members, struct ensemble *ensemble) {
    ensemble->size = 0;
    for (int i = 0; i < tour->choice->pool.size; i++)
        if (members >> i & 1) {
            ensemble->ids[ensemble->size] = tour->choice->pool.ids[i];
            ensemble->weights[ensemble->size++] = 1;
        }
}

static void consider(struct tour *tour, uint32_t members, double objective) {
    struct subset *best = &tour->best[__builtin_popcount(members)];
    if (!best->members || objective < best->objective)
        *best = (struct subset){members, objective};
}

/* Judges, in one pass, the subsets that have one of `places` beside `members`. */
static saep_status judge_uniform(struct tour *tour, uint32_t members, const int *places, int count,
                                 saep_error *error) {
    struct selector *selector = tour->choice->selector;
    struct change changes[MOST];
    struct outcome outcomes[MOST];
    for (int i = 0; i < count; i++)
        changes[i] = (struct change){tour->choice->pool.ids[places[i]], 1};
    TRY(pass_changes(selector, tour->choice->run, &tour->current, changes, count, outcomes, error));
    for (int i = 0; i < count; i++) {
        list_members(tour, members | 1U << places[i], &tour->current);
        consider(tour, members | 1U << places[i],
                 outcome_by(outcomes[i], selector->settings.objective) +
                     ensemble_penalty(selector, &tour->current));
    }
    return SAEP_OK;
}

/* With learned weights a member never hurts the loss, so only subsets that cannot grow count. */
static saep_status judge_learned(struct tour *tour, uint32_t members, saep_error *error) {
    struct choice *choice = tour->choice;
    for (int i = 0; i < choice->pool.size; i++)
        if (tour->current.size != choice->selector->settings.keep && !(members >> i & 1) &&
            choice->selector->settings.objective == MEASURE_LOSS &&
            choice_admits(choice, &tour->current, choice->pool.ids[i]))
            return SAEP_OK;
    double objective;
    TRY(selector_weigh(choice->selector, choice->run, &tour->current, &objective, error));
    consider(tour, members, objective);
    return SAEP_OK;
}

/* Every subset that adds members from place `from` on. It nests at most MOST deep. */
// NOLINTNEXTLINE(misc-no-recursion)
static saep_status extend(struct tour *tour, uint32_t members, int from, saep_error *error) {
    struct choice *choice = tour->choice;
    const struct selector_settings *settings = &choice->selector->settings;
    int places[MOST], count = 0;
    list_members(tour, members, &tour->current);
    for (int i = from; i < choice->pool.size; i++)
        if ((!settings->keep || tour->current.size < settings->keep) &&
            choice_admits(choice, &tour->current, choice->pool.ids[i]))
            places[count++] = i;
    if (settings->learned_weights && members)
        TRY(judge_learned(tour, members, error));
    else if (!settings->learned_weights && count > 0)
        TRY(judge_uniform(tour, members, places, count, error));
    for (int i = 0; i < count; i++)
        TRY(extend(tour, members | 1U << places[i], places[i] + 1, error));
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
    TRY(choice_score_alone(choice, error));
    while (pool->size > MOST) {
        int worst = 0;
        for (int i = 1; i < pool->size; i++)
            if (choice->scores[pool->ids[i]] >= choice->scores[pool->ids[worst]])
                worst = i;
        ensemble_remove(pool, worst);
    }
    return SAEP_OK;
}

static saep_status choose(struct choice *choice, saep_error *error) {
    struct tour tour = {.choice = choice};
    tour.current = (struct ensemble){0, tour.ids, tour.weights};
    TRY(shortlist(choice, error));
    TRY(extend(&tour, 0, 0, error));
    double best = INFINITY;
    for (int size = 1; size <= MOST; size++) {
        if (!tour.best[size].members)
            continue;
        list_members(&tour, tour.best[size].members, &tour.current);
        TRY(choice_report(choice, &tour.current, -1, error));
        if (choice->selector->settings.keep || choice->ensemble->size == 0 ||
            clearly_lower(tour.best[size].objective, best)) {
            best = tour.best[size].objective;
            ensemble_copy(choice->ensemble, &tour.current);
        }
    }
    return SAEP_OK;
}

const struct pruner pruner_exhaustive = {"exhaustive", "the member's loss alone", .choose = choose,
                                         .exact = true};
