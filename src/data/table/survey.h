/* What a column's cells are, over the rows in use. */
#ifndef SAEP_DATA_TABLE_SURVEY_H
#define SAEP_DATA_TABLE_SURVEY_H

#include "data/cells/dates.h"
#include "data/table/roles.h"
#include "data/table/table.h"

/* Some of a table's rows, ascending; with no `kept`, the first `count`. */
struct selection {
    const uint32_t *kept;
    size_t count;
};

static inline size_t selected(struct selection rows, size_t index) {
    return rows.kept ? rows.kept[index] : index;
}

/* The place among `rows` of item `index` of a sample of `count`, spread evenly. */
static inline size_t sampled(size_t rows, size_t index, size_t count) {
    return count >= rows ? index : index * rows / count;
}

enum { FEW_NUMBERS = 20 };

struct survey {
    size_t numbers, others;  /* cells, leaving out the missing */
    size_t infinite;         /* among the numbers: beyond a float */
    size_t distinct_numbers; /* finite ones, counted up to FEW_NUMBERS + 1 */
    size_t distinct_others;
    bool fractions;      /* some number is not whole */
    const char *example; /* the first of the others */
    uint32_t *counts;    /* of each of the column's words */
};

/* Adds to the survey's `numbers`, `infinite` and `fractions`. */
void survey_floats(const float *values, size_t count, struct survey *survey);

/* Free `counts` afterwards. */
saep_status survey_column(const struct column *column, struct selection rows, struct survey *survey,
                          saep_error *error);

/* Whether the others are so few, or so alike, that they are slips in a column of numbers. */
bool survey_is_numeric(const struct survey *survey);

/* NaN if the word or cell is no number. A statistical flag after one is passed over. */
double word_number(const struct column *column, size_t word);
double cell_number(const struct column *column, size_t row);

/* The words of a column that are dates. Examples are NULL where there is none. */
struct date_survey {
    size_t dates;                                 /* cells */
    const char *day_first, *month_first, *unsure; /* dates that read only so, or both ways */
};

/* `counts` may be NULL: each word once. */
struct date_survey survey_dates(const struct column *column, const uint32_t *counts);

/* As the user says, else as the dates show, else as is the custom where commas are decimal. */
bool dates_are_day_first(const struct date_survey *survey, enum date_order order,
                         bool decimal_comma);

/* Looks texts up among a schema's levels or classes, forgiving 1.0 for 1, and TRUE or 1 for true.
 */
struct matcher {
    struct words keys;
    uint32_t *indexes;
    size_t capacity;
};

/* The index that `text`, or a spelling of the same value, was added with; NO_WORD if none. */
uint32_t matcher_find(const struct matcher *matcher, const char *text);
bool matcher_add(struct matcher *matcher, const char *text, size_t index);
bool matcher_add_all(struct matcher *matcher, char *const *texts, size_t count);
void matcher_free(struct matcher *matcher);

#endif
