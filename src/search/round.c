/* Selecting and pruning: lines 5 to 11 of Algorithm 1. */
#include "search/state.h"

#include "base/memory.h"
#include "base/random.h"

#include <math.h>
#include <stdio.h>

enum { NOBODY = -1, EVERYBODY = -2 };

struct trial {
    struct ensemble ensemble;
    double objective;
    int leaver; /* the place of the member that made room, NOBODY or EVERYBODY */
};

struct court {
    const struct search *search;
    struct run *run;
    struct selection *selection;
    int first; /* of the round's candidates */
    double *objectives;
    struct trial tried, best;
    int winner; /* the candidate in `best`, or -1 */
};

/* A probe would add next to nothing to a network trained in full, and cost as much to run. */
static bool is_outgrown(const struct history *history, const struct candidate *probe) {
    for (int i = 0; probe->design.probe && i < history->candidate_count; i++)
        if (!history->candidates[i].design.probe && history->candidates[i].loss < probe->loss)
            return true;
    return false;
}

static bool fits(void *context, const int *ids, int count) {
    const struct search *search = ((const struct court *)context)->search;
    struct spending spending = {0};
    for (int i = 0; i < count; i++) {
        const struct candidate *candidate = &search->history.candidates[ids[i]];
        if (is_outgrown(&search->history, candidate) ||
            candidate->design.view != search->history.candidates[ids[0]].design.view)
            return false;
        spending = spend(spending, candidate->size);
    }
    return budget_allows(&search->budget, spending, 1);
}

static void line_up(struct court *court, int index, int leaver) {
    const struct ensemble *now = &court->selection->ensemble;
    struct ensemble *tried = &court->tried.ensemble;
    tried->size = 0;
    for (int place = 0; leaver != EVERYBODY && place < now->size; place++)
        if (place != leaver)
            tried->ids[tried->size++] = now->ids[place];
    tried->ids[tried->size++] = index;
    court->tried.leaver = leaver;
}

/* A tie goes to the shallower, then to the earlier. */
static saep_status weigh_line_up(struct court *court, int index, saep_error *error) {
    const struct candidate *candidates = court->search->history.candidates;
    struct trial *trial = &court->tried;
    TRY(selector_weigh(court->selection->selector, court->run, &trial->ensemble, &trial->objective,
                       error));
    court->objectives[index] = MIN(court->objectives[index], trial->objective);
    if (court->winner < 0 || trial->objective < court->best.objective ||
        (trial->objective == court->best.objective &&
         candidates[index].design.depth < candidates[court->winner].design.depth)) {
        const struct trial beaten = court->best;
        court->best = *trial;
        court->tried = beaten;
        court->winner = index;
    }
    return SAEP_OK;
}

/* Beside the members if it fits there; else in place of each in turn; else by itself. */
static saep_status try_candidate(struct court *court, int index, bool within_budget,
                                 saep_error *error) {
    for (int leaver = NOBODY; leaver <= court->selection->ensemble.size; leaver++) {
        if (leaver == court->selection->ensemble.size && isfinite(court->objectives[index]))
            break;
        line_up(court, index, leaver < court->selection->ensemble.size ? leaver : EVERYBODY);
        if (within_budget && !fits(court, court->tried.ensemble.ids, court->tried.ensemble.size))
            continue;
        TRY(weigh_line_up(court, index, error));
        if (leaver == NOBODY)
            break;
    }
    return SAEP_OK;
}

static saep_status prune(struct court *court, struct verdict *verdict, saep_error *error) {
    const struct search *search = court->search;
    struct ensemble *before = &court->tried.ensemble;
    struct prune_step step = {.scores = verdict->scores};
    const int round = search->history.candidates[court->first].round;
    const uint64_t key = hash_mix(hash_text(search->settings.seed, "pruning"), (uint64_t)round);
    ensemble_copy(before, &court->selection->ensemble);
    TRY(selector_prune(court->selection->selector, court->run, &court->selection->ensemble, key,
                       false, &step, error));
    verdict->score_count = before->size;
    if (!verdict->reason[0])
        snprintf(verdict->reason, sizeof verdict->reason, "%s", step.reason);
    if (step.victim < 0)
        return SAEP_OK;
    verdict->pruned = before->ids[step.victim];
    snprintf(verdict->reason, sizeof verdict->reason, "%s", step.reason);
    return selector_weigh(court->selection->selector, court->run, &court->selection->ensemble,
                          &court->selection->objective, error);
}

static saep_status add_then_prune(struct court *court, struct verdict *verdict, saep_error *error) {
    const struct search *search = court->search;
    const struct trial *best = &court->best;
    const bool swap = court->winner >= 0 && best->leaver != NOBODY;
    const bool contested =
        court->selection->ensemble.size > 0 && (swap || search->settings.grow_if_better);
    if (court->winner >= 0 && contested && court->selection->objective <= best->objective) {
        snprintf(verdict->reason, sizeof verdict->reason, "%s",
                 swap ? "the budget is full, and no swap is better"
                      : "no candidate improves the ensemble");
    } else if (court->winner >= 0) {
        verdict->added = court->winner - court->first;
        if (swap)
            verdict->pruned = court->selection->ensemble.ids[MAX(0, best->leaver)];
        ensemble_copy(&court->selection->ensemble, &best->ensemble);
        court->selection->objective = best->objective;
    }
    if (verdict->pruned < 0)
        return court->selection->ensemble.size ? prune(court, verdict, error) : SAEP_OK;
    verdict->score_count = court->selection->ensemble.size;
    snprintf(verdict->reason, sizeof verdict->reason, "it made room within the budget");
    return SAEP_OK;
}

