/* Passes over the selection rows, a block at a time and in parallel. */
#ifndef SAEP_PRUNE_PASSES_H
#define SAEP_PRUNE_PASSES_H

#include "prune/state.h"

/* Fills each change's outcome: that of `base` with the change made and the weights then scaled to
 * sum to 1. The base may be empty, and its weights may be counts. Each member is read once. */
saep_status pass_changes(struct selector *selector, struct run *run, const struct ensemble *base,
                         struct change *changes, int count, saep_error *error);

/* loss + Gamma, or error + Gamma. */
saep_status pass_objective(struct selector *selector, struct run *run,
                           const struct ensemble *ensemble, enum measure measure, double *objective,
                           saep_error *error);

/* Fills row_losses[padded_rows], times the selector's unit squared. */
saep_status pass_row_losses(struct selector *selector, struct run *run,
                            const struct ensemble *ensemble, float *row_losses, saep_error *error);

/* The mean loss around an ensemble, along the directions from it to each of its members. */
struct derivatives {
    struct outcome outcome;
    double *slopes;     /* [size] */
    double *curvatures; /* [size][size]; of a large ensemble, estimated on a part of the rows */
};
saep_status pass_derivatives(struct selector *selector, struct run *run,
                             const struct ensemble *ensemble, struct derivatives *derivatives,
                             saep_error *error);

/* Drops the selector's running sum. */
void passes_forget_sum(struct selector *selector);

#endif
