#include "report/axis.h"
#include "report/model_figures.h"

/* A few poor candidates would otherwise flatten all the rest. */
#define WORST_SHOWN 1.5 /* times the highest objective of those added */

static struct range objective_range(const struct history *history) {
    struct range all = RANGE_EMPTY, added = RANGE_EMPTY;
    for (size_t index = 0; index < history->round_count; index++) {
        const struct round *round = &history->rounds[index];
        for (int i = 0; i < round->candidate_count; i++)
            range_include(&all, round->candidates[i].objective);
        range_include(&added, round_added(round) ? round_added(round)->objective : NAN);
    }
    if (added.high > 0)
        all.high = fmin(all.high, WORST_SHOWN * added.high);
    return all;
}

void rounds_chart(const struct history *history, struct chart *chart) {
    buffer_text(&chart->caption, "The ensemble's objective with each candidate in it; lower is "
                                 "better. Candidates far worse than those added are left out.");
    struct panel *panel = chart_panel(chart, "Objective");
    draw_mark(panel, draw_legend_entry(panel, "added"), (struct mark){3, false});
    draw_mark(panel, draw_legend_entry(panel, "not added"), (struct mark){0, true});
    const struct axis y = draw_vertical_axis(panel, objective_range(history), 1e-9);
    const struct range span = {0, (double)history->round_count - 1};
    struct axis x = axis_fit(span, 1, PLOT_LEFT, PLOT_RIGHT);
    x.values = (struct range){span.low - 0.5, span.high + 0.5};
    x.ticks = span;
    draw_horizontal_axis(panel, &x, y.from, y.from, "Round");
    struct point last = {NAN, NAN};
    for (size_t index = 0; index < history->round_count; index++) {
        const struct round *round = &history->rounds[index];
        for (int i = 0; i < round->candidate_count; i++) {
            const struct point at = {axis_at(&x, (double)index),
                                     axis_at(&y, round->candidates[i].objective)};
            if (!isfinite(at.y) || at.y < y.to - 1)
                continue;
            const bool added = i == round->added;
            if (added && !isnan(last.x))
                draw_line(panel, last, at, (struct stroke){palette(3), 1.4, 1, false});
            draw_mark(panel, at, (struct mark){added ? 3 : 0, !added});
            last = added ? at : last;
        }
    }
}

void frontier_chart(const struct history *history, size_t bytes, struct chart *chart) {
    buffer_text(&chart->caption,
                "The models that the search could have written; a lower loss is better.");
    struct panel *panel = chart_panel(chart, "Loss");
    draw_mark(panel, draw_legend_entry(panel, "this model"), (struct mark){3, false});
    draw_mark(panel, draw_legend_entry(panel, "others"), (struct mark){0, true});
    const struct frontier_point *points = history->frontier;
    struct range losses = RANGE_EMPTY, sizes = RANGE_EMPTY;
    for (size_t i = 0; i < history->frontier_count; i++) {
        range_include(&losses, points[i].loss);
        range_include(&sizes, log2((double)points[i].bytes / 1024));
    }
    const struct axis y = draw_vertical_axis(panel, losses, 1e-9);
    struct axis x = axis_fit(sizes, 1, PLOT_LEFT, PLOT_RIGHT);
    x.doubles = true;
    draw_horizontal_axis(panel, &x, y.from, y.from, "Size in kB");
    struct point last = {NAN, NAN};
    for (size_t i = 0; i < history->frontier_count; i++) {
        const struct point at = {axis_at(&x, log2((double)points[i].bytes / 1024)),
                                 axis_at(&y, points[i].loss)};
        if (!isfinite(at.x + at.y))
            continue;
        if (!isnan(last.x))
            draw_line(panel, last, at, (struct stroke){palette(0), 1.4, 1, false});
        const bool own = points[i].bytes == bytes;
        draw_mark(panel, at, (struct mark){own ? 3 : 0, !own});
        last = at;
    }
}

void residuals_chart(const struct metrics *metrics, bool scores, struct chart *chart) {
    buffer_text(
        &chart->caption,
        scores ? "A score above 0 raises an alarm. The two end bars also count all beyond them."
               : "The two end bars also count all residuals beyond them.");
    struct panel *panel = chart_panel(chart, "Rows by %s", scores ? "score" : "residual");
    const double limit = fabs(metrics->residual_limit);
    struct range heights = {0, 1};
    for (size_t bin = 0; bin < RESIDUAL_BINS; bin++)
        range_include(&heights, (double)metrics->residuals[bin]);
    const struct axis y = draw_vertical_axis(panel, heights, 1);
    const struct axis x = axis_fit((struct range){-limit, limit}, 1e-30, PLOT_LEFT, PLOT_RIGHT);
    draw_horizontal_axis(panel, &x, y.from, y.from, scores ? "Score" : "Prediction less target");
    const double left = axis_at(&x, -limit), width = (axis_at(&x, limit) - left) / RESIDUAL_BINS;
    for (size_t bin = 0; bin < RESIDUAL_BINS; bin++) {
        const double top = axis_at(&y, (double)metrics->residuals[bin]);
        draw_box(panel, (struct point){left + (double)bin * width + 0.5, top},
                 (struct point){fmax(width - 1, 1), y.from - top},
                 palette(scores && 2 * bin > RESIDUAL_BINS ? 1 : 3), 0.85);
    }
}
