/* Drawing in SVG. A chart is a few panels: a page lets them flow, a file sets them in a grid. */
#ifndef SAEP_REPORT_CHART_H
#define SAEP_REPORT_CHART_H

#include "report/markup.h"

#define PANEL_WIDTH 380.0 /* about a phone's */
#define FONT_SIZE 12.0
#define INK "currentColor"
#define PALETTE_SIZE 8

struct panel {
    struct buffer body, title;
    double width, height;
    double top; /* the first free line, below the title and the legend */
    double legend_x;
    bool crowded; /* marks are drawn smaller */
};

struct chart {
    struct buffer title, caption; /* plain text; a page needs no title */
    int columns;
    struct panel *panels, spare;
    size_t count, capacity;
};

/* Valid until the next call. Never NULL: after a failed allocation it is a panel that stays empty,
 * and the failure passes to what the chart is written into. The caller sets its height. */
struct panel *chart_panel(struct chart *chart, const char *format, ...) PRINTF_LIKE(2, 3);
void chart_write_html(const struct chart *chart, struct buffer *out);
void chart_write_svg(const struct chart *chart, struct buffer *out);
void chart_free(struct chart *chart);

struct point {
    double x, y;
};

enum anchor { ANCHOR_START, ANCHOR_MIDDLE, ANCHOR_END };

/* Text is centred on the point's height. */
struct text_style {
    enum anchor anchor;
    double angle;
    double room; /* longer text is cut short, and shown whole on hovering; 0: any length */
    bool faint, bold;
};

struct stroke {
    const char *colour;
    double width, opacity;
    bool dashed;
};

/* A colour and a shape that go together, so that neither alone has to be told apart. */
struct mark {
    int style;
    bool hollow;
};

const char *palette(int index);
void draw_text(struct panel *panel, struct point at, struct text_style style, const char *format,
               ...) PRINTF_LIKE(4, 5);
void draw_stroke_attributes(struct panel *panel, struct stroke stroke);
void draw_line(struct panel *panel, struct point from, struct point to, struct stroke stroke);
void draw_box(struct panel *panel, struct point corner, struct point size, const char *colour,
              double opacity);
void draw_mark(struct panel *panel, struct point at, struct mark mark);

/* Adds an entry to the legend under the title, and returns where its symbol goes. */
struct point draw_legend_entry(struct panel *panel, const char *label);

#endif
