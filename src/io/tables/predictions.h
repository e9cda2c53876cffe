/* One member's table of predictions, from whatever tool: finding its columns and reading them. */
#ifndef SAEP_IO_TABLES_PREDICTIONS_H
#define SAEP_IO_TABLES_PREDICTIONS_H

#include "data/table/survey.h"
#include "io/tables/join.h"
#include "prune/selector.h"

struct score_sheet {
    const struct table *table;
    struct join join; /* in which the table is the second */
    size_t first_row; /* 1 where a header of numbers was read as a row */
    /* The columns that hold predictions, and what their headers say beyond a common prefix. */
    const struct column **columns;
    const char **names; /* NULL: the columns go by their order */
    size_t count;
    bool of_first_class;              /* the only column is, and not of the second */
    char (*spellings)[SPELLING_SIZE]; /* of a header of numbers */
};

/* Set the table and the join first. `schema` has the classes known so far, if any; the table must
 * have `rows` rows of predictions. Close the sheet after a failure too. */
saep_status score_sheet_open(struct score_sheet *sheet, size_t rows, const struct schema *schema,
                             saep_error *error);
void score_sheet_close(struct score_sheet *sheet);

/* The table's row for a label's. */
static inline size_t score_sheet_row(const struct score_sheet *sheet, size_t row) {
    return sheet->join.rows ? sheet->join.rows[row] : row + sheet->first_row;
}

/* What a sheet is read for. */
struct score_terms {
    const struct schema *schema;
    struct selection rows;
    bool scores_given;
    enum score_kind scores;
};

/* Whether the sheet is one column of classes rather than of scores. */
saep_status score_sheet_holds_votes(const struct score_sheet *sheet,
                                    const struct score_terms *terms, bool *votes,
                                    saep_error *error);

/* Whether its one column spells classes, rather than counting through the `count` of them. */
bool score_sheet_names_classes(const struct score_sheet *sheet, const struct matcher *classes,
                               int count);

/* One of the arrays is set; the caller frees both, after a failure too. */
struct predictions {
    float *outputs;
    int32_t *votes;
    enum score_kind kind;
};
saep_status score_sheet_read(const struct score_sheet *sheet, const struct score_terms *terms,
                             struct predictions *predictions, saep_error *error);

#endif
