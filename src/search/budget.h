/* What the members may take together: bytes, latency and their number. */
#ifndef SAEP_SEARCH_BUDGET_H
#define SAEP_SEARCH_BUDGET_H

#include "model/model.h"
#include "search/space.h"

/* Costs are added up per network, which overstates them a little; the finished file is measured. */
struct spending {
    double bytes;
    struct latency latency;
    int members;
};

struct budget {
    enum precision precision;   /* that the search sees */
    size_t file_bytes;          /* the limit itself, or 0 */
    enum precision sized_as;    /* the precision at which bytes are counted */
    size_t base_bytes;          /* of a model without members or story */
    struct latency_costs costs; /* all 0 without a limit on latency */
    double base_latency;
    /* For the members; infinite where there is no limit. */
    struct {
        double bytes, latency;
        int members;
    } room;
};

saep_status budget_start(const struct history *history, const struct space *space,
                         enum precision precision, struct budget *budget, saep_error *error);

/* Sets the candidate's parameters, bytes and latency from one of its networks. */
saep_status budget_measure(const struct budget *budget, const struct history *history,
                           const struct network *network, struct candidate *candidate,
                           saep_error *error);

/* Given the smallest candidate there is: fails naming the least budget, or sets room aside for the
 * story out of what that leaves. */
saep_status budget_admit(struct budget *budget, const struct history *history,
                         const struct candidate *smallest, saep_error *error);

static inline struct spending spend(struct spending so_far, const struct candidate *candidate) {
    return (struct spending){so_far.bytes + (double)candidate->bytes,
                             latency_sum(so_far.latency, candidate->latency), so_far.members + 1};
}

bool budget_allows(const struct budget *budget, struct spending spending, double share);

#endif
