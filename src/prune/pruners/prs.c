/* Pruning by random selection: a coin says whether, and a draw per member says who. */
#include "base/random.h"
#include "prune/pruner.h"

static saep_status score(struct removal *removal, saep_error *error) {
    (void)error;
    struct random random = {.key = removal->key};
    if (random_below(&random, 2))
        removal->objection = "the coin fell against pruning";
    for (int i = 0; i < removal->ensemble->size; i++)
        removal->step->scores[i] = random_uniform(&random);
    return SAEP_OK;
}

const struct pruner pruner_prs = {"prs", "a random draw", .score = score};
