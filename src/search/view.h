/* The rows as a candidate's networks read them. A table can be encoded in several ways, and a
 * backbone can see pictures at several sizes. These compete in the search; the members of one
 * ensemble share a view. */
#ifndef SAEP_SEARCH_VIEW_H
#define SAEP_SEARCH_VIEW_H

#include "data/features/encoding.h"
#include "search/statistics/statistics.h"
#include "train/job.h"

enum { ALL_ROWS = -1 }; /* in place of a split */

struct encoded {
    struct encoding encoding; /* of a table */
    float *signals;           /* what their front end gives */
    struct examples examples;
    /* A student's: the columns and levels that it reads, the rows in those terms, and which of them
     * it learns from (borrowed). */
    struct schema own_schema;
    struct dataset own_dataset;
    struct rows train;
};

/* Sets the key. */
void examples_seal(struct examples *examples);

/* Of the source's data set, with its targets. Free it even if this fails. */
saep_status encoded_create(struct run *run, const struct encoding_source *source,
                           struct encoded *encoded, saep_error *error);
void encoded_free(struct encoded *encoded);

static inline bool encoded_exists(const struct encoded *encoded) {
    return encoded->examples.shape.channels > 0;
}

struct trunk;

struct view {
    struct encoding_plan plan;
    struct encoded whole;
    /* Per split, and empty where it shares `whole`. What the labels decide, or what lies in the
     * future, must come from a split's own training rows. */
    struct encoded *own;
    int split_count;
    bool shared;         /* the selection's splits have the knots and levels of `whole` */
    struct trunk *trunk; /* of a backbone; the problem frees it */
};

struct view_source {
    const struct schema *schema;
    const struct statistics *statistics; /* with the data set; for all rows, then per split */
    struct rows train;
    const struct split *splits;
    int split_count;
    int first_forward; /* the splits from this one on hold out later rows */
};

/* Free it even if this fails. */
saep_status view_create(struct run *run, const struct view_source *source,
                        struct encoding_plan plan, struct view *view, saep_error *error);
saep_status view_start(struct encoding_plan plan, int split_count, struct view *view,
                       saep_error *error); /* with nothing encoded */
void view_free(struct view *view);

static inline const struct encoded *view_of_split(const struct view *view, int split) {
    return split != ALL_ROWS && encoded_exists(&view->own[split]) ? &view->own[split]
                                                                  : &view->whole;
}

/* Whether the folds' networks can stand in one model with each other, and with one of all rows. */
static inline bool view_is_shared(const struct view *view) {
    return view->shared;
}

#endif
