#include "report/axis.h"
#include "report/study_figures.h"

#define NAME_ROOM 110.0

/* What a panel shows: one quantity, for the methods with uniform or with learned weights. */
struct panel_view {
    const struct results *results;
    enum quantity quantity;
    bool learned, less_baseline;
};

static double least_step(enum quantity quantity) {
    return pow(10, -quantity_kind(quantity)->decimals);
}

static bool view_has(const struct panel_view *view, int index) {
    const struct method *method = &view->results->methods.items[index];
    return method->principal && method->learned_weights == view->learned &&
           !(view->less_baseline && index == view->results->methods.baseline);
}

static double view_value(const struct panel_view *view, int data, int method) {
    const struct results *results = view->results;
    const double base =
        results_shown(results, data, results->methods.baseline, view->quantity).mean;
    return results_shown(results, data, method, view->quantity).mean -
           (view->less_baseline ? base : 0);
}

/* Over both kinds of weights, so that their panels share a scale. */
static struct range view_range(const struct panel_view *view) {
    const bool from_zero = view->quantity != QUANTITY_ACCURACY || view->less_baseline;
    struct range range = from_zero ? (struct range){0, 0} : RANGE_EMPTY;
    for (int method = 0; method < view->results->methods.count; method++)
        for (int data = 0; data < view->results->data_count; data++)
            if (view->results->methods.items[method].principal)
                range_include(&range, view_value(view, data, method));
    return range;
}

static void draw_legend_mark(struct panel *panel, const struct method *method) {
    draw_mark(panel, draw_legend_entry(panel, method->label), method_mark(method));
}

/* Level where they fit, else on end; every other slot is shaded to lead the eye. */
static void draw_data_names(struct panel *panel, const struct results *results,
                            const struct axis *vertical, double slot) {
    double widest = 0;
    for (int data = 0; data < results->data_count; data++)
        widest = fmax(widest, text_ems(results->data[data].name) * FONT_SIZE);
    const bool level = widest <= slot - 6 || slot > NAME_ROOM;
    const struct text_style style =
        level ? (struct text_style){.anchor = ANCHOR_MIDDLE, .room = slot - 6}
              : (struct text_style){.anchor = ANCHOR_END, .angle = -55, .room = NAME_ROOM};
    const int stride = (int)ceil(FONT_SIZE / slot);
    for (int data = 0; data < results->data_count; data += stride) {
        const double left = PLOT_LEFT + data * slot;
        if (data % 2)
            draw_box(panel, (struct point){left, vertical->to}, (struct point){slot, PLOT_HEIGHT},
                     INK, 0.04);
        draw_text(panel, (struct point){left + slot / 2, vertical->from + (level ? 14 : 9)}, style,
                  "%s", results->data[data].name);
    }
    panel->height = vertical->from + (level ? 26 : 18 + 0.82 * fmin(widest, NAME_ROOM));
}

/* The data sets have no order, so the line is faint: it only helps to follow a method. */
static void draw_series(struct panel *panel, const struct panel_view *view, int index,
                        const struct axis *axis, double first_x, double slot) {
    const struct mark mark = method_mark(&view->results->methods.items[index]);
    struct point last = {0, 0};
    for (int data = 0; data < view->results->data_count; data++) {
        const struct point at = {first_x + data * slot,
                                 axis_at(axis, view_value(view, data, index))};
        if (data > 0 && panel->crowded)
            draw_line(panel, last, at, (struct stroke){palette(mark.style), 1, 0.35, false});
        draw_mark(panel, at, mark);
        last = at;
    }
}

static void data_set_panel(const struct panel_view *view, struct chart *chart) {
    const struct results *results = view->results;
    int series = 0;
    for (int method = 0; method < results->methods.count; method++)
        series += view_has(view, method);
    if (!series)
        return;
    struct panel *panel = chart_panel(
        chart, "%s, %s weights",
        view->less_baseline ? "Points gained" : quantity_title(results, -1, view->quantity),
        view->learned ? "learned" : "uniform");
    for (int method = 0; method < results->methods.count; method++)
        if (view_has(view, method))
            draw_legend_mark(panel, &results->methods.items[method]);
    const struct axis axis =
        draw_vertical_axis(panel, view_range(view), least_step(view->quantity));
    const double slot = (PLOT_RIGHT - PLOT_LEFT) / results->data_count;
    const double spacing = fmin(0.8 * slot / series, 24), zero = axis_at(&axis, 0);
    draw_data_names(panel, results, &axis, slot);
    if (view->less_baseline)
        draw_line(panel, (struct point){PLOT_LEFT, zero}, (struct point){PLOT_RIGHT, zero},
                  (struct stroke){INK, 1, 0.55, false});
    panel->crowded = spacing < 7;
    double x = PLOT_LEFT + (slot - (series - 1) * spacing) / 2;
    for (int method = 0; method < results->methods.count; method++) {
        if (view_has(view, method)) {
            draw_series(panel, view, method, &axis, x, slot);
            x += spacing;
        }
    }
}

