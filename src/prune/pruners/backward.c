/* Backward elimination: the member whose removal leaves the least loss + Gamma goes, while the stop
 * rule agrees or the ensemble does not fit. */
#include "prune/pruner.h"

#include <string.h>

static saep_status score(struct removal *removal, saep_error *error) {
    const struct ensemble *ensemble = removal->ensemble;
    TRY(removal_score_by_rise(removal, MEASURE_LOSS, error));
    const double penalty = ensemble_penalty(removal->selector, ensemble);
    for (int i = 0; i < ensemble->size; i++) {
        const double weight = ensemble->weights[i];
        const double own = base_model_penalty(removal->selector, ensemble->ids[i]);
        if (weight < 1)
            removal->step->scores[i] += weight / (1 - weight) * (penalty - own);
    }
    return SAEP_OK;
}

/* What an attempt passes through binds it, but not the search, which may never have it. */
static struct best *copy_best(struct selector *selector) {
    struct best *copy = &selector->attempt_best;
    *copy = (struct best){selector->best.any, selector->best.value, copy->row_losses};
    memcpy(copy->row_losses, selector->best.row_losses, selector->padded_rows * sizeof(float));
    return copy;
}

static saep_status choose(struct choice *choice, saep_error *error) {
    struct ensemble *ensemble = choice->ensemble, *before = &choice->pool;
    const int keep = choice->selector->settings.keep;
    struct best *best = copy_best(choice->selector);
    struct prune_step step = {.scores = choice->spare->weights};
    struct removal removal = {choice->selector,        choice->run,  &pruner_backward, ensemble,
                              .spared = choice->start, .step = &step};
    double objective;
    for (int i = 0; i < before->size; i++)
        if (choice_admits(choice, &choice->start, before->ids[i]))
            ensemble_add(ensemble, before->ids[i], 1);
    TRY(selector_weigh(choice->selector, choice->run, ensemble, &objective, error));
    while (ensemble->size > 1) {
        const bool fits = choice_admits(choice, ensemble, -1);
        if (fits && ensemble->size <= keep)
            break;
        removal.force = keep || !fits;
        removal.best = removal.force ? NULL : best;
        ensemble_copy(before, ensemble);
        TRY(removal_attempt(&removal, error));
        for (int i = 0; i < before->size; i++)
            choice->scores[before->ids[i]] = step.scores[i];
        if (step.victim < 0)
            break;
    }
    return SAEP_OK;
}

const struct pruner pruner_backward = {"backward",      "the rise in loss without the member",
                                       .score = score,  .guarded = true,
                                       .charges = true, .choose = choose};
