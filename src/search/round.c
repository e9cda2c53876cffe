/* Selecting and pruning: lines 5 to 11 of Algorithm 1. */
#include "search/state.h"

#include "base/memory.h"
#include "base/random.h"
#include "data/fingerprint.h"

#include <math.h>
#include <stdio.h>

enum { NOBODY = -1, EVERYBODY = -2 };

struct trial {
    struct ensemble ensemble;
    double objective;
    int leaver; /* the place of the member that made room, NOBODY or EVERYBODY */
};

struct ranking {
    const struct search *search;
    struct run *run;
    struct selection *selection;
    int first; /* of the round's candidates */
    double *objectives;
    struct trial tried, best;
    int winner; /* the candidate in `best`, or -1 */
};

bool members_fit(const struct search *search, const int *ids, int count, bool budgeted) {
    struct spending spending = {0};
    for (int i = 0; i < count; i++) {
        const struct candidate *candidate = &search->context.candidates[ids[i]];
        /* A fine-tuned member has a trunk of its own, which would double a compact model. */
        const bool alone = search->compacts && candidate->design.recipe.tuning.from;
        if (candidate_is_outdone(&search->context, candidate) || (alone && count > 1) ||
            candidate->design.view != search->context.candidates[ids[0]].design.view)
            return false;
        spending = spend(spending, candidate->size);
    }
    return !budgeted || budget_allows(&search->budget, spending, 1);
}

static bool fits(void *context, const int *ids, int count) {
    const struct ranking *ranking = context;
    return members_fit(ranking->search, ids, count, ranking->selection->rules.budgeted);
}

static bool is_eligible(const struct candidate *candidate, struct rules rules) {
    return !candidate->diverged &&
           (candidate->teacher ? rules.students : !(rules.untaught && candidate->taught));
}

static void line_up(struct ranking *ranking, int index, int leaver) {
    const struct ensemble *now = &ranking->selection->ensemble;
    struct ensemble *tried = &ranking->tried.ensemble;
    tried->size = 0;
    for (int place = 0; leaver != EVERYBODY && place < now->size; place++)
        if (place != leaver)
            tried->ids[tried->size++] = now->ids[place];
    tried->ids[tried->size++] = index;
    ranking->tried.leaver = leaver;
}

/* A tie goes to the shallower, then to the earlier. */
static saep_status weigh_line_up(struct ranking *ranking, int index, saep_error *error) {
    const struct candidate *candidates = ranking->search->context.candidates;
    struct trial *trial = &ranking->tried;
    TRY(selector_weigh(ranking->selection->selector, ranking->run, &trial->ensemble,
                       &trial->objective, error));
    ranking->objectives[index] = MIN(ranking->objectives[index], trial->objective);
    if (ranking->winner < 0 || trial->objective < ranking->best.objective ||
        (trial->objective == ranking->best.objective &&
         candidates[index].design.depth < candidates[ranking->winner].design.depth)) {
        const struct trial beaten = ranking->best;
        ranking->best = *trial;
        ranking->tried = beaten;
        ranking->winner = index;
    }
    return SAEP_OK;
}

/* Beside the members if it fits there; else in place of each in turn; else by itself. */
static saep_status try_candidate(struct ranking *ranking, int index, bool within_budget,
                                 saep_error *error) {
    for (int leaver = NOBODY; leaver <= ranking->selection->ensemble.size; leaver++) {
        if (leaver == ranking->selection->ensemble.size && isfinite(ranking->objectives[index]))
            break;
        line_up(ranking, index, leaver < ranking->selection->ensemble.size ? leaver : EVERYBODY);
        if (within_budget &&
            !fits(ranking, ranking->tried.ensemble.ids, ranking->tried.ensemble.size))
            continue;
        TRY(weigh_line_up(ranking, index, error));
        if (leaver == NOBODY)
            break;
    }
    return SAEP_OK;
}

