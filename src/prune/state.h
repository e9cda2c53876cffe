/* The inside of a selector, shared by this module's files. */
#ifndef SAEP_PRUNE_STATE_H
#define SAEP_PRUNE_STATE_H

#include "prune/selector.h"
#include "task/task.h"

enum { VALUE_BINS = 16 };

/* A vote per row: a class, or in regression a bin. The targets have them too. */
struct votes {
    uint16_t *rows; /* [padded_rows], 0 past the last row; NULL until needed */
    double *shares; /* [symbols] */
    double entropy;
};

struct entry {
    struct base_model model;
    bool forgotten, in_sum;
    struct votes votes;
    double relevance;  /* Eq. 12 */
    double *distances; /* Eq. 14 with each older one: NaN until needed, negative for a twin */
};

/* The best that a series of ensembles has done, by `prune_on`. */
struct best {
    bool any;
    double value;
    float *row_losses; /* [padded_rows] */
};

/* More of a base model, or less if the amount is negative, and how an ensemble does then. */
struct change {
    int id;
    double amount;
    struct outcome outcome;
};

/* Room for one more than all base models, so that no step of a pruner allocates. */
struct room {
    size_t capacity;
    struct term *terms;              /* of a pass */
    struct change *changes, **fresh; /* those asked about, and those that the cache lacks */
    struct ensemble trial;           /* of learned weights */
    struct ensemble pruned, spared;  /* of a removal */
};

/* Told each step of a pruner that grows an ensemble, also those past the size that it settles on:
 * the ensemble after the step, the base model added (or -1), and scores[id]. */
struct watcher {
    saep_status (*see)(void *context, const struct ensemble *ensemble, int added,
                       const double *scores, saep_error *error);
    void *context;
};

struct selector {
    struct targets targets;
    struct selector_settings settings;
    const struct pruner *pruner;
    struct watcher watcher;
    struct entry *entries;
    int count;
    struct room room;

    /* The rows as the kernels read them. Blocks and chunks depend on the shape alone. */
    enum isa isa;
    const struct loss_kernels *kernels;
    enum loss_kind kind;
    size_t width, padded_rows, block_rows, blocks;
    float *answers, *weights, *row_losses; /* [padded_rows]; the largest weight is 1 */
    double total_weight, effective_rows;
    float unit; /* for squared error, a power of two near 1 / the targets' spread; else 1 */
    float *scratch;
    double *sums; /* of a pass: [chunks][sum_count]; the first has the totals afterwards */
    size_t scratch_floats, sums_capacity;

    /* The outputs of the entries `in_sum`, added: a large ensemble changes a member at a time. */
    float *sum;

    /* Outcomes, by a hash of the ensemble: attempts under a budget cross each other's paths. */
    struct cached {
        uint64_t key;
        struct outcome outcome;
    } * cache;
    size_t cache_size;

    size_t symbols; /* the values that a vote can take */
    float edges[VALUE_BINS - 1];
    struct votes truth;

    struct best best, attempt_best; /* of the search, and of one attempt to choose */
};

/* Inserts `id` in order, or adds to its weight. */
void ensemble_add(struct ensemble *ensemble, int id, double weight);
void ensemble_remove(struct ensemble *ensemble, int place);
void ensemble_make_uniform(struct ensemble *ensemble);
double ensemble_total(const struct ensemble *ensemble); /* of the weights */

/* Makes the weights sum to 1; uniform if they are all 0. */
void ensemble_normalise(struct ensemble *ensemble);

/* A base model's part of Gamma at weight 1; and Gamma, for weights of any sum above 0. */
double base_model_penalty(const struct selector *selector, int id);
double ensemble_penalty(const struct selector *selector, const struct ensemble *ensemble);

/* What orders base models by size: the cost, or without costs the parameters. */
static inline double base_model_size(const struct selector *selector, int id) {
    const struct base_model *model = &selector->entries[id].model;
    return model->cost > 0 ? model->cost : (double)model->parameters;
}

/* The members' mean cost; 0 if they all count alike. */
double ensemble_mean_cost(const struct selector *selector, const struct ensemble *ensemble);

static inline double outcome_by(struct outcome outcome, enum measure measure) {
    return measure == MEASURE_ERROR ? outcome.error : outcome.loss;
}

/* Moves the weights, from where they are, to the least loss + Gamma on the simplex. */
saep_status weights_learn(struct selector *selector, struct run *run, struct ensemble *ensemble,
                          saep_error *error);

#endif
