#include "report/axis.h"
#include "report/model_figures.h"

/* A few poor candidates would otherwise flatten all the rest. */
#define WORST_SHOWN 1.5 /* times the highest objective of those added */

static double objective_of(const json_t *candidate) {
    const json_t *objective = json_object_get(candidate, "objective");
    return json_is_number(objective) ? json_number_value(objective) : NAN;
}

static struct range objective_range(const json_t *rounds) {
    struct range all = RANGE_EMPTY, added = RANGE_EMPTY;
    for (size_t round = 0; round < json_array_size(rounds); round++) {
        const json_t *candidates = json_object_get(json_array_get(rounds, round), "candidates");
        for (size_t i = 0; i < json_array_size(candidates); i++)
            range_include(&all, objective_of(json_array_get(candidates, i)));
        range_include(&added, objective_of(round_added(json_array_get(rounds, round))));
    }
    if (added.high > 0)
        all.high = fmin(all.high, WORST_SHOWN * added.high);
    return all;
}

void rounds_chart(const json_t *rounds, struct chart *chart) {
    buffer_text(&chart->caption, "The ensemble's objective with each candidate in it; lower is "
                                 "better. Candidates far worse than those added are left out.");
    struct panel *panel = chart_panel(chart, "Objective");
    draw_mark(panel, draw_legend_entry(panel, "added"), (struct mark){3, false});
    draw_mark(panel, draw_legend_entry(panel, "not added"), (struct mark){0, true});
    const struct axis y = draw_vertical_axis(panel, objective_range(rounds), 1e-9);
    const struct range span = {0, (double)json_array_size(rounds) - 1};
    struct axis x = axis_fit(span, 1, PLOT_LEFT, PLOT_RIGHT);
    x.values = (struct range){span.low - 0.5, span.high + 0.5};
    x.ticks = span;
    draw_horizontal_axis(panel, &x, y.from, y.from, "Round");
    struct point last = {NAN, NAN};
    for (size_t round = 0; round < json_array_size(rounds); round++) {
        const json_t *candidates = json_object_get(json_array_get(rounds, round), "candidates");
        for (size_t i = 0; i < json_array_size(candidates); i++) {
            const json_t *candidate = json_array_get(candidates, i);
            const struct point at = {axis_at(&x, (double)round),
                                     axis_at(&y, objective_of(candidate))};
            if (!(at.y >= y.to - 1))
                continue;
            const bool added = candidate == round_added(json_array_get(rounds, round));
            if (added && !isnan(last.x))
                draw_line(panel, last, at, (struct stroke){palette(3), 1.4, 1, false});
            draw_mark(panel, at, (struct mark){added ? 3 : 0, !added});
            last = added ? at : last;
        }
    }
}

void residuals_chart(const json_t *residuals, struct chart *chart) {
    buffer_text(&chart->caption, "The two end bars also count all residuals beyond them.");
    struct panel *panel = chart_panel(chart, "Rows by residual");
    const json_t *counts = json_object_get(residuals, "counts");
    const double limit = fabs(number_at(residuals, "limit")),
                 bins = (double)json_array_size(counts);
    struct range heights = {0, 1};
    for (size_t bin = 0; bin < json_array_size(counts); bin++)
        range_include(&heights, json_number_value(json_array_get(counts, bin)));
    const struct axis y = draw_vertical_axis(panel, heights, 1);
    const struct axis x = axis_fit((struct range){-limit, limit}, 1e-30, PLOT_LEFT, PLOT_RIGHT);
    draw_horizontal_axis(panel, &x, y.from, y.from, "Prediction less target");
    const double left = axis_at(&x, -limit), width = (axis_at(&x, limit) - left) / bins;
    for (size_t bin = 0; bin < json_array_size(counts); bin++) {
        const double top = axis_at(&y, json_number_value(json_array_get(counts, bin)));
        draw_box(panel, (struct point){left + (double)bin * width + 0.5, top},
                 (struct point){fmax(width - 1, 1), y.from - top}, palette(3), 0.85);
    }
}
