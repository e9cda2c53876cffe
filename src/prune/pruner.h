/* What a pruner is, and what pruners share. Each is a file in pruners/ and a row in PRUNERS. */
#ifndef SAEP_PRUNE_PRUNER_H
#define SAEP_PRUNE_PRUNER_H

#include "prune/passes.h"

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
    struct best *best;         /* what the stop rule compares with; NULL: it does not apply */
    uint64_t key;
    bool force;
    struct ensemble spared; /* members that may not go */
    double mean_cost;       /* of the members; 0 where all count alike */
    const char *objection;  /* a pruner's own reason to keep the lowest scorer */
    struct prune_step *step;
};

/* One attempt to choose an ensemble afresh. */
struct choice {
    struct selector *selector;
    struct run *run;
    struct ensemble eligible; /* the base models that fit alone */
    struct ensemble pool;     /* those to choose from; the pruner may use it up */
    struct ensemble start;    /* those of them to begin with, which fit together; weights 1 */
    struct ensemble *ensemble;
    double *scores; /* by id */
    struct constraint constraint;
    bool bound;               /* the constraint has refused something */
    bool retry;               /* so nobody watches, or reads the scores */
    struct derivatives model; /* in retries with costs: the loss around the first choice */
    struct ensemble asked;    /* room for choice_admits */
    struct ensemble spare[3]; /* and for the pruner */
};

struct pruner {
    const char *name;
    const char *meaning; /* of its scores */

    /* Fills the step's scores, of which the lowest goes. */
    saep_status (*score)(struct removal *removal, saep_error *error);
    bool guarded; /* by the stop rule */
    bool charges; /* each member its cost: scores are per unit of it */

    /* Fills the empty ensemble, with weights of any positive sum, and the scores. */
    saep_status (*choose)(struct choice *choice, saep_error *error);
    bool exact;   /* trying again cannot improve its choice */
    bool guesses; /* by the choice's `model` */
    bool trusts;  /* heeds the base models' trust */
};

#define DECLARE_PRUNER(name) extern const struct pruner pruner_##name;
PRUNERS(DECLARE_PRUNER)

/* ---- For pruners that remove ---- */

saep_status removal_attempt(struct removal *removal, saep_error *error);

/* Scores each member by how much the measure rises without it, the other weights keeping their
 * proportions. */
saep_status removal_score_by_rise(struct removal *removal, enum measure measure, saep_error *error);

/* Takes note of an ensemble that was really had. */
saep_status best_update(struct selector *selector, struct run *run, struct best *best,
                        const struct ensemble *ensemble, saep_error *error);

/* ---- For pruners that choose ---- */

/* Whether `ensemble` fits with `id` added; or as it is, if `id` is -1. */
bool choice_admits(struct choice *choice, const struct ensemble *ensemble, int id);

/* Sets each offer's weight and score to the loss + Gamma once it is added to `counts`. */
saep_status choice_try_adding(struct choice *choice, const struct ensemble *counts,
                              struct ensemble *offers, saep_error *error);

/* Sets the offers' weights in about the same order, from the `model` and with no pass over rows. */
void choice_guess_adding(struct choice *choice, const struct ensemble *counts,
                         struct ensemble *offers);

/* The place of the offer of least weight; of equals, the smaller, then the older. */
int choice_best_offer(const struct choice *choice, const struct ensemble *offers);

/* Tells the watcher that `added` has joined `counts`; -1 if that is no step from the last. */
saep_status choice_report(struct choice *choice, const struct ensemble *counts, int added,
                          saep_error *error);

/* Takes the pool in order of rising scores, passing over what does not fit. It keeps the members
 * whose score is below `cut`; or, if that is NaN, the prefix with the least loss + Gamma. */
saep_status choice_take_in_order(struct choice *choice, double cut, saep_error *error);

#endif
