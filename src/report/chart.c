#include "report/chart.h"

#include "base/memory.h"
#include "report/page.h"

#include <math.h>

#define LEGEND_LINE 17.0
#define LEGEND_LABEL_ROOM 160.0
#define GUTTER 16.0

struct panel *chart_panel(struct chart *chart, const char *format, ...) {
    if (!memory_reserve(&chart->panels, &chart->capacity, chart->count + 1, sizeof(struct panel))) {
        chart->spare.body.failed = true;
        return &chart->spare;
    }
    struct panel *panel = &chart->panels[chart->count++];
    *panel = (struct panel){.width = PANEL_WIDTH, .top = 26, .legend_x = INFINITY};
    BUFFER_PRINT_REST(&panel->title, format);
    if (!panel->title.failed)
        draw_text(panel, (struct point){2, 12},
                  (struct text_style){.bold = true, .room = PANEL_WIDTH * 0.9}, "%s",
                  panel->title.bytes);
    return panel;
}

static bool chart_failed(const struct chart *chart) {
    bool failed = chart->spare.body.failed || chart->title.failed || chart->caption.failed;
    for (size_t i = 0; i < chart->count; i++)
        failed |= chart->panels[i].body.failed || chart->panels[i].title.failed;
    return failed;
}

/* Ends the opening tag of an <svg>. */
static void write_viewport(struct buffer *out, struct point size, const char *label) {
    buffer_print(out,
                 " width=\"%.0f\" height=\"%.0f\" viewBox=\"0 0 %.0f %.0f\" font-size=\"%g\" "
                 "font-family=\"Helvetica,Arial,sans-serif\" role=\"img\" aria-label=\"",
                 size.x, size.y, size.x, size.y, FONT_SIZE);
    markup_text(out, MARKUP_HTML, label);
    buffer_text(out, "\">\n");
}

void chart_write_html(const struct chart *chart, struct buffer *out) {
    out->failed |= chart_failed(chart);
    if (out->failed)
        return;
    buffer_text(out, "<figure>");
    if (chart->title.bytes)
        page_element(out, "h3", "%s", chart->title.bytes);
    const bool wide = chart->count && chart->panels[0].width > PANEL_WIDTH;
    buffer_print(out, "<div %s>\n", wide ? "class=\"scroll\" tabindex=\"0\"" : "class=\"panels\"");
    for (size_t i = 0; i < chart->count; i++) {
        const struct panel *panel = &chart->panels[i];
        buffer_text(out, "<svg");
        write_viewport(out, (struct point){panel->width, panel->height}, panel->title.bytes);
        buffer_add(out, panel->body.bytes, panel->body.length);
        buffer_text(out, "</svg>\n");
    }
    buffer_text(out, "</div><figcaption class=\"note\">");
    markup_text(out, MARKUP_HTML, chart->caption.bytes);
    buffer_text(out, "</figcaption></figure>\n");
}

void chart_write_svg(const struct chart *chart, struct buffer *out) {
    out->failed |= chart_failed(chart);
    if (out->failed)
        return;
    struct point cell = {0, 0};
    for (size_t i = 0; i < chart->count; i++)
        cell = (struct point){fmax(cell.x, chart->panels[i].width + GUTTER),
                              fmax(cell.y, chart->panels[i].height + GUTTER)};
    const size_t columns = CLAMP(chart->count, 1, (size_t)chart->columns);
    const size_t rows = (chart->count + columns - 1) / columns;
    const struct point size = {cell.x * (double)columns, cell.y * (double)rows};
    buffer_text(out, "<svg xmlns=\"http://www.w3.org/2000/svg\" color=\"#1c2128\"");
    write_viewport(out, size, chart->title.bytes);
    buffer_text(out, "<desc>");
    markup_text(out, MARKUP_HTML, chart->caption.bytes);
    buffer_text(out, "</desc>\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n");
    for (size_t i = 0; i < chart->count; i++) {
        const size_t row = i / columns, column = i % columns;
        buffer_print(out, "<g transform=\"translate(%.0f %.0f)\">\n",
                     cell.x * (double)column + GUTTER / 2, cell.y * (double)row + GUTTER / 2);
        buffer_add(out, chart->panels[i].body.bytes, chart->panels[i].body.length);
        buffer_text(out, "</g>\n");
    }
    buffer_text(out, "</svg>\n");
}

void chart_free(struct chart *chart) {
    for (size_t i = 0; i < chart->count; i++) {
        buffer_free(&chart->panels[i].body);
        buffer_free(&chart->panels[i].title);
    }
    free(chart->panels);
    buffer_free(&chart->title);
    buffer_free(&chart->caption);
}

