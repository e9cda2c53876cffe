/* Which of the members' networks a model keeps: those of their folds, and those of all rows. */
#ifndef SAEP_SEARCH_FOLDS_H
#define SAEP_SEARCH_FOLDS_H

#include "search/state.h"

/* The encoding that the model has: of all rows, or of the first split if a member lacks that. */
const struct encoded *folds_encoding(const struct search *search, const struct ensemble *ensemble);

/* A member's networks in that encoding, in the order that they are kept. */
const struct job_result *folds_result(const struct search *search, const struct ensemble *ensemble,
                                      int place, int index);

/* Fills counts[member]: as many as the budgets allow, or when compacting as many as add anything to
 * an ensemble whose loss is `loss`. */
saep_status folds_choose(const struct search *search, const struct ensemble *ensemble, double loss,
                         int *counts, saep_error *error);

#endif
