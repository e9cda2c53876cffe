/* What the files of this folder share. */
#ifndef SAEP_SEARCH_STATISTICS_COUNTING_H
#define SAEP_SEARCH_STATISTICS_COUNTING_H

#include "search/statistics/statistics.h"
#include "task/metrics.h"

#include <string.h>

/* A part's training rows are in INNER_FOLDS, and a lane learns from all but one of them. The last
 * learns from all, and becomes the table. */
enum { INNER_FOLDS = 7, INNER_LANES = INNER_FOLDS + 1, MOST_UNITS = 128 };

enum term_kind { TERM_LINEAR, TERM_ENTRY, TERM_MEAN, TERM_COUNT };

/* A feature for each of `width` units, from `column` on. */
struct term {
    enum term_kind kind;
    enum feature_part part;
    int input, other;
    int buckets, width, column;
    double rank; /* the higher are kept where not all can be */
};

struct counting {
    struct run *run;
    const struct statistics_source *source;
    struct statistics *parts;
    /* A unit is a class, the commonest first; the second of two; or a value. */
    int units;
    struct unit {
        int output;
        int part, label; /* of several targets */
        float share, spread;
    } unit[MOST_UNITS];
    uint8_t *folds;       /* per row */
    uint32_t **cell_keys; /* per category that has terms: of each of its texts, then of none */
    struct term *terms;
    size_t term_count, term_capacity;
    atomic_bool failed; /* for want of memory */
};

static inline struct rows part_rows(const struct counting *counting, size_t part) {
    return part ? counting->source->splits[part - 1].train : counting->source->train;
}

static inline size_t part_count(const struct counting *counting) {
    return (size_t)counting->source->split_count + 1;
}

/* 1 or 0 for a class; NaN in a gap. */
static inline float unit_answer(const struct targets *targets, size_t row,
                                const struct unit *unit) {
    if (!targets->part_count)
        return targets->classes ? (float)(targets->labels[row] == unit->output)
                                : targets->values[row];
    const float answer = targets->answers[row * (size_t)targets->part_count + (size_t)unit->part];
    return targets->parts[unit->part].classes && !isnan(answer)
               ? (float)(answer == (float)unit->label)
               : answer;
}

/* The same, standardised; 0 in a gap. */
static inline float unit_target(const struct counting *counting, size_t row, int index) {
    const struct unit *unit = &counting->unit[index];
    const float answer = unit_answer(&counting->source->dataset->targets, row, unit);
    return isnan(answer) ? 0 : (answer - unit->share) / unit->spread;
}

/* A cell's place among its input's texts; one past them if it is missing. */
static inline size_t text_index(const struct dataset *dataset, int input, size_t row) {
    const float cell = dataset->columns[input][row];
    return isnan(cell) ? dataset->texts[input].count : (size_t)cell;
}

static inline uint32_t term_key(const struct counting *counting, const struct term *term,
                                size_t row) {
    const struct dataset *dataset = counting->source->dataset;
    const uint32_t key = counting->cell_keys[term->input][text_index(dataset, term->input, row)];
    return term->part == PART_PAIR
               ? key_chain(key,
                           counting->cell_keys[term->other][text_index(dataset, term->other, row)])
               : key;
}

static inline float *part_values(const struct counting *counting, size_t part, int column) {
    return (float *)counting->parts[part].dataset.statistics[column];
}

static inline int8_t *part_table(const struct counting *counting, size_t part, int column) {
    return counting->parts[part].features.items[column].statistic.table;
}

/* All of these are false if memory runs out. */

/* terms.c: lists the terms, and sizes their tables. */
bool terms_choose(struct counting *counting, struct alphabet *alphabet);

/* evidence.c: how far beyond chance the target depends on each of these pairs' cells, given each
 * input alone; or on each index of a sparse input. It is the least that any split's training rows
 * show, in deviations, so that the choice owes next to nothing to held rows. A pair is not tested
 * again once its rank has fallen to `least`. */
bool rank_pairs(const struct counting *counting, const int *inputs, size_t input_count,
                struct term *pairs, size_t count, double least);
bool rank_entries(const struct counting *counting, int input, size_t count, float *ranks);

/* means.c and linear.c: fill the term's tables and values. */
bool means_fit(const struct counting *counting, const struct term *term, size_t part);
bool linear_fit(struct counting *counting, const struct term *term);

#endif
