/* AdaNet: every member stays. Only a budget can force one out, and then the least useful goes. */
#include "prune/pruner.h"

static saep_status score(struct removal *removal, saep_error *error) {
    removal->objection = "no pruner is in use";
    return removal->force ? removal_score_by_rise(removal, MEASURE_LOSS, error) : SAEP_OK;
}

const struct pruner pruner_none = {"none", "the rise in loss without the member", .score = score};
