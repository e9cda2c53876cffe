/* Kappa pruning (Margineantu and Dietterich 1997): pairs join in order of rising agreement beyond
 * chance. A member thus joins with its first pair, so its least kappa is its place in the order. */
#include "prune/pruner.h"
#include "prune/votes.h"

#include <math.h>

static double kappa_of(const struct selector *selector, int first, int second) {
    const double *a = selector->entries[first].votes.shares;
    const double *b = selector->entries[second].votes.shares;
    double chance = 0;
    for (size_t symbol = 0; symbol < selector->symbols; symbol++)
        chance += a[symbol] * b[symbol];
    return chance < 1 ? 1 - votes_disagreement(selector, first, second) / (1 - chance) : 1;
}

static saep_status choose(struct choice *choice, saep_error *error) {
    const struct ensemble *pool = &choice->pool;
    double *scores = choice->scores;
    TRY(votes_collect(choice->selector, choice->run, pool, error));
    for (int i = 0; i < pool->size; i++) {
        TRY(run_check(choice->run, error));
        scores[pool->ids[i]] = 1;
        for (int j = 0; j < i; j++) {
            const double kappa = kappa_of(choice->selector, pool->ids[i], pool->ids[j]);
            scores[pool->ids[i]] = MIN(scores[pool->ids[i]], kappa);
            scores[pool->ids[j]] = MIN(scores[pool->ids[j]], kappa);
        }
    }
    return choice_take_in_order(choice, NAN, error);
}

const struct pruner pruner_kappa = {"kappa", "the member's least kappa with another",
                                    .choose = choose};
