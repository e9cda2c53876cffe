/* The best members taken alone: the baseline that a pruner must beat. */
#include "prune/pruner.h"

#include <math.h>

static saep_status choose(struct choice *choice, saep_error *error) {
    TRY(choice_try_adding(choice, &(struct ensemble){0}, &choice->pool, error));
    return choice_take_in_order(choice, NAN, error);
}

const struct pruner pruner_top = {"top", "the member's loss alone", .choose = choose};
