/* Forward selection with replacement (Caruana et al. 2004). A member's weight is how often it was
 * picked, in the best prefix of the steps. Trusted members begin with some picks, which keeps a few
 * rows from deciding everything. */
#include "prune/pruner.h"

#include <math.h>

enum { STEPS = 50 };

/* From so many picks on, the quadratic model ranks offers well enough to judge only its best. */
enum { SHORTLIST_FROM = 3, SHORTLIST = 3 };

/* To end with exactly `keep` members, it takes no more, and only new ones when steps run short. */
static void list_offers(const struct choice *choice, const struct ensemble *counts, int steps_left,
                        struct ensemble *offers) {
    const int keep = choice->selector->settings.keep;
    offers->size = 0;
    for (int i = 0; i < choice->pool.size; i++) {
        const bool member = ensemble_find(counts, choice->pool.ids[i]) >= 0;
        if (!keep || (member ? steps_left > keep - counts->size : counts->size < keep))
            offers->ids[offers->size++] = choice->pool.ids[i];
    }
}

/* What does not fit now never will, so it leaves the pool. */
static bool stays(struct choice *choice, const struct ensemble *counts, int id) {
    if (ensemble_find(counts, id) >= 0 || choice_admits(choice, counts, id))
        return true;
    ensemble_remove(&choice->pool, ensemble_find(&choice->pool, id));
    return false;
}

/* The place of the best offer that fits, or -1. Asking about a budget may be slow, so only the
 * winners are asked about. */
static int best_offer(struct choice *choice, const struct ensemble *counts,
                      struct ensemble *offers) {
    while (offers->size > 0) {
        const int best = choice_best_offer(choice, offers);
        if (stays(choice, counts, offers->ids[best]))
            return best;
        ensemble_remove(offers, best);
    }
    return -1;
}

/* Cuts the offers to the few that fit and look best by the quadratic model. */
static void shortlist(struct choice *choice, const struct ensemble *counts,
                      struct ensemble *offers) {
    struct ensemble *rest = &choice->spare[2];
    ensemble_copy(rest, offers);
    choice_guess_adding(choice, counts, rest);
    offers->size = 0;
    for (int place; offers->size < SHORTLIST && (place = best_offer(choice, counts, rest)) >= 0;) {
        ensemble_add(offers, rest->ids[place], 1);
        ensemble_remove(rest, place);
    }
}

static bool add_trusted(struct choice *choice, struct ensemble *counts) {
    bool any = false;
    for (int i = 0; !choice->selector->settings.keep && i < choice->pool.size; i++) {
        const int id = choice->pool.ids[i], trust = choice->selector->entries[id].model.trust;
        if (trust > 0 && (ensemble_find(counts, id) >= 0 || choice_admits(choice, counts, id))) {
            ensemble_add(counts, id, trust);
            any = true;
        }
    }
    return any;
}

static saep_status choose(struct choice *choice, saep_error *error) {
    struct ensemble *counts = &choice->spare[0], *offers = &choice->spare[1];
    const int keep = choice->selector->settings.keep, steps = MAX(STEPS, keep);
    double best = INFINITY;
    ensemble_copy(counts, &choice->start);
    if (add_trusted(choice, counts))
        TRY(pass_objective(choice->selector, choice->run, counts, MEASURE_LOSS, &best, error));
    ensemble_copy(choice->ensemble, counts);
    for (int step = 0; step < steps && (choice->pool.size > 1 || step == 0); step++) {
        list_offers(choice, counts, steps - step, offers);
        if (choice->model.slopes && ensemble_total(counts) >= SHORTLIST_FROM)
            shortlist(choice, counts, offers);
        TRY(choice_try_adding(choice, counts, offers, error));
        const int place = best_offer(choice, counts, offers);
        if (place < 0)
            break;
        ensemble_add(counts, offers->ids[place], 1);
        TRY(choice_report(choice, counts, offers->ids[place], error));
        if (choice->ensemble->size < keep || clearly_lower(offers->weights[place], best)) {
            best = offers->weights[place];
            ensemble_copy(choice->ensemble, counts);
        }
    }
    return SAEP_OK;
}

const struct pruner pruner_greedy = {"greedy", "the loss if the member were picked next",
                                     .choose = choose, .guesses = true, .trusts = true};
