/* What a pruner is, and what pruners share. Each is a file in pruners/ and a row in PRUNERS. */
#ifndef SAEP_PRUNE_PRUNER_H
#define SAEP_PRUNE_PRUNER_H

#include "prune/state.h"

#define PRUNERS(ROW)                                                                               \
    ROW(none)                                                                                      \
    ROW(prs)                                                                                       \
    ROW(pap)                                                                                       \
    ROW(pie)                                                                                       \
    ROW(greedy)                                                                                    \
    ROW(backward)                                                                                  \
    ROW(exhaustive)                                                                                \
    ROW(top)                                                                                       \
    ROW(kappa)                                                                                     \
    ROW(orientation)

/* One attempt to remove a member. */
struct removal {
    struct selector *selector;
    struct run *run;
    const struct pruner *pruner;
    struct ensemble *ensemble; /* weighed */
    struct record *best;       /* what the stop rule compares with; NULL: there is none */
    uint64_t key;
    bool force;
    const struct ensemble *spared; /* optional: members that may not go */
    const char *objection;         /* a pruner's own reason to keep the lowest scorer */
    struct prune_step *step;
};

/* One attempt to choose an ensemble afresh. */
struct choice {
    struct selector *selector;
    struct run *run;
    struct ensemble pool;  /* the base_models to choose from, each of which fits alone */
    struct ensemble start; /* those of them to begin with, which fit together; weights 1 */
    struct ensemble *ensemble;
    double *scores; /* by id */
    struct constraint constraint;
    bool bound; /* the constraint has refused something */
    struct watcher watcher;
    struct ensemble asked; /* room for choice_admits */
};

struct pruner {
    const char *name;
    const char *meaning; /* of its scores */

    /* Fills the step's scores, of which the lowest goes. */
    saep_status (*score)(struct removal *removal, saep_error *error);
    bool guarded; /* by the stop rule */

    /* Fills the empty ensemble, with weights of any positive sum, and the scores. */
    saep_status (*choose)(struct choice *choice, saep_error *error);
    bool exact; /* trying again cannot improve its choice */
};

#define DECLARE_PRUNER(name) extern const struct pruner pruner_##name;
PRUNERS(DECLARE_PRUNER)

/* ---- For pruners that remove ---- */

saep_status removal_attempt(struct removal *removal, saep_error *error);

/* Scores each member by how much the measure rises without it, the other weights keeping their
 * proportions. */
saep_status removal_score_by_rise(struct removal *removal, enum measure measure, saep_error *error);

/* Takes note of an ensemble that was really had. */
saep_status record_note(struct selector *selector, struct run *run, struct record *record,
                        const struct ensemble *ensemble, saep_error *error);
saep_status record_copy(const struct selector *selector, const struct record *record,
                        struct record *copy, saep_error *error);

/* ---- For pruners that choose ---- */

/* Whether `ensemble` fits with `id` added; or as it is, if `id` is -1. */
bool choice_admits(struct choice *choice, const struct ensemble *ensemble, int id);

/* objectives[i] = loss + Gamma once ids[i] is added to `counts`, whose weights are counts. */
saep_status choice_try_adding(struct choice *choice, const struct ensemble *counts, const int *ids,
                              int count, double *objectives, saep_error *error);

/* Scores each of the pool by its loss + Gamma alone. */
saep_status choice_score_alone(struct choice *choice, saep_error *error);

/* Tells the watcher that `added` has joined `counts`; -1 if that is no step from the last. */
saep_status choice_report(struct choice *choice, const struct ensemble *counts, int added,
                          saep_error *error);

/* Takes the pool in order of rising keys[id], passing over what does not fit. It keeps the members
 * whose key is below `cut`; or, if that is NaN, the prefix with the least loss + Gamma. */
saep_status choice_take_in_order(struct choice *choice, const double *keys, double cut,
                                 saep_error *error);

/* Whether one objective is lower than another by more than rounding. */
static inline bool clearly_lower(double objective, double other) {
    return objective * (1 + 5e-7) < other;
}

#endif
