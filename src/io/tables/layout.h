/* Works out where the table is in delimited text: what stands above, beside and below its rows. */
#ifndef SAEP_IO_TABLES_LAYOUT_H
#define SAEP_IO_TABLES_LAYOUT_H

#include "io/settings.h"
#include "io/tables/records.h"

/* One column of the first records. */
struct column_sample {
    size_t numbers, fractions, dates, words;
    uint64_t variety; /* a bit for each cell's hash */
    double low, high;
    bool repeats; /* scratch */
};

struct layout {
    bool sheet;     /* set beforehand: a spreadsheet's rows, which leave out empty last cells */
    char separator; /* '\n' for one column */
    size_t fields;  /* of a record as it is written */
    size_t width;
    size_t rows;        /* among the first records */
    size_t titles;      /* lines above the table */
    struct span title;  /* the first of them */
    struct span header; /* its text is NULL if there is none */
    size_t subheaders;  /* rows of questions or units under it */
    bool named;         /* it holds a name that the user or the model expects */
    bool row_names;     /* it lacks a name for the first column, as R writes it */
    bool margin;        /* cells past the width are notes */
    bool spaced;        /* an empty line follows every record */
    const char *body;
    struct column_sample *samples; /* per column; free it, after a failure too */
};

/* The layout points into `head`. For `labels`, a header is left to be the first row. */
saep_status layout_find(struct span head, const struct read_settings *settings, bool labels,
                        struct layout *layout, saep_error *error);

/* Whether `rest`, which ends the text, is only notes below the table. */
bool layout_is_footer(const struct layout *layout, struct span rest, bool after_gap);

static inline bool sample_is_numeric(const struct column_sample *column) {
    return column->numbers + column->dates > column->words;
}

#endif