/* The verdict names the weightiest newcomer and the oldest leaver. */
static saep_status choose_afresh(struct court *court, struct verdict *verdict, saep_error *error) {
    const struct search *search = court->search;
    struct ensemble *before = &court->tried.ensemble, *now = &court->selection->ensemble;
    ensemble_copy(before, now);
    TRY(selector_choose(court->selection->selector, court->run, (struct allowance){fits, court},
                        now, verdict->scores, error));
    double weightiest = 0;
    for (int place = 0; place < now->size; place++) {
        const int index = now->ids[place];
        verdict->scores[place] = verdict->scores[now->ids[place]];
        if (index >= court->first && now->weights[place] > weightiest) {
            weightiest = now->weights[place];
            verdict->added = index - court->first;
        }
    }
    verdict->score_count = now->size;
    for (int place = before->size; place-- > 0;)
        if (ensemble_find(now, before->ids[place]) < 0)
            verdict->pruned = before->ids[place];
    snprintf(verdict->reason, sizeof verdict->reason, "%s chose %d of %d",
             search->settings.selector.pruner, now->size, court->selection->count);
    return SAEP_OK;
}

static saep_status hold_court(struct court *court, struct verdict *verdict, saep_error *error) {
    const struct search *search = court->search;
    const bool afresh = selector_chooses_afresh(court->selection->selector);
    for (int i = court->first; i < court->selection->count; i++) {
        court->objectives[i] = INFINITY;
        if (!search->history.candidates[i].diverged)
            TRY(try_candidate(court, i, !afresh, error));
    }
    TRY(afresh ? choose_afresh(court, verdict, error) : add_then_prune(court, verdict, error));
    for (int i = 0; !afresh && i < court->selection->count; i++)
        if (ensemble_find(&court->selection->ensemble, i) < 0)
            selector_forget(court->selection->selector, i);
    if (court->selection->ensemble.size == 0)
        return SAEP_OK;
    return selector_assess(court->selection->selector, court->run, &court->selection->ensemble,
                           &court->selection->outcome, error);
}

saep_status judge_round(const struct search *search, struct run *run, struct selection *selection,
                        int first, struct verdict *verdict, saep_error *error) {
    const int room = selection->count;
    *verdict = (struct verdict){-1, -1, .scores = NEW(double, 2 * (size_t)room)};
    verdict->objectives = verdict->scores ? verdict->scores + room : NULL;
    struct court court = {search, run, selection, first, verdict->objectives, .winner = -1};
    saep_status status =
        verdict->scores ? ensemble_create(room, &court.tried.ensemble, error) : FAIL_MEMORY(error);
    if (status == SAEP_OK)
        status = ensemble_create(room, &court.best.ensemble, error);
    if (status == SAEP_OK)
        status = hold_court(&court, verdict, error);
    ensemble_free(&court.tried.ensemble);
    ensemble_free(&court.best.ensemble);
    return status;
}

saep_status selection_create(const struct search *search, const struct targets *targets,
                             struct selection *selection, saep_error *error) {
    *selection = (struct selection){0};
    TRY(selector_create(targets, &search->settings.selector, &selection->selector, error));
    return ensemble_create(search->settings.rounds * round_room(search), &selection->ensemble,
                           error);
}

void selection_free(struct selection *selection) {
    selector_free(selection->selector);
    ensemble_free(&selection->ensemble);
}

saep_status selection_enter(const struct search *search, struct selection *selection, int end,
                            saep_error *error) {
    for (int id; selection->count < end; selection->count++) {
        const struct candidate *candidate = &search->history.candidates[selection->count];
        const struct entrant entrant = {candidate->outputs, candidate->parameters,
                                        .depth = candidate->design.depth};
        TRY(selector_add(selection->selector, entrant, &id, error));
        if (candidate->diverged)
            selector_forget(selection->selector, id);
    }
    return SAEP_OK;
}

saep_status selection_repeat(const struct search *search, const struct targets *targets,
                             struct selection *selection, saep_error *error) {
    const struct candidate *candidates = search->history.candidates;
    const int count = search->selection.count;
    TRY(selection_create(search, targets, selection, error));
    for (int first = 0, end = 1; first < count; first = end++) {
        while (end < count && candidates[end].round == candidates[first].round)
            end++;
        TRY(selection_enter(search, selection, end, error));
        if (end < count && selector_chooses_afresh(selection->selector))
            continue;
        struct verdict verdict;
        const saep_status status = judge_round(search, NULL, selection, first, &verdict, error);
        free(verdict.scores);
        TRY(status);
    }
    return SAEP_OK;
}
