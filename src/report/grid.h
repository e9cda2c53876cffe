/* A table for people, written as HTML, Markdown or LaTeX. */
#ifndef SAEP_REPORT_GRID_H
#define SAEP_REPORT_GRID_H

#include "report/markup.h"

/* The first row is the header. All text is plain, and is escaped when written. */
struct grid {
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
void grid_cell(struct grid *grid, int style, const char *format, ...) PRINTF_LIKE(3, 4);

/* The header row, from `columns` texts. */
void grid_header(struct grid *grid, const char *const *titles);
#define GRID_HEADER(grid, ...) grid_header(grid, (const char *const[]){__VA_ARGS__})

/* A failed allocation in the grid passes to `out`. */
void grid_write(const struct grid *grid, enum markup markup, struct buffer *out);
void grid_free(struct grid *grid);

#endif
