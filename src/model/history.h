/* How a model came about. Nothing here is needed to predict, and any part may be absent. */
#ifndef SAEP_MODEL_HISTORY_H
#define SAEP_MODEL_HISTORY_H

#include "base/buffer.h"
#include "model/option_list.h"
#include "task/metrics.h"

struct round_candidate {
    char *architecture;
    int depth;
    double objective; /* of the ensemble with it; not finite if it was not weighed */
};

struct round {
    struct round_candidate *candidates;
    int candidate_count;
    int added;      /* among the candidates, or -1 */
    int pruned;     /* the round of the member that left, or -1 */
    double *scores; /* the pruner's, for each member */
    int score_count;
    char *reason; /* or NULL */
};

/* The baseline always answers with the class shares or the mean, on the rows of the first two. */
enum quality { QUALITY_HELD_OUT, QUALITY_TRAINING, QUALITY_BASELINE, QUALITY_LATER, QUALITY_COUNT };

/* A model that the search could have written. The losses are the task's metric on the selection
 * rows, all scaled so that the written model has its held-out figure. */
struct frontier_point {
    size_t bytes;
    double loss;
    int members;
};

/* What `--decide f1` would do for a rare class that the model hardly ever chooses. */
struct advice {
    int label;
    double recall_now, recall, precision; /* on held-out rows; a recall of 0: there is no advice */
};

/* It owns all that it points to. A new field needs a step in history_shorten, which also frees it,
 * and a writer and a reader in history_json.c. */
struct history {
    struct option_list options;
    struct round *rounds;
    size_t round_count, round_capacity;
    struct metrics quality[QUALITY_COUNT];
    double *pairs; /* [pair_size][pair_size]: how often two members disagree */
    size_t pair_size;
    struct frontier_point *frontier; /* smallest first */
    size_t frontier_count;
    struct score_curve curve; /* of the selection rows */
    struct advice advice;
};

/* Appends a round with zeroed arrays of these lengths; NULL if memory runs out. */
struct round *history_add_round(struct history *history, int candidates, int scores);

void history_drop_rounds(struct history *history);
void history_drop_frontier(struct history *history);
void history_drop_scores(struct history *history); /* the curve and the advice */

/* After these steps, the options and the plain metrics are left. */
enum { HISTORY_MINOR_STEPS = 9 };

/* For a budget: each `step` from 0 drops a part, the least useful first. False past the last, when
 * nothing is left. */
bool history_shorten(struct history *history, size_t step);
void history_free(struct history *history); /* and the struct; NULL is fine */

/* In history_json.c. NULL packs as nothing. The length does not depend on the reals, which
 * `length_only` leaves as 0. */
saep_status history_pack(const struct history *history, bool length_only, struct buffer *packed,
                         saep_error *error);

/* Free the new history after a failure too. A copy is what a file would give back, so its reals
 * have six digits. */
saep_status history_unpack(const void *packed, size_t length, struct history **history,
                           saep_error *error);
saep_status history_copy(const struct history *history, struct history **copy, saep_error *error);

#endif