void data_set_chart(const struct results *results, struct chart *chart) {
    chart->columns = QUANTITY_DISAGREEMENT + 1;
    buffer_text(&chart->title, "The methods on each data set");
    buffer_print(&chart->caption, "Means over %d folds.", results->folds);
    for (int learned = 0; learned < 2; learned++)
        for (int quantity = 0; quantity <= QUANTITY_DISAGREEMENT; quantity++)
            data_set_panel(&(struct panel_view){results, quantity, learned, false}, chart);
}

void gain_chart(const struct results *results, struct chart *chart) {
    chart->columns = 2;
    buffer_print(&chart->title, "Accuracy gained over %s",
                 results->methods.items[results->methods.baseline].label);
    buffer_print(&chart->caption, "Means over %d folds. Above the line is better.", results->folds);
    for (int learned = 0; learned < 2; learned++)
        data_set_panel(&(struct panel_view){results, QUANTITY_ACCURACY, learned, true}, chart);
}

/* One quantity on one data set against alpha. A method's alphas are consecutive. */
struct curves {
    const struct results *results;
    int data;
    enum quantity quantity;
    struct axis x, y;
};

/* A band stops where the quantity must: only R² can be negative, and no score passes 100%. */
static double curve_value(const struct curves *curves, int method, double deviations) {
    const struct moments shown =
        results_shown(curves->results, curves->data, method, curves->quantity);
    const double value = shown.mean + deviations * shown.deviation;
    return curves->quantity == QUANTITY_ACCURACY ? fmin(value, 100) : fmax(value, 0);
}

static struct point curve_point(const struct curves *curves, int method, double deviations) {
    return (struct point){axis_at(&curves->x, curves->results->methods.items[method].alpha),
                          axis_at(&curves->y, curve_value(curves, method, deviations))};
}

static void draw_curve(struct panel *panel, const struct curves *curves, int first,
                       struct mark mark) {
    const int count = curves->results->methods.alpha_count;
    buffer_text(&panel->body, "<polygon points=\"");
    for (int i = 0; i < 2 * count; i++) {
        const struct point at = i < count ? curve_point(curves, first + i, 1)
                                          : curve_point(curves, first + 2 * count - 1 - i, -1);
        buffer_print(&panel->body, "%.1f,%.1f ", at.x, at.y);
    }
    buffer_print(&panel->body, "\" fill=\"%s\" fill-opacity=\".13\"/>\n", palette(mark.style));
    for (int i = first; i < first + count; i++) {
        if (i > first)
            draw_line(panel, curve_point(curves, i - 1, 0), curve_point(curves, i, 0),
                      (struct stroke){palette(mark.style), 1.4, 1, false});
        draw_mark(panel, curve_point(curves, i, 0), mark);
    }
}

/* PIE and PIE.W would share a colour, and their bands would merge. */
static struct mark curve_mark(const struct method *method, int curve) {
    return (struct mark){3 + curve, method->learned_weights};
}

static void alpha_panel(struct curves curves, struct chart *chart) {
    const struct methods *methods = &curves.results->methods;
    struct panel *panel =
        chart_panel(chart, "%s on %s", quantity_title(curves.results, curves.data, curves.quantity),
                    curves.results->data[curves.data].name);
    struct range alphas = RANGE_EMPTY, values = RANGE_EMPTY;
    for (int i = 0, curve = 0; i < methods->count; i++) {
        const struct method *method = &methods->items[i];
        if (isnan(method->alpha))
            continue;
        range_include(&alphas, method->alpha);
        range_include(&values, curve_value(&curves, i, -1));
        range_include(&values, curve_value(&curves, i, 1));
        if (method->principal)
            draw_mark(panel, draw_legend_entry(panel, method->label), curve_mark(method, curve++));
    }
    panel->crowded = methods->alpha_count > 12;
    curves.y = draw_vertical_axis(panel, values, least_step(curves.quantity));
    curves.x = axis_fit(alphas, 0.001, PLOT_LEFT + 8, PLOT_RIGHT - 8);
    draw_horizontal_axis(panel, &curves.x, curves.y.from, curves.y.from, "α");
    for (int i = 0, curve = 0; i < methods->count; i++) {
        if (isnan(methods->items[i].alpha))
            continue;
        draw_curve(panel, &curves, i, curve_mark(&methods->items[i], curve++));
        i += methods->alpha_count - 1;
    }
}

