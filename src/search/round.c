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
    struct search *search;
    struct run *run;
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
    const struct search *search = context;
    struct spending spending = {0};
    for (int i = 0; i < count; i++) {
        const struct candidate *candidate =
            &search->history.candidates[search->candidate_of[ids[i]]];
        if (is_outgrown(&search->history, candidate))
            return false;
        spending = spend(spending, candidate);
    }
    return budget_allows(&search->budget, spending, 1);
}

static void line_up(struct court *court, const struct candidate *candidate, int leaver) {
    const struct ensemble *now = &court->search->ensemble;
    struct ensemble *tried = &court->tried.ensemble;
    tried->size = 0;
    for (int place = 0; leaver != EVERYBODY && place < now->size; place++)
        if (place != leaver)
            tried->ids[tried->size++] = now->ids[place];
    tried->ids[tried->size++] = candidate->id;
    court->tried.leaver = leaver;
}

/* A tie goes to the shallower, then to the earlier. */
static saep_status weigh_line_up(struct court *court, int index, saep_error *error) {
    struct candidate *candidates = court->search->history.candidates;
    struct trial *trial = &court->tried;
    TRY(selector_weigh(court->search->selector, court->run, &trial->ensemble, &trial->objective,
                       error));
    candidates[index].objective = MIN(candidates[index].objective, trial->objective);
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
    struct search *search = court->search;
    struct candidate *candidate = &search->history.candidates[index];
    candidate->objective = INFINITY;
    for (int leaver = NOBODY; leaver <= search->ensemble.size; leaver++) {
        if (leaver == search->ensemble.size && isfinite(candidate->objective))
            break;
        line_up(court, candidate, leaver < search->ensemble.size ? leaver : EVERYBODY);
        if (within_budget && !fits(search, court->tried.ensemble.ids, court->tried.ensemble.size))
            continue;
        TRY(weigh_line_up(court, index, error));
        if (leaver == NOBODY)
            break;
    }
    return SAEP_OK;
}

static saep_status prune(struct court *court, struct verdict *verdict, saep_error *error) {
    struct search *search = court->search;
    struct ensemble *before = &court->tried.ensemble;
    struct prune_step step = {.scores = verdict->scores};
    const uint64_t key =
        hash_mix(hash_text(search->settings.seed, "pruning"), (uint64_t)search->history.round);
    ensemble_copy(before, &search->ensemble);
    TRY(selector_prune(search->selector, court->run, &search->ensemble, key, false, &step, error));
    verdict->score_count = before->size;
    if (!verdict->reason[0])
        snprintf(verdict->reason, sizeof verdict->reason, "%s", step.reason);
    if (step.victim < 0)
        return SAEP_OK;
    verdict->pruned = search->candidate_of[before->ids[step.victim]];
    snprintf(verdict->reason, sizeof verdict->reason, "%s", step.reason);
    return selector_weigh(search->selector, court->run, &search->ensemble, &search->objective,
                          error);
}

static saep_status add_then_prune(struct court *court, struct verdict *verdict, saep_error *error) {
    struct search *search = court->search;
    const struct trial *best = &court->best;
    const bool swap = court->winner >= 0 && best->leaver != NOBODY;
    const bool contested = search->ensemble.size > 0 && (swap || search->settings.grow_if_better);
    if (court->winner >= 0 && contested && search->objective <= best->objective) {
        snprintf(verdict->reason, sizeof verdict->reason, "%s",
                 swap ? "the budget is full, and no swap is better"
                      : "no candidate improves the ensemble");
    } else if (court->winner >= 0) {
        verdict->added = court->winner - search->first_new;
        if (swap)
            verdict->pruned = search->candidate_of[search->ensemble.ids[MAX(0, best->leaver)]];
        ensemble_copy(&search->ensemble, &best->ensemble);
        search->objective = best->objective;
    }
    if (verdict->pruned < 0)
        return search->ensemble.size ? prune(court, verdict, error) : SAEP_OK;
    verdict->score_count = search->ensemble.size;
    snprintf(verdict->reason, sizeof verdict->reason, "it made room within the budget");
    return SAEP_OK;
}

/* The verdict names the weightiest newcomer and the oldest leaver. */
static saep_status choose_afresh(struct court *court, struct verdict *verdict, saep_error *error) {
    struct search *search = court->search;
    struct ensemble *before = &court->tried.ensemble, *now = &search->ensemble;
    if (search->entrant_count == 0)
        return SAEP_OK;
    ensemble_copy(before, now);
    TRY(selector_choose(search->selector, court->run, (struct allowance){fits, search}, now,
                        verdict->scores, error));
    double weightiest = 0;
    for (int place = 0; place < now->size; place++) {
        const int index = search->candidate_of[now->ids[place]];
        verdict->scores[place] = verdict->scores[now->ids[place]];
        if (index >= search->first_new && now->weights[place] > weightiest) {
            weightiest = now->weights[place];
            verdict->added = index - search->first_new;
        }
    }
    verdict->score_count = now->size;
    for (int place = before->size; place-- > 0;)
        if (ensemble_find(now, before->ids[place]) < 0)
            verdict->pruned = search->candidate_of[before->ids[place]];
    snprintf(verdict->reason, sizeof verdict->reason, "%s chose %d of %d",
             search->settings.selector.pruner, now->size, search->entrant_count);
    return SAEP_OK;
}

static saep_status hold_court(struct court *court, struct verdict *verdict, saep_error *error) {
    struct search *search = court->search;
    const bool afresh = selector_chooses_afresh(search->selector);
    for (int i = search->first_new; i < search->history.candidate_count; i++)
        if (!search->history.candidates[i].diverged)
            TRY(try_candidate(court, i, !afresh, error));
    TRY(afresh ? choose_afresh(court, verdict, error) : add_then_prune(court, verdict, error));
    if (search->ensemble.size == 0)
        return SAEP_OK;
    return selector_assess(search->selector, court->run, &search->ensemble, &search->outcome,
                           error);
}

saep_status judge_round(struct search *search, struct run *run, struct verdict *verdict,
                        saep_error *error) {
    const int room = search->history.candidate_count;
    struct court court = {search, run, .winner = -1};
    *verdict = (struct verdict){-1, -1, .scores = NEW(double, (size_t)room)};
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
