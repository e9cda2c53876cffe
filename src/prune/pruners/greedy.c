/* Forward selection with replacement (Caruana et al. 2004). A member's weight is how often it was
 * picked, in the best prefix of the steps. */
#include "prune/pruner.h"

#include <math.h>

enum { STEPS = 50 };

struct growth {
    struct choice *choice;
    struct ensemble counts;
    struct ensemble open;   /* the pool, less what no longer fits */
    struct ensemble offers; /* this step's; its weights are their objectives */
};

/* To end with exactly `keep` members, it takes no more, and only new ones when steps run short. */
static void list_offers(struct growth *growth, int steps_left) {
    const int keep = growth->choice->selector->settings.keep, size = growth->counts.size;
    growth->offers.size = 0;
    for (int i = 0; i < growth->open.size; i++) {
        const bool member = ensemble_find(&growth->counts, growth->open.ids[i]) >= 0;
        if (!keep || (member ? steps_left > keep - size : size < keep))
            growth->offers.ids[growth->offers.size++] = growth->open.ids[i];
    }
}

/* The place of the best offer that fits, or -1. Asking about a budget may be slow, so only the
 * winners are asked about. */
static int best_offer(struct growth *growth) {
    struct ensemble *offers = &growth->offers;
    const struct entry *entries = growth->choice->selector->entries;
    while (offers->size > 0) {
        int best = 0;
        for (int i = 1; i < offers->size; i++)
            if (offers->weights[i] < offers->weights[best] ||
                (offers->weights[i] == offers->weights[best] &&
                 entries[offers->ids[i]].base_model.parameters <
                     entries[offers->ids[best]].base_model.parameters))
                best = i;
        const int id = offers->ids[best];
        if (ensemble_find(&growth->counts, id) >= 0 ||
            choice_admits(growth->choice, &growth->counts, id))
            return best;
        ensemble_remove(&growth->open, ensemble_find(&growth->open, id));
        ensemble_remove(offers, best);
    }
    return -1;
}

static saep_status grow(struct growth *growth, saep_error *error) {
    struct choice *choice = growth->choice;
    struct ensemble *counts = &growth->counts, *offers = &growth->offers;
    const int keep = choice->selector->settings.keep, steps = MAX(STEPS, keep);
    double best = INFINITY;
    ensemble_copy(&growth->open, &choice->pool);
    ensemble_copy(counts, &choice->start);
    ensemble_copy(choice->ensemble, counts);
    for (int step = 0; step < steps && (growth->open.size > 1 || step == 0); step++) {
        list_offers(growth, steps - step);
        TRY(choice_try_adding(choice, counts, offers->ids, offers->size, offers->weights, error));
        for (int i = 0; i < offers->size; i++)
            choice->scores[offers->ids[i]] = offers->weights[i];
        const int place = best_offer(growth);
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

static saep_status choose(struct choice *choice, saep_error *error) {
    struct growth growth = {.choice = choice};
    saep_status status = ensemble_create(choice->pool.size, &growth.counts, error);
    if (status == SAEP_OK)
        status = ensemble_create(choice->pool.size, &growth.open, error);
    if (status == SAEP_OK)
        status = ensemble_create(choice->pool.size, &growth.offers, error);
    if (status == SAEP_OK)
        status = grow(&growth, error);
    ensemble_free(&growth.counts);
    ensemble_free(&growth.open);
    ensemble_free(&growth.offers);
    return status;
}

const struct pruner pruner_greedy = {"greedy", "the loss if the member were picked next",
                                     .choose = choose};
