/* The steps of a search that try students. */
#ifndef SAEP_SEARCH_DISTIL_DISTIL_H
#define SAEP_SEARCH_DISTIL_DISTIL_H

#include "search/state.h"

/* The work of the students still to come, as a share of that of the rounds. */
double distil_share(const struct search *search);

/* Adds the next student to the candidates, if one is worth trying. While rounds remain, that is
 * only a quick one where nothing fits the budgets yet, so that an interrupt leaves a model. */
saep_status distil_propose(struct search *search, struct run *run, saep_error *error);
void distil_free(struct search *search);

#endif