/* After Okabe and Ito's colours for colour-blind readers, at a lightness that shows on both white
 * and black. The first, grey, suits a baseline. */
const char *palette(int index) {
    static const char *const colours[PALETTE_SIZE] = {"#7d8590", "#e69f00", "#009e73", "#2f7fd6",
                                                      "#d55e00", "#cc79a7", "#56b4e9", "#8e6bd0"};
    return colours[(size_t)index % PALETTE_SIZE];
}

void draw_text(struct panel *panel, struct point at, struct text_style style, const char *format,
               ...) {
    static const char *const anchors[] = {"", " text-anchor=\"middle\"", " text-anchor=\"end\""};
    struct buffer *out = &panel->body;
    SCOPED(buffer_free) struct buffer text = {0};
    BUFFER_PRINT_REST(&text, format);
    out->failed |= text.failed;
    if (out->failed)
        return;
    buffer_print(out, "<text x=\"%.1f\" y=\"%.1f\" fill=\"" INK "\"%s%s%s", at.x,
                 at.y + 0.35 * FONT_SIZE, anchors[style.anchor],
                 style.faint ? " opacity=\".75\"" : "", style.bold ? " font-weight=\"bold\"" : "");
    if (style.angle != 0)
        buffer_print(out, " transform=\"rotate(%g %.1f %.1f)\"", style.angle, at.x, at.y);
    buffer_text(out, ">");
    const double ems = style.room > 0 ? style.room / FONT_SIZE : INFINITY;
    markup_fitted(out, text.bytes, ems);
    if (text_ems(text.bytes) > ems + 0.01) {
        buffer_text(out, "<title>");
        markup_text(out, MARKUP_HTML, text.bytes);
        buffer_text(out, "</title>");
    }
    buffer_text(out, "</text>\n");
}

void draw_stroke_attributes(struct panel *panel, struct stroke stroke) {
    buffer_print(&panel->body, " stroke=\"%s\" stroke-width=\"%g\" stroke-opacity=\"%g\"%s",
                 stroke.colour, stroke.width, stroke.opacity,
                 stroke.dashed ? " stroke-dasharray=\"4 3\"" : "");
}

void draw_line(struct panel *panel, struct point from, struct point to, struct stroke stroke) {
    buffer_print(&panel->body, "<path d=\"M%.1f %.1fL%.1f %.1f\"", from.x, from.y, to.x, to.y);
    draw_stroke_attributes(panel, stroke);
    buffer_text(&panel->body, "/>\n");
}

void draw_box(struct panel *panel, struct point corner, struct point size, const char *colour,
              double opacity) {
    buffer_print(&panel->body,
                 "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"%s\" "
                 "fill-opacity=\"%g\"/>\n",
                 corner.x, corner.y, fmax(size.x, 0), fmax(size.y, 0), colour, opacity);
}

void draw_mark(struct panel *panel, struct point at, struct mark mark) {
    static const char *const shapes[] = {
        "m-3 -3h6v6h-6z",                                   /* square */
        "m0 -4l3.8 6.6h-7.6z",                              /* triangle */
        "m0 -4.2l4.2 4.2l-4.2 4.2l-4.2 -4.2z",              /* diamond */
        "m-3.3 0a3.3 3.3 0 1 0 6.6 0a3.3 3.3 0 1 0 -6.6 0", /* circle */
        "m0 4l3.8 -6.6h-7.6z",                              /* triangle, point down */
    };
    const char *colour = palette(mark.style);
    buffer_print(&panel->body,
                 "<path transform=\"translate(%.1f %.1f)%s\" d=\"%s\" fill=\"%s\" stroke=\"%s\" "
                 "stroke-width=\"%g\"/>\n",
                 at.x, at.y, panel->crowded ? " scale(.7)" : "",
                 shapes[(size_t)mark.style % COUNT_OF(shapes)], mark.hollow ? "none" : colour,
                 colour, mark.hollow ? 1.5 : 0.8);
}

struct point draw_legend_entry(struct panel *panel, const char *label) {
    const double width = 24 + fmin(text_ems(label) * FONT_SIZE, LEGEND_LABEL_ROOM);
    if (panel->legend_x + width > panel->width) {
        panel->legend_x = 2;
        panel->top += LEGEND_LINE;
    }
    const struct point symbol = {panel->legend_x + 5, panel->top - LEGEND_LINE + 5};
    draw_text(panel, (struct point){symbol.x + 9, symbol.y},
              (struct text_style){.room = LEGEND_LABEL_ROOM}, "%s", label);
    panel->legend_x += width;
    return symbol;
}
