/* Pruning by information entropy (Eq. 15 and 16): the member that adds the least diversity and
 * accuracy to its pairs goes, if the stop rule agrees. */
#include "prune/pruner.h"
#include "prune/votes.h"

static double pair_term(const struct selector *selector, int first, int second) {
    const struct entry *younger = &selector->entries[MAX(first, second)];
    const struct entry *older = &selector->entries[MIN(first, second)];
    const double distance = younger->distances[MIN(first, second)];
    const double alpha = selector->settings.alpha;
    if (distance < 0)
        return 0;
    return (1 - alpha) * distance + alpha * (younger->relevance + older->relevance) / 2;
}

static saep_status score(struct removal *removal, saep_error *error) {
    const struct ensemble *ensemble = removal->ensemble;
    TRY(votes_compare(removal->selector, removal->run, ensemble, error));
    for (int i = 0; i < ensemble->size; i++)
        for (int j = 0; j < ensemble->size; j++)
            if (i != j)
                removal->step->scores[i] +=
                    pair_term(removal->selector, ensemble->ids[i], ensemble->ids[j]);
    return SAEP_OK;
}

const struct pruner pruner_pie = {"pie", "diversity and accuracy, summed over the member's pairs",
                                  .score = score, .guarded = true, .charges = true};
