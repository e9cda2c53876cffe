#include "report/axis.h"
#include "report/study_figures.h"

#define ROW_HEIGHT 22.0
#define VALUE_ROOM 36.0

static const struct method *method_of(const struct results *results, const struct ranking *ranking,
                                      int place) {
    return &results->methods.items[ranking->methods[place].method];
}

static double row_middle(double top, int place) {
    return top + (place + 0.5) * ROW_HEIGHT;
}

/* Names the rows, and returns where the plot may begin. */
static double draw_row_labels(struct panel *panel, const struct results *results,
                              const struct ranking *ranking) {
    double width = 0;
    for (int i = 0; i < ranking->count; i++)
        width = fmax(width, text_ems(method_of(results, ranking, i)->label) * FONT_SIZE);
    for (int i = 0; i < ranking->count; i++)
        draw_text(panel, (struct point){width + 4, row_middle(panel->top, i)},
                  (struct text_style){.anchor = ANCHOR_END}, "%s",
                  method_of(results, ranking, i)->label);
    return width + 14;
}

static void draw_interval(struct panel *panel, double from, double to, double y,
                          const char *colour) {
    const struct stroke stroke = {colour, 1.6, 1, false};
    draw_line(panel, (struct point){from, y}, (struct point){to, y}, stroke);
    draw_line(panel, (struct point){from, y - 4}, (struct point){from, y + 4}, stroke);
    draw_line(panel, (struct point){to, y - 4}, (struct point){to, y + 4}, stroke);
}

static void friedman_panel(const struct results *results, const struct ranking *ranking,
                           struct chart *chart) {
    struct panel *panel = chart_panel(chart, "Average rank");
    const double half = ranking->friedman.critical_difference / 2;
    const double top = panel->top, bottom = top + ranking->count * ROW_HEIGHT;
    struct range range = {1, ranking->count};
    double baseline = 1;
    for (int i = 0; i < ranking->count; i++) {
        const double average = ranking->methods[i].average;
        range_include(&range, average - half);
        range_include(&range, average + half);
        baseline = ranking->methods[i].method == results->methods.baseline ? average : baseline;
    }
    const struct axis axis = {range, ceil((range.high - range.low) / 12),
                              draw_row_labels(panel, results, ranking), PANEL_WIDTH - VALUE_ROOM,
                              .ticks = {1, ranking->count}};
    const double left = axis_at(&axis, baseline - half), right = axis_at(&axis, baseline + half);
    draw_box(panel, (struct point){left, top}, (struct point){right - left, bottom - top}, INK,
             0.06);
    draw_horizontal_axis(panel, &axis, top, bottom, "Rank (1 is best)");
    for (int i = 0; i < ranking->count; i++) {
        const double average = ranking->methods[i].average;
        const double y = row_middle(top, i);
        const struct mark mark = method_mark(method_of(results, ranking, i));
        draw_interval(panel, axis_at(&axis, average - half), axis_at(&axis, average + half), y,
                      palette(mark.style));
        draw_mark(panel, (struct point){axis_at(&axis, average), y}, mark);
        draw_text(panel, (struct point){PANEL_WIDTH - 2, y},
                  (struct text_style){.anchor = ANCHOR_END}, "%.2f", average);
    }
}

/* The palette, starting after its grey; then again, paler. */
static void draw_data_box(struct panel *panel, struct point corner, struct point size, int data) {
    draw_box(panel, corner, size, palette(data + 1), data / PALETTE_SIZE % 2 ? 0.45 : 1);
}

static void aggregated_panel(const struct results *results, const struct ranking *ranking,
                             struct chart *chart) {
    struct panel *panel = chart_panel(chart, "Aggregated rank");
    const double top = panel->top, bottom = top + ranking->count * ROW_HEIGHT;
    struct range range = {0, 1};
    for (int i = 0; i < ranking->count; i++)
        range_include(&range, ranking->methods[i].sum);
    const struct axis axis =
        axis_fit(range, 1, draw_row_labels(panel, results, ranking), PANEL_WIDTH - VALUE_ROOM);
    draw_horizontal_axis(panel, &axis, top, bottom, "Sum of ranks (less is better)");
    for (int i = 0; i < ranking->count; i++) {
        const double y = row_middle(top, i);
        double sum = 0;
        for (int data = 0; data < results->data_count; data++) {
            const double left = axis_at(&axis, sum);
            sum += ranking->ranks[(size_t)data * (size_t)ranking->count + (size_t)i];
            const double width = axis_at(&axis, sum) - left;
            draw_data_box(panel, (struct point){left, y - 7},
                          (struct point){fmax(width - 0.7, 0.7 * width), 14}, data);
        }
        draw_text(panel, (struct point){PANEL_WIDTH - 2, y},
                  (struct text_style){.anchor = ANCHOR_END}, "%.1f", sum);
    }
    panel->top = panel->height + 4;
    for (int data = 0; data < results->data_count; data++) {
        const struct point at = draw_legend_entry(panel, results->data[data].name);
        draw_data_box(panel, (struct point){at.x - 5, at.y - 5}, (struct point){10, 10}, data);
    }
    panel->height = panel->top;
}

void rank_chart(const struct results *results, const struct ranking *ranking, struct chart *chart) {
    const struct friedman *test = &ranking->friedman;
    chart->columns = 2;
    buffer_print(&chart->title, "Ranks by %s", quantity_kind(ranking->quantity)->key);
    buffer_print(&chart->caption,
                 "Each bar is one Nemenyi critical difference long (%.2f at 5%%), so methods whose "
                 "bars do not overlap differ; the shading follows %s's. ",
                 test->critical_difference,
                 results->methods.items[results->methods.baseline].label);
    if (isnan(test->f_p))
        buffer_text(&chart->caption, "One data set is too few for the Friedman test to tell the "
                                     "methods apart: see the t-tests over the folds.");
    else
        buffer_print(&chart->caption,
                     "Friedman's test %s at 5%% that all methods rank alike: p = %.2g (in Iman and "
                     "Davenport's form, %.2g).",
                     test->p < SIGNIFICANCE ? "rejects" : "does not reject", test->p, test->f_p);
    friedman_panel(results, ranking, chart);
    aggregated_panel(results, ranking, chart);
}
