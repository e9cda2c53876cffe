/* The inside of a selector, shared by this module's files. */
#ifndef SAEP_PRUNE_STATE_H
#define SAEP_PRUNE_STATE_H

#include "kernels/loss.h"
#include "prune/selector.h"

enum { VALUE_BINS = 16, REMEMBERED = 16 };

/* A vote per row: a class, or in regression a bin. The targets have such a ballot too. */
struct ballot {
    uint16_t *votes; /* [padded_rows], 0 past the last row; NULL until needed */
    double *shares;  /* [symbols] */
    double entropy;
};

struct entry {
    struct base_model base_model;
    bool forgotten, in_sum;
    struct ballot ballot;
    double relevance; /* Eq. 12 */
    double
        *distances; /* Eq. 14 with each older base_model: NaN until needed, negative for a twin */
};

/* The best that a series of ensembles has done, by `prune_on`. */
struct record {
    bool any;
    double value;
    float *row_losses; /* [padded_rows], where it is the loss */
};

struct selector {
    struct targets targets;
    struct selector_settings settings;
    const struct pruner *pruner;
    struct watcher watcher;
    struct entry *entries;
    int count;
    size_t capacity;

    /* The rows as the kernels read them. Blocks and chunks depend on the shape alone. */
    const struct loss_kernels *kernels;
    enum loss_kind kind;
    size_t width, padded_rows, block_rows, blocks;
    float *answers, *weights; /* [padded_rows]; the largest weight is 1 */
    double total_weight, effective_rows;
    float unit; /* a power of two near 1 / the targets' spread; 1 with classes */
    float *scratch;
    size_t scratch_floats;

    /* The outputs of the entries `in_sum`, added up: a large ensemble changes a member at a time.
     */
    float *sum;

    /* The latest outcomes: a search asks about one ensemble when it selects, prunes and reports. */
    struct {
        uint64_t key;
        struct outcome outcome;
    } recent[REMEMBERED];
    size_t recent_count;

    size_t symbols; /* the values that a vote can take */
    float edges[VALUE_BINS - 1];
    struct ballot truth;

    struct record best;
};

/* Inserts `id` in order, or adds to its weight. */
void ensemble_add(struct ensemble *ensemble, int id, double weight);
void ensemble_remove(struct ensemble *ensemble, int place);
void ensemble_make_uniform(struct ensemble *ensemble);

/* Makes the weights sum to 1; uniform if they are all 0. */
void ensemble_normalise(struct ensemble *ensemble);

/* An base_model's part of Gamma at weight 1; and Gamma, for weights of any sum above 0. */
double base_model_penalty(const struct selector *selector, int id);
double ensemble_penalty(const struct selector *selector, const struct ensemble *ensemble);

/* loss + Gamma, or error + Gamma. */
saep_status ensemble_objective(struct selector *selector, struct run *run,
                               const struct ensemble *ensemble, enum measure measure,
                               double *objective, saep_error *error);

static inline double outcome_by(struct outcome outcome, enum measure measure) {
    return measure == MEASURE_ERROR ? outcome.error : outcome.loss;
}

/* Moves the weights, from where they are, to the least loss + Gamma on the simplex. */
saep_status weights_learn(struct selector *selector, struct run *run, struct ensemble *ensemble,
                          saep_error *error);

#endif
