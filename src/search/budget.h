/* What the members may take together: bytes, latency, RAM, operations and their number. */
#ifndef SAEP_SEARCH_BUDGET_H
#define SAEP_SEARCH_BUDGET_H

#include "model/model.h"
#include "search/space.h"

struct budget {
    enum precision precision;   /* that the search sees */
    size_t file_bytes;          /* the limit itself, or 0 */
    struct latency_costs costs; /* all 0 without a limit on latency */
    /* Beside the history; infinite where there is no limit. */
    struct {
        double bytes, latency, ram, operations;
        int members;
    } room;
};

struct budget budget_start(const struct search_settings *settings, enum precision precision);

/* Given the smallest candidate there is: fails naming the least budget, or sets room aside for the
 * history out of what that leaves. */
saep_status budget_admit(struct budget *budget, const struct search_settings *settings,
                         struct spending least, saep_error *error);

static inline struct spending spend(struct spending so_far, struct spending more) {
    return (struct spending){so_far.bytes + more.bytes,
                             latency_sum(so_far.latency, more.latency),
                             so_far.members + more.members,
                             MAX(so_far.base_bytes, more.base_bytes),
                             MAX(so_far.base_latency, more.base_latency),
                             footprint_join(so_far.footprint, more.footprint),
                             MAX(so_far.base_constants, more.base_constants)};
}

static inline double spending_base_flash(struct spending spending) {
    return spending.base_constants + (double)footprint_most_code(spending.footprint.codes);
}

/* The file's or the flash's, whichever is larger. */
static inline double spending_bytes(struct spending spending) {
    return MAX(spending.base_bytes + spending.bytes,
               spending_base_flash(spending) + spending.footprint.constants);
}

bool budget_allows(const struct budget *budget, struct spending spending, double share);

#endif
