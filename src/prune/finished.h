/* Pruning a finished ensemble, from its members' cached outputs. */
#ifndef SAEP_PRUNE_FINISHED_H
#define SAEP_PRUNE_FINISHED_H

#include "prune/selector.h"
#include "task/task.h"

/* The result lists every score of every step, which grows with the square of this. */
enum { MOST_PRUNED_MEMBERS = 5000 };

/* Every member's outputs on some labelled rows; all borrowed. */
struct cached_rows {
    struct targets targets;
    const struct base_model *members; /* NULL: there are no such rows */
};

struct finished {
    struct selector_settings settings;
    struct constraint constraint;
    uint64_t seed;
    struct ensemble whole; /* as it was, with ids from 0 */
    struct cached_rows selection, test;
    bool calibrate;  /* what is kept, anew */
    float low, high; /* the range of predicted values */
};

struct pruning_step {
    struct ensemble scored;   /* its weights are the scores */
    int pruned, added;        /* ids, or -1 */
    char reason[REASON_SIZE]; /* empty where the pruner grows an ensemble */
};

/* The best ensemble of one size that the pruner passed through. */
struct curve_point {
    bool reached;
    struct outcome selection, test;
    size_t steps; /* that led to it */
};

struct figures {
    struct metrics metrics;
    int size;
    double disagreement;
    size_t bytes; /* for the caller to fill; 0 without a model */
};

struct pruning {
    const char *pruner, *score_meaning;
    enum score_kind scores;
    struct ensemble kept;
    struct pruning_step *steps;
    size_t step_count, step_capacity;
    struct curve_point *curve; /* by size, up to the whole's */

    struct calibration calibration; /* of the kept members' weighted sum */
    struct figures before, test_before, test_after;
    struct figures after;    /* the kept members, on the rows that chose them */
    struct figures held_out; /* each row predicted by what the other rows choose */
};

/* Fills a zeroed result up to the curve; unless `traced`, only `kept`. Free it in any case. */
saep_status pruning_select(const struct finished *finished, struct run *run, bool traced,
                           struct pruning *pruning, saep_error *error);

/* Fills the rest. */
saep_status pruning_measure(const struct finished *finished, struct run *run,
                            struct pruning *pruning, saep_error *error);
void pruning_free(struct pruning *pruning);

/* A selector that holds the members on these rows, if there are any. Free it in any case. */
saep_status finished_open(const struct finished *finished, const struct cached_rows *rows,
                          struct selector **selector, saep_error *error);

#endif
