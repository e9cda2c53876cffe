/* What a page shows of a model: what it makes of its inputs, and how it fares on any data. */
#ifndef SAEP_RUN_FINDINGS_H
#define SAEP_RUN_FINDINGS_H

#include "run/commands.h"
#include "run/heat_maps.h"

enum { TARGETS_SHOWN = 6, EFFECTS_SHOWN = 6, EFFECT_POINTS = 25, LEVELS_SHOWN = 8 };
enum {
    MISTAKES_SHOWN = 12,
    MISTAKE_INPUTS = 4,
    PAIRS_SHOWN = 400,
    KINDS_SHOWN = 24,
    EXAMPLES_SHOWN = 3
};

/* The mean prediction, were every row given the same value of one input. */
struct effect {
    size_t input, count;
    double values[EFFECT_POINTS]; /* numbers, days since 1970, or indexes of levels */
    double means[EFFECT_POINTS];
};

struct mistake {
    size_t row; /* in the data, from 0 */
    double size;
    double answer, prediction; /* numbers, or classes; an answer of -1 is one unseen in training */
    double probability;        /* that the answer was given */
};

struct target_findings {
    int shown_class; /* whose probability the effects are of */
    struct effect effects[EFFECTS_SHOWN];
    size_t effect_count;
    /* The rest need data. */
    struct score_curve curve;
    double pairs[PAIRS_SHOWN][2]; /* a number's predictions and answers */
    size_t pair_count;
    struct mistake mistakes[MISTAKES_SHOWN + 1]; /* worst first */
    size_t mistake_count;
};

struct input_share {
    size_t input;
    double share; /* of the effects' mean sizes */
};

struct findings {
    struct input_share *importance; /* for each input, largest first; NULL for pictures */
    struct example_rows {
        size_t rows[EXAMPLES_SHOWN], count;
    } examples[KINDS_SHOWN]; /* of signals: for each class, or without an alarm and with one */
    struct heat_maps heat_maps;
    struct target_findings *targets;
    int target_count;
    struct loaded_data *data; /* or NULL */
    struct evaluation evaluation;
    struct metrics baseline;
};

/* Without `data`, typical rows stand in. Free the findings even if this fails. */
saep_status findings_create(const saep_model *model, const saep_data *data,
                            const saep_options *options, struct findings *findings,
                            saep_error *error);
void findings_free(struct findings *findings);

/* shares[inputs], on typical rows. */
saep_status typical_importance(const saep_model *model, double *shares, saep_error *error);

#endif
