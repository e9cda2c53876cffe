/* Passes over the selection rows, a block at a time and in parallel. */
#ifndef SAEP_PRUNE_PASSES_H
#define SAEP_PRUNE_PASSES_H

#include "prune/state.h"

/* Lays the targets out for the kernels. */
saep_status passes_prepare(struct selector *selector, saep_error *error);

/* More of an base_model, or less if the amount is negative, on the scale of the base's weights. */
struct change {
    int id;
    double amount;
};

/* outcomes[i] is that of `base` with changes[i] made and the weights then scaled to sum to 1. The
 * base may be empty, and its weights may be counts. Each member is read once for all changes. */
saep_status pass_changes(struct selector *selector, struct run *run, const struct ensemble *base,
                         const struct change *changes, int count, struct outcome *outcomes,
                         saep_error *error);

/* The outcome, and optionally row_losses[padded_rows], times the selector's unit squared. */
saep_status pass_judge(struct selector *selector, struct run *run, const struct ensemble *ensemble,
                       struct outcome *outcome, float *row_losses, saep_error *error);

/* The mean loss around an ensemble, along the directions from it to each of its members. */
struct derivatives {
    struct outcome outcome;
    double *slopes;     /* [size] */
    double *curvatures; /* [size][size]; of a large ensemble, estimated on a part of the rows */
};
saep_status pass_derivatives(struct selector *selector, struct run *run,
                             const struct ensemble *ensemble, struct derivatives *derivatives,
                             saep_error *error);

/* votes[padded_rows] of an base_model's class scores. */
saep_status pass_votes(struct selector *selector, struct run *run, int id, uint16_t *votes,
                       saep_error *error);

/* Drops the selector's running sum. */
void passes_forget_sum(struct selector *selector);

#endif
