/* A column's distinct values: the levels of a category, the classes of a target, or groups. */
#ifndef SAEP_DATA_TABLE_LEVELS_H
#define SAEP_DATA_TABLE_LEVELS_H

#include "base/run.h"
#include "data/table/profile.h"

struct level {
    const char *text;    /* its commonest spelling */
    const char *variant; /* another, or NULL */
    uint32_t rows, rows_as_spelled;
    double number; /* for the caller */
};

struct levels {
    const struct column *column; /* with every cell a word; it may be `copy` */
    struct column copy;
    uint32_t *counts;       /* of each word */
    size_t cells, distinct; /* that are not missing, and their spellings */
    /* From levels_merge. The items are in the order of their groups. */
    struct spellings spellings;
    struct level *items;
    size_t count;
};

/* Free the levels after a failure too. */
saep_status levels_count(const struct column *column, struct selection rows, struct levels *levels,
                         saep_error *error);
saep_status levels_merge(struct levels *levels, bool exact_case, saep_error *error);
void levels_free(struct levels *levels);

/* Copies the items' texts; `*count` is how many the caller must free. */
saep_status levels_copy_texts(const struct levels *levels, char ***texts, size_t *count,
                              saep_error *error);

/* A note or a warning that waits to be said by the run's own thread. */
struct remark {
    bool warns;
    struct buffer text;
};

/* Warns of two levels that are nearly alike, or else notes two spellings that were merged. */
void levels_remark(const struct levels *levels, const char *owner, struct remark *remark);
void remark_say(const struct remark *remark, struct run *run);

#endif
