#include "report/axis.h"

#define TICKS_WANTED 6

static const struct stroke grid_line = {INK, 1, 0.12, false}, base_line = {INK, 1, 0.55, false};

void range_include(struct range *range, double value) {
    if (isfinite(value))
        *range = (struct range){fmin(range->low, value), fmax(range->high, value)};
}

struct axis axis_fit(struct range range, double least_step, double from, double to) {
    if (range.low > range.high)
        range = (struct range){0, 1};
    /* Also keeps the ticks' numbers small, however narrow the range. */
    least_step = fmax(least_step, 1e-6 * fmax(fabs(range.low), fabs(range.high)));
    const double rough = fmax((range.high / TICKS_WANTED - range.low / TICKS_WANTED), least_step);
    const double power = pow(10, floor(log10(rough))), times = rough / power - 1e-9;
    const double step = power * (times <= 1 ? 1 : times <= 2 ? 2 : times <= 5 ? 5 : 10);
    struct range values = {floor(range.low / step + 1e-9) * step,
                           ceil(range.high / step - 1e-9) * step};
    if (values.high - values.low < step / 2) {
        values.low -= values.low == 0 ? 0 : step;
        values.high += step;
    }
    return (struct axis){values, step, from, to, .ticks = values};
}

double axis_at(const struct axis *axis, double value) {
    const double share = (value - axis->values.low) / (axis->values.high - axis->values.low);
    return axis->from + share * (axis->to - axis->from);
}

static int tick_count(const struct axis *axis) {
    const double gaps = (axis->ticks.high - axis->ticks.low) / axis->step;
    return gaps < 4 * TICKS_WANTED ? (int)(gaps + 1.001) : 0;
}

static double tick_value(const struct axis *axis, int tick) {
    const double value = axis->ticks.low + tick * axis->step;
    return fabs(value) < axis->step / 1000 ? 0 : value;
}

static void draw_tick_label(struct panel *panel, const struct axis *axis, double value,
                            struct point at, enum anchor anchor) {
    const int decimals = (int)fmax(0, ceil(-log10(axis->step) - 1e-9));
    const struct text_style style = {.anchor = anchor, .faint = true};
    const char *sign = value < 0 ? "−" : "";
    const double largest = fmax(fabs(axis->ticks.low), fabs(axis->ticks.high));
    if (largest >= 1e5 && largest < 1e9 && axis->step >= 1e3 &&
        value != 0) /* or it would not fit */
        draw_text(panel, at, style, largest < 1e6 ? "%s%gk" : "%s%gM", sign,
                  fabs(value) / (largest < 1e6 ? 1e3 : 1e6));
    else if (decimals > 5 || axis->step >= 1e5)
        draw_text(panel, at, style, "%s%.3g", sign, fabs(value));
    else
        draw_text(panel, at, style, "%s%.*f", sign, decimals, fabs(value));
}

struct axis draw_vertical_axis(struct panel *panel, struct range range, double least_step) {
    const double top = panel->top + 8;
    const struct axis axis = axis_fit(range, least_step, top + PLOT_HEIGHT, top);
    for (int tick = 0; tick < tick_count(&axis); tick++) {
        const double value = tick_value(&axis, tick), y = axis_at(&axis, value);
        draw_line(panel, (struct point){PLOT_LEFT, y}, (struct point){PLOT_RIGHT, y},
                  tick == 0 ? base_line : grid_line);
        draw_tick_label(panel, &axis, value, (struct point){PLOT_LEFT - 7, y}, ANCHOR_END);
    }
    return axis;
}

void draw_horizontal_axis(struct panel *panel, const struct axis *axis, double top, double bottom,
                          const char *title) {
    for (int tick = 0; tick < tick_count(axis); tick++) {
        const double value = tick_value(axis, tick), x = axis_at(axis, value);
        if (top < bottom)
            draw_line(panel, (struct point){x, top}, (struct point){x, bottom}, grid_line);
        draw_line(panel, (struct point){x, bottom}, (struct point){x, bottom + 4}, base_line);
        draw_tick_label(panel, axis, axis->doubles ? exp2(value) : value,
                        (struct point){x, bottom + 14}, ANCHOR_MIDDLE);
    }
    if (top < bottom)
        draw_line(panel, (struct point){axis->from, bottom}, (struct point){axis->to, bottom},
                  base_line);
    draw_text(panel, (struct point){(axis->from + axis->to) / 2, bottom + 31},
              (struct text_style){.anchor = ANCHOR_MIDDLE}, "%s", title);
    panel->height = bottom + 42;
}
