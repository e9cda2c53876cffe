/* What the search needs of a kind of model. To the rest of it a candidate is a cost, a size and a
 * matrix of held-out outputs. */
#ifndef SAEP_SEARCH_FAMILY_H
#define SAEP_SEARCH_FAMILY_H

#include "search/budget.h"

struct family {
    /* Completes the candidate's design and sets its cost. `*settled` false asks for a smaller one.
     */
    saep_status (*settle)(const struct context *context, struct candidate *candidate, bool *settled,
                          saep_error *error);
    /* Sets its parameters and size. */
    saep_status (*measure)(const struct context *context, const struct budget *budget,
                           struct candidate *candidate, saep_error *error);
    /* Gives the job what it is to train. */
    saep_status (*prepare)(const struct context *context, const struct candidate *candidate,
                           int split, struct job *job, saep_error *error);
    /* outputs[rows][outputs] of a result, as stored at `precision`. */
    saep_status (*predict)(struct run *run, const struct job_result *result,
                           enum precision precision, const struct examples *examples,
                           struct rows rows, float *outputs, saep_error *error);
    /* Adds one of its results to the model. */
    saep_status (*store)(const struct candidate *candidate, const struct job_result *result,
                         struct model *model, int *head, saep_error *error);
};

extern const struct family NETWORK_FAMILY;

#endif
