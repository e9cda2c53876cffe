/* Whether the order of a column's whole numbers means anything. Amounts that are neighbours have
 * like means in whatever depends on them; codes do not. */
#ifndef SAEP_DATA_TABLE_ORDER_H
#define SAEP_DATA_TABLE_ORDER_H

#include "data/table/profile.h"

struct group {
    double value;
    uint32_t word;         /* numbers past 2^53 differ only as words */
    uint32_t rows, number; /* `number` is its place before sorting */
    double sum, squares;   /* scratch */
};

/* A sample of rows, grouped by the column's value. */
struct grouping {
    size_t rows;           /* row i is sampled(selection's count, i, rows) */
    uint32_t *group_of;    /* [rows] into `groups`; NO_WORD where there is no number */
    struct group *groups;  /* ascending, if `sorted` */
    size_t count, present; /* of the groups, and of the rows in them */
    bool sorted;
};

/* Free it after a failure too. */
saep_status grouping_create(const struct column *column, struct selection rows, size_t most_rows,
                            struct grouping *grouping, saep_error *error);
saep_status grouping_sort(struct grouping *grouping, saep_error *error);
void grouping_free(struct grouping *grouping);

/* Sums over the features whose means differ between the groups far beyond chance. */
struct order {
    double variance; /* of the groups' true means; 0 if there is no such feature */
    double shared;   /* the part of it that neighbours share, and its standard error */
    double error;
    double linear; /* the part of it that a straight line explains */
};

/* Readies a feature of the sampled rows, in which NaN is missing. False if it rests on too few. */
bool order_standardise(double *feature, size_t rows);

/* The grouping is sorted. `broadly`: one odd group is not enough of a difference. */
void order_add(struct grouping *grouping, const double *feature, bool broadly, struct order *order);

#endif
