/* Scales from values to a panel's coordinates. */
#ifndef SAEP_REPORT_AXIS_H
#define SAEP_REPORT_AXIS_H

#include "report/chart.h"

#include <math.h>

struct range {
    double low, high;
};

#define RANGE_EMPTY ((struct range){INFINITY, -INFINITY})
void range_include(struct range *range, double value); /* ignores what is not finite */

struct axis {
    struct range values;
    double step;
    double from, to;    /* where the lowest and the highest value are drawn */
    struct range ticks; /* the part of the values that has them */
    bool doubles;       /* the values are logarithms to base 2, and the ticks show the numbers */
};

/* Widens the range to round ticks, at least `least_step` apart. */
struct axis axis_fit(struct range range, double least_step, double from, double to);
double axis_at(const struct axis *axis, double value);

/* The usual plotting area. */
#define PLOT_LEFT 50.0
#define PLOT_RIGHT (PANEL_WIDTH - 16)
#define PLOT_HEIGHT 170.0

/* Fits a vertical axis below the legend, and draws its labels and grid. */
struct axis draw_vertical_axis(struct panel *panel, struct range range, double least_step);

/* Draws ticks and a title under the line `bottom`, with a grid up to `top`, and ends the panel. */
void draw_horizontal_axis(struct panel *panel, const struct axis *axis, double top, double bottom,
                          const char *title);

#endif
