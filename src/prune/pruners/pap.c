/* Pruning by accuracy performance (Eq. 6 and 9): a member goes if the rest do as well. */
#include "prune/pruner.h"

static saep_status score(struct removal *removal, saep_error *error) {
    const enum measure measure = removal->selector->settings.prune_on;
    TRY(removal_score_by_rise(removal, measure, error));
    removal->objection = "every member helps: no score is 0 or less";
    for (int i = 0; i < removal->ensemble->size; i++) {
        if (measure == MEASURE_ERROR)
            removal->step->scores[i] *= 2; /* g falls from 1 to -1 on a row that is lost */
        if (removal->step->scores[i] <= 0)
            removal->objection = NULL;
    }
    return SAEP_OK;
}

const struct pruner pruner_pap = {"pap", "what the ensemble loses without the member",
                                  .score = score, .charges = true};
