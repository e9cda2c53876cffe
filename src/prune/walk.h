/* How a pass goes over the rows: in blocks, within chunks whose sums are added in order. */
#ifndef SAEP_PRUNE_WALK_H
#define SAEP_PRUNE_WALK_H

#include "prune/passes.h"

enum { MOST_CHUNKS = 32 };

struct term {
    struct base_model source;
    float amount;
};

/* One block, and one thread's room for it. */
struct visit {
    struct loss_block block;
    size_t index, first, rows, floats; /* `rows` without the padding, `floats` with it */
    float *mixed, *spare, *fetched, *extra;
    double *sums; /* the chunk's */
};

struct pass {
    struct selector *selector;
    struct run *run;
    void (*visit)(const struct pass *pass, struct visit *visit);
    void *context;
    struct term *terms; /* in the selector's room; mixed before each visit, unless `unmixed` */
    int term_count;
    bool unmixed;
    size_t extra_floats; /* per thread; a multiple of LOSS_TILE */
    size_t sum_count;
    size_t chunks, thread_floats;
};

/* Lays the targets out for the kernels. */
saep_status walk_prepare(struct selector *selector, saep_error *error);

/* A base model's block: in place, unless it needs padding or is only votes. */
const float *visit_fetch(const struct visit *visit, const struct base_model *source);

/* Asks for a base model's outputs `blocks` from here, if they fill as much as this block. */
void visit_look_ahead(const struct pass *pass, struct visit *visit, const struct base_model *source,
                      size_t blocks);

void visit_look_ahead_to_terms(const struct pass *pass, struct visit *visit);

/* Visits every block, then adds the chunks' sums in order. */
saep_status pass_walk(struct pass *pass, saep_error *error);

/* The members of a weight above 0, each by its weight over `divisor`. */
void pass_list_terms(struct pass *pass, const struct ensemble *ensemble, double divisor);

/* From a sum over the rows, as the kernels scale it, to a mean loss. */
double pass_loss_scale(const struct selector *selector);

/* A loss that is not a number loses every comparison. */
struct outcome pass_outcome(const struct selector *selector, const double *sums);

/* As the kernels' `judge`, by the task's own loss. It overwrites the visit's `fetched`. */
struct loss_sums plain_judge(const struct selector *selector, const struct visit *visit,
                             const float *outputs, float scale, float *row_losses);

/* The gradient of the block's weighted losses at `outputs`, likewise. */
void plain_gradient(const struct selector *selector, const struct visit *visit,
                    const float *outputs, float *gradient);

#endif
