/* Members' votes, and what the criteria of diversity make of them. Each is worked out once. */
#ifndef SAEP_PRUNE_VOTES_H
#define SAEP_PRUNE_VOTES_H

#include "prune/state.h"

/* Fills the votes of the targets and of the members. */
saep_status votes_collect(struct selector *selector, struct run *run,
                          const struct ensemble *ensemble, saep_error *error);

/* That, and the members' `relevance` and `distances` to each other. */
saep_status votes_compare(struct selector *selector, struct run *run,
                          const struct ensemble *ensemble, saep_error *error);

/* Eq. 17, for two base models whose votes are collected. */
double votes_disagreement(const struct selector *selector, int first, int second);

void votes_free(struct votes *votes);

#endif
