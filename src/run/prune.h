/* Pruning a finished ensemble: what a model and files of predictions have in common. */
#ifndef SAEP_RUN_PRUNE_H
#define SAEP_RUN_PRUNE_H

#include "run/handles.h"

/* The report lists every score of every step, which grows with the square of this. */
enum { MOST_PRUNED_MEMBERS = 5000 };

/* Every member's outputs on some labelled rows; all borrowed. No members: there are no such rows.
 */
struct evidence {
    struct targets targets;
    const struct base_model *members;
    int count;
};

struct pruning {
    const saep_options *options;
    struct run *run;
    struct evidence selection, test;
    enum score_kind scores;
    const struct schema *schema;  /* for its classes */
    const struct model *model;    /* optional: it has the weights so far, and clamps values */
    struct constraint constraint; /* beside the option "max-members" */
};

/* Fills `kept` (release it after a failure too) and the report of `saep prune --json`. */
saep_status pruning_run(const struct pruning *pruning, struct ensemble *kept, json_t **report,
                        saep_error *error);

/* The values of the option "scores". */
const char *score_kind_name(enum score_kind kind);

#endif
