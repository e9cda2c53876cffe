#include "report/axis.h"
#include "report/model_figures.h"

#define BAR_LINE 21.0
#define NAME_ROOM 140.0

enum { INPUTS_RANKED = 15, CALIBRATION_POINTS = 10, LEAST_CALIBRATION_ROWS = 20 };

static const double DAYS_A_YEAR = 365.2425;

void importance_chart(const struct schema *schema, const struct input_share *ranked,
                      struct chart *chart) {
    buffer_text(&chart->caption,
                "Each column's share of how far the columns move a prediction, on average.");
    struct panel *panel = chart_panel(chart, "Importance");
    const double left = NAME_ROOM + 8, room = PLOT_RIGHT - left - 34;
    double y = panel->top + 8;
    for (size_t i = 0; i < MIN(schema->input_count, INPUTS_RANKED) && ranked[i].share > 0;
         i++, y += BAR_LINE) {
        const double width = room * ranked[i].share / ranked->share;
        draw_text(panel, (struct point){NAME_ROOM, y},
                  (struct text_style){.anchor = ANCHOR_END, .room = NAME_ROOM - 4}, "%s",
                  schema->inputs[ranked[i].input].name);
        draw_box(panel, (struct point){left, y - 7}, (struct point){width, 14}, palette(3), 0.85);
        draw_text(panel, (struct point){left + width + 5, y}, (struct text_style){.faint = true},
                  "%.1f%%", 100 * ranked[i].share);
    }
    panel->height = y;
}

static void draw_curve(struct panel *panel, const struct input *input, const struct effect *effect,
                       const struct axis *y, double scale) {
    const bool date = input_features(input) == FEATURES_CALENDAR;
    const double start = date ? 1970 : 0, unit = date ? DAYS_A_YEAR : 1;
    const struct range span = {start + effect->values[0] / unit,
                               start + effect->values[effect->count - 1] / unit};
    const struct axis x =
        axis_fit(span, (span.high - span.low) / 4 + 1e-30, PLOT_LEFT, PLOT_RIGHT - 8);
    draw_horizontal_axis(panel, &x, y->from, y->from, date ? "Year" : "");
    struct point last = {0, 0};
    for (size_t i = 0; i < effect->count; i++) {
        const struct point at = {axis_at(&x, start + effect->values[i] / unit),
                                 axis_at(y, scale * effect->means[i])};
        if (i)
            draw_line(panel, last, at, (struct stroke){palette(3), 2, 1, false});
        last = at;
    }
}

static void draw_levels(struct panel *panel, const struct input *input, const struct effect *effect,
                        const struct axis *y, double scale) {
    const double slot = (PLOT_RIGHT - PLOT_LEFT) / (double)effect->count;
    const bool level = effect->count <= 4;
    for (size_t i = 0; i < effect->count; i++) {
        const struct point at = {PLOT_LEFT + slot * ((double)i + 0.5),
                                 axis_at(y, scale * effect->means[i])};
        draw_line(panel, (struct point){at.x, y->from}, at,
                  (struct stroke){palette(3), 1, 0.35, false});
        draw_mark(panel, at, (struct mark){3, false});
        draw_text(panel, (struct point){at.x, y->from + (level ? 14 : 9)},
                  level ? (struct text_style){.anchor = ANCHOR_MIDDLE, .room = slot - 6}
                        : (struct text_style){.anchor = ANCHOR_END, .angle = -35, .room = 80},
                  "%s", input->levels[(size_t)effect->values[i]]);
    }
    panel->height = y->from + (level ? 42 : 64);
}

void effects_chart(const struct schema *schema, int target, const struct target_findings *own,
                   struct chart *chart) {
    const struct schema *answer = target_schema(schema, target);
    const double scale = answer->class_count ? 100 : 1;
    if (answer->class_count)
        buffer_print(&chart->caption, "The mean probability of “%s” in percent",
                     answer->classes[own->shown_class]);
    else
        buffer_text(&chart->caption, "The mean prediction");
    buffer_text(
        &chart->caption,
        ", were every row given that value of the column. This is what the model does, which need "
        "not be a cause. A text has no such curve.");
    struct range means = RANGE_EMPTY;
    for (size_t i = 0; i < own->effect_count; i++)
        for (size_t k = 0; k < own->effects[i].count; k++)
            range_include(&means, scale * own->effects[i].means[k]);
    for (const struct effect *effect = own->effects; effect < own->effects + own->effect_count;
         effect++) {
        const struct input *input = &schema->inputs[effect->input];
        struct panel *panel = chart_panel(chart, "%s", input->name);
        const struct axis y = draw_vertical_axis(panel, means, 1e-30);
        (input_features(input) == FEATURES_LEVELS ? draw_levels : draw_curve)(panel, input, effect,
                                                                              &y, scale);
    }
}

/* Both axes have one range, and a dashed line shows where they agree. */
static void draw_square(struct panel *panel, struct range range, const char *title, struct axis *x,
                        struct axis *y) {
    *y = draw_vertical_axis(panel, range, (range.high - range.low) / 5 + 1e-30);
    *x = axis_fit(range, y->step, PLOT_LEFT, PLOT_RIGHT);
    draw_horizontal_axis(panel, x, y->to, y->from, title);
    draw_line(panel, (struct point){x->from, y->from}, (struct point){x->to, y->to},
              (struct stroke){INK, 1, 0.5, true});
}

void calibration_chart(const struct score_curve *curve, const char *positive, struct chart *chart) {
    const size_t step = (curve->count + CALIBRATION_POINTS / 2) / CALIBRATION_POINTS;
    buffer_text(&chart->caption, "Each point is a group of rows with like probabilities. On the "
                                 "dashed line, the probabilities mean what they say.");
    struct panel *panel = positive ? chart_panel(chart, "Rows that are “%s” (%%)", positive)
                                   : chart_panel(chart, "Rows whose likeliest class is right (%%)");
    struct axis x, y;
    draw_square(panel, (struct range){0, 100}, "Probability given (%)", &x, &y);
    struct point last = {NAN, NAN};
    double rows = 0, hits = 0, expected = 0;
    for (size_t i = 0, bins = 1; i < curve->count; i++, bins++) {
        rows += (double)curve->bins[i].rows;
        hits += (double)curve->bins[i].hits;
        expected += (double)curve->bins[i].rows * curve->bins[i].mean;
        if (i + 1 < curve->count && (bins < step || rows < LEAST_CALIBRATION_ROWS))
            continue;
        const struct point at = {axis_at(&x, 100 * expected / rows),
                                 axis_at(&y, 100 * hits / rows)};
        if (!isnan(last.x))
            draw_line(panel, last, at, (struct stroke){palette(3), 1.4, 1, false});
        draw_mark(panel, last = at, (struct mark){3, false});
        rows = hits = expected = 0;
        bins = 0;
    }
}

void answers_panel(const struct target_findings *own, struct chart *chart) {
    struct panel *panel = chart_panel(chart, "Answers, for up to %d rows", PAIRS_SHOWN);
    struct range range = RANGE_EMPTY;
    for (size_t i = 0; i < 2 * own->pair_count; i++)
        range_include(&range, own->pairs[i / 2][i % 2]);
    struct axis x, y;
    draw_square(panel, range, "Prediction", &x, &y);
    for (size_t i = 0; i < own->pair_count; i++)
        draw_box(panel,
                 (struct point){axis_at(&x, own->pairs[i][0]) - 1.5,
                                axis_at(&y, own->pairs[i][1]) - 1.5},
                 (struct point){3, 3}, palette(3), 0.55);
}