void alpha_chart(const struct results *results, int data, struct chart *chart) {
    chart->columns = 2;
    buffer_print(&chart->title, "PIE against α on %s", results->data[data].name);
    buffer_print(&chart->caption, "Means over %d folds; the bands are one deviation either side.",
                 results->folds);
    for (int quantity = 0; quantity <= QUANTITY_DISAGREEMENT; quantity++)
        alpha_panel((struct curves){.results = results, .data = data, .quantity = quantity}, chart);
}

static struct point bytes_and_accuracy(const struct results *results, int data, int method) {
    return (struct point){results_shown(results, data, method, QUANTITY_BYTES).mean,
                          results_shown(results, data, method, QUANTITY_ACCURACY).mean};
}

/* The smallest model that is more accurate than `accuracy`; infinitely large if there is none. */
static struct point next_on_frontier(const struct results *results, int data, double accuracy) {
    struct point best = {INFINITY, 0};
    for (int method = 0; method < results->methods.count; method++) {
        const struct point at = bytes_and_accuracy(results, data, method);
        if (results->methods.items[method].principal && at.y > accuracy &&
            (at.x < best.x || (at.x == best.x && at.y > best.y)))
            best = at;
    }
    return best;
}

static void bytes_panel(const struct results *results, int data, struct chart *chart) {
    const struct methods *methods = &results->methods;
    struct panel *panel =
        chart_panel(chart, "%s on %s", quantity_title(results, data, QUANTITY_ACCURACY),
                    results->data[data].name);
    struct range bytes = {0, 0}, accuracies = RANGE_EMPTY;
    for (int method = 0; method < methods->count; method++) {
        if (!methods->items[method].principal)
            continue;
        range_include(&bytes, bytes_and_accuracy(results, data, method).x);
        range_include(&accuracies, bytes_and_accuracy(results, data, method).y);
        draw_legend_mark(panel, &methods->items[method]);
    }
    const struct axis y = draw_vertical_axis(panel, accuracies, least_step(QUANTITY_ACCURACY));
    const struct axis x = axis_fit(bytes, least_step(QUANTITY_BYTES), PLOT_LEFT, PLOT_RIGHT);
    draw_horizontal_axis(panel, &x, y.from, y.from, quantity_kind(QUANTITY_BYTES)->title);

    buffer_text(&panel->body, "<polyline fill=\"none\" points=\"");
    for (struct point at = next_on_frontier(results, data, -INFINITY); isfinite(at.x);) {
        const struct point next = next_on_frontier(results, data, at.y);
        buffer_print(&panel->body, "%.1f,%.1f %.1f,%.1f ", axis_at(&x, at.x), axis_at(&y, at.y),
                     fmin(axis_at(&x, next.x), x.to), axis_at(&y, at.y));
        at = next;
    }
    buffer_text(&panel->body, "\"");
    draw_stroke_attributes(panel, (struct stroke){INK, 1, 0.5, true});
    buffer_text(&panel->body, "/>\n");
    for (int method = 0; method < methods->count; method++) {
        const struct point at = bytes_and_accuracy(results, data, method);
        if (methods->items[method].principal)
            draw_mark(panel, (struct point){axis_at(&x, at.x), axis_at(&y, at.y)},
                      method_mark(&methods->items[method]));
    }
}

void bytes_chart(const struct results *results, struct chart *chart) {
    chart->columns = results->data_count > 4 ? 3 : 2;
    buffer_text(&chart->title, "Accuracy against bytes");
    buffer_print(
        &chart->caption,
        "Means over %d folds. The dashed line is the best accuracy to be had at each size.",
        results->folds);
    for (int data = 0; data < results->data_count; data++)
        bytes_panel(results, data, chart);
}
