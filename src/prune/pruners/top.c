/* The best members taken alone: the baseline that a pruner must beat. */
#include "prune/pruner.h"

#include <math.h>

static saep_status choose(struct choice *choice, saep_error *error) {
    TRY(choice_score_alone(choice, error));
    return choice_take_in_order(choice, choice->scores, NAN, error);
}

const struct pruner pruner_top = {"top", "the member's loss alone", .choose = choose};
