/* Rows of cells, streamed as CSV to a file or standard output, or as JSON objects. */
#ifndef SAEP_CLI_ROWS_H
#define SAEP_CLI_ROWS_H

#include "cli.h"

/* Set the first three fields. The first row holds the columns' names. */
struct row_writer {
    const char *path; /* NULL: standard output */
    bool json, keep_formulas;
    saep_output *file; /* opened by the first write; the caller commits and frees it */
    size_t rows, column, neutralised; /* rows: those ended, the first included */
    bool blank;                       /* the cell at hand is, so far */
    json_t *names;
    saep_error failure; /* the first, which sticks */
    size_t length;
    char pending[1 << 16];
};

void writer_text(struct row_writer *writer, const char *text); /* NULL: an empty cell */
void writer_number(struct row_writer *writer, float number);   /* NaN: an empty cell */
void writer_double(struct row_writer *writer, double number);  /* finite */
void writer_end_row(struct row_writer *writer);

/* Writes what is pending. With `last`, it also closes the JSON and releases the names. */
saep_status writer_flush(struct row_writer *writer, bool last);

#endif
