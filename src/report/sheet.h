/* A table for people, written as HTML, Markdown or LaTeX. */
#ifndef SAEP_REPORT_SHEET_H
#define SAEP_REPORT_SHEET_H

#include "report/markup.h"

/* The first row is the header. All text is plain, and is escaped when written. */
struct sheet {
    int columns;
    int left_columns; /* aligned left, as words are */
    int footer_rows;  /* set apart by a rule */
    struct buffer title, note;
    struct buffer cells; /* each a style byte, its text and a 0 */
    int cell_count;
};

/* A style is CELL_PLAIN, CELL_BOLD, or a shade, which only HTML shows. */
enum { CELL_PLAIN = 1, CELL_BOLD = 2 };
int cell_shade(double share);

/* Row by row. */
void sheet_cell(struct sheet *sheet, int style, const char *format, ...) PRINTF_LIKE(3, 4);

/* The header row, from `columns` texts. */
void sheet_header(struct sheet *sheet, const char *const *titles);
#define SHEET_HEADER(sheet, ...) sheet_header(sheet, (const char *const[]){__VA_ARGS__})

/* A failed allocation in the sheet passes to `out`. */
void sheet_write(const struct sheet *sheet, enum markup markup, struct buffer *out);
void sheet_free(struct sheet *sheet);

#endif
