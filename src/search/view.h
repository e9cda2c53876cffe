/* The rows as a candidate's networks read them. A table can be encoded in several ways, which
 * compete in the search; the members of one ensemble share a view. */
#ifndef SAEP_SEARCH_VIEW_H
#define SAEP_SEARCH_VIEW_H

#include "data/features/encoding.h"
#include "train/job.h"

enum { ALL_ROWS = -1 }; /* in place of a split */

struct encoded {
    struct encoding encoding; /* of a table */
    struct examples examples;
};

struct view {
    struct encoding_plan plan;
    struct encoded whole;
    /* Per split, and empty where it shares `whole`. What the labels decide, or what lies in the
     * future, must come from a split's own training rows. */
    struct encoded *own;
    int split_count;
};

struct view_source {
    const struct schema *schema;
    const struct dataset *dataset;
    struct targets targets; /* standardised */
    struct rows train;
    const struct split *splits;
    int split_count;
    int first_forward; /* the splits from this one on hold out later rows */
};

/* Free it even if this fails. */
saep_status view_create(struct run *run, const struct view_source *source,
                        struct encoding_plan plan, struct view *view, saep_error *error);
void view_free(struct view *view);

static inline const struct encoded *view_of_split(const struct view *view, int split) {
    return split != ALL_ROWS && view->own[split].examples.rows ? &view->own[split] : &view->whole;
}

/* Whether the folds' networks can stand in one model with each other, and with one of all rows. */
static inline bool view_is_shared(const struct view *view) {
    return view_of_split(view, 0) == &view->whole;
}

#endif
