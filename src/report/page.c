#include "report/page.h"

#include "report/grid.h"

#include <string.h>

static const char style[] =
    ":root{color-scheme:light dark;--paper:#fff;--ink:#1c2128;--faint:#59636e;--rule:#d1d9e0}\n"
    "@media screen and (prefers-color-scheme:dark){"
    ":root{--paper:#12161c;--ink:#e2e8ef;--faint:#a0aab5;--rule:#3a424c}}\n"
    "*{box-sizing:border-box}\n"
    "body{margin:0 auto;padding:1.5rem 1rem 3rem;max-width:70rem;background:var(--paper);"
    "color:var(--ink);font:16px/1.5 system-ui,Helvetica,Arial,sans-serif;overflow-wrap:anywhere;"
    "-webkit-text-size-adjust:100%}\n"
    "h1{font-size:1.7rem;line-height:1.2;margin:0 0 .6rem}\n"
    "h2{font-size:1.3rem;margin:2.6rem 0 0;padding-bottom:.2rem;"
    "border-bottom:1px solid var(--rule)}\n"
    "h3{font-size:1rem;margin:1.6rem 0 .5rem}\n"
    "p,figcaption{max-width:48rem}\n"
    ".note,footer{color:var(--faint);font-size:.85rem;margin:.5rem 0}\n"
    "footer{margin-top:3rem}\n"
    "figure{margin:1.2rem 0 0}\n"
    "summary{cursor:pointer;margin-top:.8rem}\n"
    ".scroll{overflow-x:auto}\n"
    /* A drawing that does not fit opens on its last rounds, where most members are. */
    "figure .scroll{direction:rtl}\n"
    ".scroll svg{display:block;direction:ltr;margin-right:auto}\n"
    ".panels{display:grid;gap:1rem 2.5rem;"
    "grid-template-columns:repeat(auto-fill,minmax(min(100%,23rem),1fr))}\n"
    ".panels svg,.panels img{width:100%;max-width:31rem;height:auto}\n"
    "#threshold svg{touch-action:none;cursor:pointer;user-select:none}\n"
    "#threshold input{width:min(100%,31rem);margin:.6rem 0 0}\n"
    "h2+.scroll{margin-top:1rem}\n"
    ".paper{fill:var(--paper)}\n"
    "table{border-collapse:collapse;font-size:.85rem;font-variant-numeric:tabular-nums;"
    "border-block:1.5px solid var(--ink);overflow-wrap:normal}\n"
    "th,td{padding:.25rem .4rem;text-align:right;white-space:nowrap;font-weight:400}\n"
    ".words{text-align:left}\n"
    "td.words:last-child{white-space:normal;min-width:16rem}\n"
    "th{max-width:min(18rem,45vw);overflow:hidden;text-overflow:ellipsis}\n"
    "th:hover{white-space:normal;overflow-wrap:anywhere}\n"
    "th:first-child{position:sticky;left:0;background:var(--paper)}\n"
    ".head th{font-weight:600;border-bottom:1px solid var(--faint)}\n"
    ".foot>*{border-top:1px solid var(--faint)}\n"
    "@media (max-width:36rem){table{font-size:.75rem}th,td{padding:.2rem .3rem}"
    ".head th{white-space:normal;vertical-align:bottom}}\n"
    "@media print{figure,table{break-inside:avoid}}\n";

/* The page runs no script but ours and loads nothing; the policy holds it to that whatever the data
 * says. */
void page_open(struct buffer *out, const char *title) {
    buffer_text(out, "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
                     "<meta http-equiv=\"Content-Security-Policy\" "
                     "content=\"default-src 'none';img-src data:;style-src "
                     "'unsafe-inline';script-src '" PAGE_SCRIPT_HASH "'\">\n"
                     "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n");
    page_element(out, "title", "%s", title);
    buffer_print(out, "<style>\n%s</style></head><body>\n", style);
    page_element(out, "h1", "%s", title);
}

void page_element(struct buffer *out, const char *tag, const char *format, ...) {
    SCOPED(buffer_free) struct buffer text = {0};
    BUFFER_PRINT_REST(&text, format);
    out->failed |= text.failed;
    if (!out->failed) {
        buffer_print(out, "<%s>", tag);
        markup_text(out, MARKUP_HTML, text.bytes);
        buffer_print(out, "</%s>\n", tag);
    }
}

void page_options(struct buffer *out, const struct option_list *options) {
    if (!options->count)
        return;
    SCOPED(grid_free) struct grid grid = {.columns = 2, .left_columns = 2};
    GRID_HEADER(&grid, "Option", "Value");
    for (size_t i = 0; i < options->count; i++) {
        if (strcmp(options->items[i].name, DESIGNS_OPTION) == 0)
            continue;
        grid_cell(&grid, CELL_PLAIN, "%s", options->items[i].name);
        grid_cell(&grid, CELL_PLAIN, "%s", options->items[i].value);
    }
    buffer_text(out, "<details><summary>Options</summary>\n");
    grid_write(&grid, MARKUP_HTML, out);
    buffer_text(out, "</details>\n");
}

void page_close(struct buffer *out) {
    buffer_text(out, "<footer>Made by saep " SAEP_VERSION "</footer>\n</body></html>\n");
}