static saep_status prune(struct ranking *ranking, struct decision *decision, saep_error *error) {
    const struct search *search = ranking->search;
    struct ensemble *before = &ranking->tried.ensemble;
    struct prune_step step = {.scores = decision->scores};
    const int round = search->context.candidates[ranking->first].round;
    const struct problem *problem = search->context.problem;
    const uint64_t data = rows_fingerprint(problem->schema, &problem->dataset, problem->train);
    const uint64_t key = hash_mix(hash_mix(search->settings.seed, data), (uint64_t)round);
    ensemble_copy(before, &ranking->selection->ensemble);
    TRY(selector_prune(ranking->selection->selector, ranking->run, &ranking->selection->ensemble,
                       key, false, &step, error));
    decision->score_count = before->size;
    if (!decision->reason[0])
        snprintf(decision->reason, sizeof decision->reason, "%s", step.reason);
    if (step.victim < 0)
        return SAEP_OK;
    decision->pruned = before->ids[step.victim];
    snprintf(decision->reason, sizeof decision->reason, "%s", step.reason);
    return selector_weigh(ranking->selection->selector, ranking->run, &ranking->selection->ensemble,
                          &ranking->selection->objective, error);
}

static saep_status add_then_prune(struct ranking *ranking, struct decision *decision,
                                  saep_error *error) {
    const struct search *search = ranking->search;
    const struct trial *best = &ranking->best;
    const bool swap = ranking->winner >= 0 && best->leaver != NOBODY;
    const bool contested =
        ranking->selection->ensemble.size > 0 && (swap || search->settings.grow_if_better);
    if (ranking->winner >= 0 && contested && ranking->selection->objective <= best->objective) {
        snprintf(decision->reason, sizeof decision->reason, "%s",
                 swap ? "the budget is full, and no swap is better"
                      : "no candidate improves the ensemble");
    } else if (ranking->winner >= 0) {
        decision->added = ranking->winner - ranking->first;
        if (swap)
            decision->pruned = ranking->selection->ensemble.ids[MAX(0, best->leaver)];
        ensemble_copy(&ranking->selection->ensemble, &best->ensemble);
        ranking->selection->objective = best->objective;
    }
    if (decision->pruned < 0)
        return ranking->selection->ensemble.size ? prune(ranking, decision, error) : SAEP_OK;
    decision->score_count = ranking->selection->ensemble.size;
    snprintf(decision->reason, sizeof decision->reason, "it made room within the budget");
    return SAEP_OK;
}

/* The decision names the weightiest newcomer and the oldest leaver. */
static saep_status choose_afresh(struct ranking *ranking, struct decision *decision,
                                 saep_error *error) {
    const struct search *search = ranking->search;
    struct ensemble *before = &ranking->tried.ensemble, *now = &ranking->selection->ensemble;
    ensemble_copy(before, now);
    TRY(selector_choose(ranking->selection->selector, ranking->run,
                        (struct constraint){fits, ranking}, now, decision->scores, error));
    double weightiest = 0;
    for (int place = 0; place < now->size; place++) {
        const int index = now->ids[place];
        decision->scores[place] = decision->scores[now->ids[place]];
        if (index >= ranking->first && now->weights[place] > weightiest) {
            weightiest = now->weights[place];
            decision->added = index - ranking->first;
        }
    }
    decision->score_count = now->size;
    for (int place = before->size; place-- > 0;)
        if (ensemble_find(now, before->ids[place]) < 0)
            decision->pruned = before->ids[place];
    snprintf(decision->reason, sizeof decision->reason, "%s chose %d of %d",
             search->settings.selector.pruner, now->size, ranking->selection->count);
    return SAEP_OK;
}

