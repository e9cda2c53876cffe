/* The models that a search could write, by size and loss, and the one that it does. */
#ifndef SAEP_SEARCH_FRONTIER_H
#define SAEP_SEARCH_FRONTIER_H

#include "search/state.h"

struct point {
    struct ensemble ensemble;
    double bytes, loss; /* without the history; the selector's */
};

struct frontier {
    struct selection all; /* its selector knows every candidate */
    struct point *points; /* smallest first; each has less loss than the one before */
    int count, chosen;
    int smallest; /* that is as good as the last, where the search asks */
    size_t capacity;
    double optimism; /* by which the chosen point's honest loss exceeds its loss here; once known */
};

/* From what the rounds selected on `targets`. It has no points if nothing fits the budgets yet.
 * Free it even if this fails. */
saep_status frontier_create(const struct search *search, const struct selection *selection,
                            const struct targets *targets, struct frontier *frontier,
                            saep_error *error);
void frontier_free(struct frontier *frontier);

/* The share of its loss that a compacted model must save to be worth this size. */
double frontier_charge(const struct search *search, double bytes);

static inline const struct ensemble *frontier_choice(const struct frontier *frontier) {
    return &frontier->points[frontier->chosen].ensemble;
}

#endif
