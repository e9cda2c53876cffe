/* Rows of cells, streamed as CSV to a file or standard output, or as JSON objects. */
#ifndef SAEP_CLI_SHEET_H
#define SAEP_CLI_SHEET_H

#include "cli.h"

/* Set the first three fields. The first row holds the columns' names. */
struct sheet {
    const char *path; /* NULL: standard output */
    bool json, keep_formulas;
    saep_output *file; /* opened by the first write; the caller commits and frees it */
    size_t rows, column, neutralised; /* rows: those ended, the first included */
    json_t *names;
    saep_error failure; /* the first, which sticks */
    size_t length;
    char pending[1 << 16];
};

void sheet_text(struct sheet *sheet, const char *text); /* NULL: an empty cell */
void sheet_number(struct sheet *sheet, float number);   /* NaN: an empty cell */
void sheet_double(struct sheet *sheet, double number);  /* finite */
void sheet_end_row(struct sheet *sheet);

/* Writes what is pending. With `last`, it also closes the JSON and releases the names. */
saep_status sheet_flush(struct sheet *sheet, bool last);

#endif
