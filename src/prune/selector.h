/* Weighing, scoring and pruning ensembles from their members' cached outputs. */
#ifndef SAEP_PRUNE_SELECTOR_H
#define SAEP_PRUNE_SELECTOR_H

#include "base/run.h"
#include "data/targets.h"

enum measure { MEASURE_LOSS, MEASURE_ERROR };
enum score_kind { SCORES_LOGITS, SCORES_PROBABILITIES, SCORES_LABELS }; /* regression: logits */

const char *score_kind_name(enum score_kind kind);

struct selector_settings {
    const char *pruner;
    bool learned_weights;
    enum measure objective, prune_on;
    enum score_kind scores;
    double alpha, tolerance, depth_penalty;
    bool finished; /* not a search: pruning goes on below three members */
    int keep;      /* selector_choose takes exactly this many; 0 leaves it to the pruner */
    const struct task_type *type; /* optional: whose loss counts, in place of the task's own */
};

/* The pruners' names, "none" first; NULL past the last. */
const char *pruner_name(size_t index);

/* One trained candidate. */
struct base_model {
    const float *outputs; /* [rows][outputs] on the selection rows; borrowed until forgotten */
    size_t parameters;
    int depth;
    const int32_t *votes; /* with SCORES_LABELS, [rows] of classes may stand for one-hot outputs */
    double cost;          /* bytes, or latency under that budget; 0: all count alike */
    int trust;            /* the picks that greedy gives it before it looks at any row */
};

/* Members by id, oldest first. The caller provides room for every base model. */
struct ensemble {
    int size;
    int *ids;
    double *weights; /* sum to 1 */
};

/* An empty ensemble with room for `room` members. */
saep_status ensemble_create(int room, struct ensemble *ensemble, saep_error *error);
void ensemble_copy(struct ensemble *to, const struct ensemble *from);
int ensemble_find(const struct ensemble *ensemble, int id); /* its place, or -1 */
void ensemble_free(struct ensemble *ensemble);

/* Whether these base models together meet the budgets. A subset of what fits also fits. */
struct constraint {
    bool (*fits)(void *context, const int *ids, int count); /* NULL: anything fits */
    void *context;
};

enum { REASON_SIZE = 160 };

struct prune_step {
    double *scores;           /* the caller's room, one per member before the step */
    int victim;               /* its place in the ensemble before the step, or -1 */
    char reason[REASON_SIZE]; /* for people: why it went, or why nothing did */
};

/* Holds the base models, what was derived from them, and the best ensemble that the stop rules have
 * seen. It borrows the targets' arrays. Results do not depend on the number of threads. */
struct selector;

saep_status selector_create(const struct targets *targets, const struct selector_settings *settings,
                            struct selector **selector, saep_error *error);
void selector_free(struct selector *selector);

/* Ids count up from 0. */
saep_status selector_add(struct selector *selector, struct base_model base_model, int *id,
                         saep_error *error);
void selector_forget(struct selector *selector, int id);

/* Sets the weights, uniform or learned, and gives `loss + Gamma` by the objective (Eq. 3). */
saep_status selector_weigh(struct selector *selector, struct run *run, struct ensemble *ensemble,
                           double *objective, saep_error *error);

/* Means over the weighted rows. Regression has no error rate: `error` is 0. */
struct outcome {
    double loss, error;
};

/* How an ensemble does with the weights that it has. */
saep_status selector_assess(struct selector *selector, struct run *run,
                            const struct ensemble *ensemble, struct outcome *outcome,
                            saep_error *error);

/* Whether one loss is lower than another by more than rounding. */
static inline bool clearly_lower(double loss, double other) {
    return loss * (1 + 5e-7) < other;
}

/* Whether the pruner chooses afresh from all base models, rather than removing one member. */
bool selector_chooses_afresh(const struct selector *selector);

/* Removes at most one member of a weighed ensemble, and weighs it again. Below three members, or
 * when the stop rule objects, it removes none, unless `force`. `key` seeds PRS. */
saep_status selector_prune(struct selector *selector, struct run *run, struct ensemble *ensemble,
                           uint64_t key, bool force, struct prune_step *step, saep_error *error);

/* Fills `ensemble`, weighed, from the base models not forgotten; size 0 if none fits. scores[id] is
 * what the pruner thought of each (the caller's room, one per base model). Scores are finite. */
saep_status selector_choose(struct selector *selector, struct run *run,
                            struct constraint constraint, struct ensemble *ensemble, double *scores,
                            saep_error *error);

/* outputs[rows][outputs] = the weighted sum of the members' outputs. */
void selector_combine(const struct selector *selector, const struct ensemble *ensemble,
                      float *outputs);

/* Eq. 18, and optionally Eq. 17 for each pair in pairs[size][size]. */
saep_status selector_disagreement(struct selector *selector, const struct ensemble *ensemble,
                                  double *mean, double *pairs, saep_error *error);

#endif
