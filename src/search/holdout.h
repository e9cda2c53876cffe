/* Which rows a problem holds out. */
#ifndef SAEP_SEARCH_HOLDOUT_H
#define SAEP_SEARCH_HOLDOUT_H

#include "search/problem.h"

/* Given the problem's training rows and targets: fills `held`, `later` and what goes with them. */
saep_status holdout_choose(struct problem *problem, const struct problem_data *data,
                           const struct search_settings *settings, saep_error *error);

#endif
