/* Deciding what one column is: a number, a category, a date, or of no use. */
#ifndef SAEP_DATA_TABLE_KINDS_H
#define SAEP_DATA_TABLE_KINDS_H

#include "data/table/survey.h"
#include "data/targets.h"

enum { FEW_LEVELS = 32 }; /* up to this many, every value is a level */

enum verdict {
    VERDICT_INPUT,
    VERDICT_EMPTY,
    VERDICT_CONSTANT,
    VERDICT_IDENTIFIER,
    VERDICT_COUNTER, /* has its `input` all the same, for a table with nothing else */
    VERDICT_RARE,
    VERDICT_PERSONAL,
    VERDICT_IGNORED,
    VERDICT_ROLE,
    VERDICT_COUNT
};

struct finding {
    bool categorical; /* set beforehand: the user said so */
    bool ordered;     /* set beforehand: it is the time column */
    enum verdict verdict;
    struct input input;      /* without its name; the finding owns the levels, commonest first */
    const char *unsure_date; /* a date of a column that never tells day from month */
    const char *with_unit;   /* a cell of a column that is all numbers with one unit */
};

struct kind_source {
    const struct table *table;
    struct selection rows;
    enum date_order date_order;
    const struct targets *targets; /* optional: see integers_are_codes */
};

saep_status kind_find(const struct kind_source *source, size_t index, struct finding *finding,
                      saep_error *error);

/* Keeps as many of the commonest levels as fit in about `bytes` of a model, and sorts them. */
void kind_settle_levels(struct input *input, size_t bytes);

#endif
