#include "report/grid.h"

#include <math.h>
#include <string.h>

#define FIRST_SHADE 3
#define DARKEST_PERCENT 60

int cell_shade(double share) {
    return share > 0 ? FIRST_SHADE + (int)ceil(fmin(share, 1) * DARKEST_PERCENT) : CELL_PLAIN;
}

void grid_cell(struct grid *grid, int style, const char *format, ...) {
    const char mark = (char)style;
    buffer_add(&grid->cells, &mark, 1);
    BUFFER_PRINT_REST(&grid->cells, format);
    buffer_add(&grid->cells, "", 1);
    grid->cell_count++;
}

void grid_header(struct grid *grid, const char *const *titles) {
    for (int column = 0; column < grid->columns; column++)
        grid_cell(grid, CELL_PLAIN, "%s", titles[column]);
}

struct cell {
    int style, row, column;
    bool last, opens_footer;
    const char *text;
};

static void wrap(struct buffer *out, enum markup markup, const char *before, const char *text,
                 const char *after) {
    if (!text)
        return;
    buffer_text(out, before);
    markup_text(out, markup, text);
    buffer_text(out, after);
}

static void html_open(const struct grid *grid, struct buffer *out) {
    wrap(out, MARKUP_HTML, "<h3>", grid->title.bytes, "</h3>\n");
    buffer_text(out, "<div class=\"scroll\" tabindex=\"0\"><table>\n");
}

static void html_cell(const struct grid *grid, struct cell cell, struct buffer *out) {
    const char *tag = cell.row == 0 || cell.column == 0 ? "th" : "td";
    if (cell.column == 0)
        buffer_text(out, cell.row == 0       ? "<tr class=\"head\">"
                         : cell.opens_footer ? "<tr class=\"foot\">"
                                             : "<tr>");
    buffer_print(out, "<%s%s", tag, cell.column < grid->left_columns ? " class=\"words\"" : "");
    if (cell.style >= FIRST_SHADE)
        buffer_print(out, " style=\"background:rgb(47 127 214/%d%%)\"", cell.style - FIRST_SHADE);
    const bool bold = cell.style == CELL_BOLD;
    wrap(out, MARKUP_HTML, bold ? "><b>" : ">", cell.text, bold ? "</b>" : "");
    buffer_print(out, "</%s>%s", tag, cell.last ? "</tr>\n" : "");
}

static void html_close(const struct grid *grid, struct buffer *out) {
    buffer_text(out, "</table></div>\n");
    wrap(out, MARKUP_HTML, "<p class=\"note\">", grid->note.bytes, "</p>\n");
}

static void markdown_open(const struct grid *grid, struct buffer *out) {
    wrap(out, MARKUP_MARKDOWN, "## ", grid->title.bytes, "\n\n");
}

static void markdown_cell(const struct grid *grid, struct cell cell, struct buffer *out) {
    const bool bold = cell.style == CELL_BOLD;
    wrap(out, MARKUP_MARKDOWN, bold ? "| **" : "| ", cell.text, bold ? "** " : " ");
    buffer_text(out, cell.last ? "|\n" : "");
    if (cell.row > 0 || !cell.last)
        return;
    for (int column = 0; column < grid->columns; column++)
        buffer_text(out, column < grid->left_columns ? "|---" : "|--:");
    buffer_text(out, "|\n");
}

static void markdown_close(const struct grid *grid, struct buffer *out) {
    wrap(out, MARKUP_MARKDOWN, "\n", grid->note.bytes, "\n");
    buffer_text(out, "\n");
}

static void latex_open(const struct grid *grid, struct buffer *out) {
    buffer_text(out, "\\begin{table*}[tp]\n\\centering\\scriptsize\\setlength{\\tabcolsep}{3pt}\n");
    wrap(out, MARKUP_LATEX, "\\caption{", grid->title.bytes, "}\n");
    buffer_text(out, "\\begin{tabular}{");
    for (int column = 0; column < grid->columns; column++)
        buffer_text(out, column < grid->left_columns ? "l" : "r");
    buffer_text(out, "}\n\\hline\n");
}

static void latex_cell(const struct grid *grid, struct cell cell, struct buffer *out) {
    (void)grid;
    if (cell.column == 0 && (cell.row == 1 || cell.opens_footer))
        buffer_text(out, "\\hline\n");
    const bool bold = cell.style == CELL_BOLD;
    wrap(out, MARKUP_LATEX, bold ? "\\textbf{" : "", cell.text, bold ? "}" : "");
    buffer_text(out, cell.last ? " \\\\\n" : " & ");
}

static void latex_close(const struct grid *grid, struct buffer *out) {
    buffer_text(out, "\\hline\n\\end{tabular}\n");
    wrap(out, MARKUP_LATEX, "\\par\\smallskip ", grid->note.bytes, "\n");
    buffer_text(out, "\\end{table*}\n\n");
}

static const struct {
    void (*open)(const struct grid *grid, struct buffer *out);
    void (*cell)(const struct grid *grid, struct cell cell, struct buffer *out);
    void (*close)(const struct grid *grid, struct buffer *out);
} writers[MARKUP_COUNT] = {
    [MARKUP_HTML] = {html_open, html_cell, html_close},
    [MARKUP_MARKDOWN] = {markdown_open, markdown_cell, markdown_close},
    [MARKUP_LATEX] = {latex_open, latex_cell, latex_close},
};

void grid_write(const struct grid *grid, enum markup markup, struct buffer *out) {
    out->failed |= grid->cells.failed || grid->title.failed || grid->note.failed;
    if (out->failed)
        return;
    writers[markup].open(grid, out);
    const int footer = grid->cell_count / grid->columns - grid->footer_rows;
    const char *next = grid->cells.bytes;
    for (int i = 0; i < grid->cell_count; i++) {
        const struct cell cell = {.style = *next,
                                  .row = i / grid->columns,
                                  .column = i % grid->columns,
                                  .last = (i + 1) % grid->columns == 0,
                                  .opens_footer = i / grid->columns == footer,
                                  .text = next + 1};
        writers[markup].cell(grid, cell, out);
        next += strlen(next) + 1;
    }
    writers[markup].close(grid, out);
}

void grid_free(struct grid *grid) {
    buffer_free(&grid->title);
    buffer_free(&grid->note);
    buffer_free(&grid->cells);
}