static saep_status select_and_prune(struct ranking *ranking, struct decision *decision,
                                    saep_error *error) {
    const struct search *search = ranking->search;
    const bool afresh = selector_chooses_afresh(ranking->selection->selector);
    for (int i = ranking->first; i < ranking->selection->count; i++) {
        ranking->objectives[i] = INFINITY;
        if (is_eligible(&search->context.candidates[i], ranking->selection->rules))
            TRY(try_candidate(ranking, i, !afresh, error));
    }
    TRY(afresh ? choose_afresh(ranking, decision, error)
               : add_then_prune(ranking, decision, error));
    for (int i = 0; !afresh && i < ranking->selection->count; i++)
        if (ensemble_find(&ranking->selection->ensemble, i) < 0)
            selector_forget(ranking->selection->selector, i);
    if (ranking->selection->ensemble.size == 0)
        return SAEP_OK;
    return selector_assess(ranking->selection->selector, ranking->run,
                           &ranking->selection->ensemble, &ranking->selection->outcome, error);
}

saep_status judge_round(const struct search *search, struct run *run, struct selection *selection,
                        int first, struct decision *decision, saep_error *error) {
    const int room = selection->count;
    *decision = (struct decision){-1, -1, .scores = NEW(double, 2 * (size_t)room)};
    decision->objectives = decision->scores ? decision->scores + room : NULL;
    struct ranking ranking = {search, run, selection, first, decision->objectives, .winner = -1};
    saep_status status = decision->scores ? ensemble_create(room, &ranking.tried.ensemble, error)
                                          : FAIL_MEMORY(error);
    if (status == SAEP_OK)
        status = ensemble_create(room, &ranking.best.ensemble, error);
    if (status == SAEP_OK)
        status = select_and_prune(&ranking, decision, error);
    ensemble_free(&ranking.tried.ensemble);
    ensemble_free(&ranking.best.ensemble);
    return status;
}

saep_status selection_create(const struct search *search, const struct targets *targets,
                             struct rules rules, struct selection *selection, saep_error *error) {
    *selection = (struct selection){.rules = rules};
    TRY(selector_create(targets, &search->settings.selector, &selection->selector, error));
    return ensemble_create(search->settings.rounds * round_room(search) + 1, &selection->ensemble,
                           error);
}

void selection_free(struct selection *selection) {
    selector_free(selection->selector);
    ensemble_free(&selection->ensemble);
}

/* The paper counts members. Elsewhere each is charged what the budget, or the file, pays for it. */
static double cost_of(const struct search *search, const struct candidate *candidate) {
    if (!search->settings.charges_members)
        return 0;
    if (search->settings.max_operations && !search->settings.max_bytes)
        return candidate->size.footprint.operations;
    return search->settings.max_latency_us > 0
               ? latency_microseconds(&search->budget.costs, candidate->size.latency)
               : candidate->size.bytes;
}

saep_status selection_enter(const struct search *search, struct selection *selection, int end,
                            saep_error *error) {
    for (int id; selection->count < end; selection->count++) {
        const struct candidate *candidate = &search->context.candidates[selection->count];
        const struct base_model base_model = {
            candidate->outputs, candidate->parameters, .depth = candidate->design.depth,
            .cost = cost_of(search, candidate), .trust = candidate->design.trust};
        TRY(selector_add(selection->selector, base_model, &id, error));
        if (!is_eligible(candidate, selection->rules))
            selector_forget(selection->selector, id);
    }
    return SAEP_OK;
}

saep_status selection_repeat(const struct search *search, const struct targets *targets,
                             struct rules rules, struct selection *selection, saep_error *error) {
    const struct candidate *candidates = search->context.candidates;
    const int count = search->selection.count;
    TRY(selection_create(search, targets, rules, selection, error));
    for (int first = 0, end = 1; first < count; first = end++) {
        while (end < count && candidates[end].round == candidates[first].round)
            end++;
        TRY(selection_enter(search, selection, end, error));
        if (end < count && selector_chooses_afresh(selection->selector))
            continue;
        struct decision decision;
        const saep_status status = judge_round(search, NULL, selection, first, &decision, error);
        free(decision.scores);
        TRY(status);
    }
    return SAEP_OK;
}
