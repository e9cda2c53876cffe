#include "report/sheet.h"

#include <math.h>
#include <string.h>

#define FIRST_SHADE 3
#define DARKEST_PERCENT 60

int cell_shade(double share) {
    return share > 0 ? FIRST_SHADE + (int)ceil(fmin(share, 1) * DARKEST_PERCENT) : CELL_PLAIN;
}

void sheet_cell(struct sheet *sheet, int style, const char *format, ...) {
    const char mark = (char)style;
    buffer_add(&sheet->cells, &mark, 1);
    va_list values;
    va_start(values, format);
    buffer_print_list(&sheet->cells, format, values);
    va_end(values);
    buffer_add(&sheet->cells, "", 1);
    sheet->cell_count++;
}

void sheet_header(struct sheet *sheet, const char *const *titles) {
    for (int column = 0; column < sheet->columns; column++)
        sheet_cell(sheet, CELL_PLAIN, "%s", titles[column]);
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

static void html_open(const struct sheet *sheet, struct buffer *out) {
    wrap(out, MARKUP_HTML, "<h3>", sheet->title.bytes, "</h3>\n");
    buffer_text(out, "<div class=\"scroll\" tabindex=\"0\"><table>\n");
}

static void html_cell(const struct sheet *sheet, struct cell cell, struct buffer *out) {
    const char *tag = cell.row == 0 || cell.column == 0 ? "th" : "td";
    if (cell.column == 0)
        buffer_text(out, cell.row == 0       ? "<tr class=\"head\">"
                         : cell.opens_footer ? "<tr class=\"foot\">"
                                             : "<tr>");
    buffer_print(out, "<%s%s", tag, cell.column < sheet->left_columns ? " class=\"words\"" : "");
    if (cell.style >= FIRST_SHADE)
        buffer_print(out, " style=\"background:rgb(47 127 214/%d%%)\"", cell.style - FIRST_SHADE);
    const bool bold = cell.style == CELL_BOLD;
    wrap(out, MARKUP_HTML, bold ? "><b>" : ">", cell.text, bold ? "</b>" : "");
    buffer_print(out, "</%s>%s", tag, cell.last ? "</tr>\n" : "");
}

static void html_close(const struct sheet *sheet, struct buffer *out) {
    buffer_text(out, "</table></div>\n");
    wrap(out, MARKUP_HTML, "<p class=\"note\">", sheet->note.bytes, "</p>\n");
}

static void markdown_open(const struct sheet *sheet, struct buffer *out) {
    wrap(out, MARKUP_MARKDOWN, "## ", sheet->title.bytes, "\n\n");
}

static void markdown_cell(const struct sheet *sheet, struct cell cell, struct buffer *out) {
    const bool bold = cell.style == CELL_BOLD;
    wrap(out, MARKUP_MARKDOWN, bold ? "| **" : "| ", cell.text, bold ? "** " : " ");
    buffer_text(out, cell.last ? "|\n" : "");
    if (cell.row > 0 || !cell.last)
        return;
    for (int column = 0; column < sheet->columns; column++)
        buffer_text(out, column < sheet->left_columns ? "|---" : "|--:");
    buffer_text(out, "|\n");
}

static void markdown_close(const struct sheet *sheet, struct buffer *out) {
    wrap(out, MARKUP_MARKDOWN, "\n", sheet->note.bytes, "\n");
    buffer_text(out, "\n");
}

static void latex_open(const struct sheet *sheet, struct buffer *out) {
    buffer_text(out, "\\begin{table*}[tp]\n\\centering\\scriptsize\\setlength{\\tabcolsep}{3pt}\n");
    wrap(out, MARKUP_LATEX, "\\caption{", sheet->title.bytes, "}\n");
    buffer_text(out, "\\begin{tabular}{");
    for (int column = 0; column < sheet->columns; column++)
        buffer_text(out, column < sheet->left_columns ? "l" : "r");
    buffer_text(out, "}\n\\hline\n");
}

static void latex_cell(const struct sheet *sheet, struct cell cell, struct buffer *out) {
    (void)sheet;
    if (cell.column == 0 && (cell.row == 1 || cell.opens_footer))
        buffer_text(out, "\\hline\n");
    const bool bold = cell.style == CELL_BOLD;
    wrap(out, MARKUP_LATEX, bold ? "\\textbf{" : "", cell.text, bold ? "}" : "");
    buffer_text(out, cell.last ? " \\\\\n" : " & ");
}

static void latex_close(const struct sheet *sheet, struct buffer *out) {
    buffer_text(out, "\\hline\n\\end{tabular}\n");
    wrap(out, MARKUP_LATEX, "\\par\\smallskip ", sheet->note.bytes, "\n");
    buffer_text(out, "\\end{table*}\n\n");
}

static const struct {
    void (*open)(const struct sheet *sheet, struct buffer *out);
    void (*cell)(const struct sheet *sheet, struct cell cell, struct buffer *out);
    void (*close)(const struct sheet *sheet, struct buffer *out);
} writers[MARKUP_COUNT] = {
    [MARKUP_HTML] = {html_open, html_cell, html_close},
    [MARKUP_MARKDOWN] = {markdown_open, markdown_cell, markdown_close},
    [MARKUP_LATEX] = {latex_open, latex_cell, latex_close},
};

void sheet_write(const struct sheet *sheet, enum markup markup, struct buffer *out) {
    out->failed |= sheet->cells.failed || sheet->title.failed || sheet->note.failed;
    if (out->failed)
        return;
    writers[markup].open(sheet, out);
    const int footer = sheet->cell_count / sheet->columns - sheet->footer_rows;
    const char *next = sheet->cells.bytes;
    for (int i = 0; i < sheet->cell_count; i++) {
        const struct cell cell = {.style = *next,
                                  .row = i / sheet->columns,
                                  .column = i % sheet->columns,
                                  .last = (i + 1) % sheet->columns == 0,
                                  .opens_footer = i / sheet->columns == footer,
                                  .text = next + 1};
        writers[markup].cell(sheet, cell, out);
        next += strlen(next) + 1;
    }
    writers[markup].close(sheet, out);
}

void sheet_free(struct sheet *sheet) {
    buffer_free(&sheet->title);
    buffer_free(&sheet->note);
    buffer_free(&sheet->cells);
}
