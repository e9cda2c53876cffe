/* One temperature for classes; a scale and a shift for values. */
#include "base/maths.h"
#include "task/task.h"

#include <math.h>

enum { MOST_STEPS = 30, ENOUGH_OUTPUTS = 1 << 18 }; /* more would not move one number */

/* A normal prior on the scale's logarithm, as 1 / its variance: a factor of 1.4 is a deviation. */
static const double TEMPERATURE_PRIOR = 8;

/* The line is fitted as if this many more rows, spread like the outputs, were predicted exactly. */
static const double LINE_PRIOR_ROWS = 20;

/* Turns weights into effective rows, of which unequal weights make fewer; 0 if all are 0. */
static double rows_per_weight(const struct targets *targets) {
    double sum = 0, squares = 0;
    for (size_t row = 0; row < targets->rows; row++) {
        sum += weight_of_row(targets, row);
        squares += weight_of_row(targets, row) * weight_of_row(targets, row);
    }
    return squares > 0 ? sum / squares : 0;
}

/* The summed cross-entropy's first and second derivatives by the scale. */
static void differentiate(const struct targets *targets, const float *logits, double scale,
                          double *slope, double *curvature) {
    *slope = *curvature = 0;
    const size_t classes = (size_t)targets->classes;
    const size_t stride = 1 + targets->rows * classes / ENOUGH_OUTPUTS;
    for (size_t row = 0; row < targets->rows; row += stride, logits += stride * classes) {
        if (targets->labels[row] < 0 || weight_of_row(targets, row) == 0)
            continue;
        double largest = logits[0], sum = 0, mean = 0, square = 0;
        for (int c = 1; c < targets->classes; c++)
            largest = MAX(largest, logits[c]);
        for (int c = 0; c < targets->classes; c++) {
            const double gap = logits[c] - largest, odds = gap < 0 ? maths_exp(scale * gap) : 1;
            sum += odds;
            mean += odds * gap;
            square += odds * gap * gap;
        }
        mean /= sum;
        *slope += weight_of_row(targets, row) * (mean - (logits[targets->labels[row]] - largest));
        *curvature += weight_of_row(targets, row) * (square / sum - mean * mean);
    }
}

/* Newton's method, kept within a shrinking bracket. */
struct calibration fit_temperature(const struct targets *targets, const float *logits) {
    const double to_rows = rows_per_weight(targets);
    double scale = 1, low = 1.0 / 64, high = 64;
    for (int step = 0; step < MOST_STEPS; step++) {
        double slope, curvature;
        differentiate(targets, logits, scale, &slope, &curvature);
        slope = to_rows * slope + TEMPERATURE_PRIOR * maths_log(scale) / scale;
        curvature = to_rows * curvature + TEMPERATURE_PRIOR / (scale * scale);
        if (!isfinite(slope) || !isfinite(curvature))
            return (struct calibration){1, 0};
        *(slope > 0 ? &high : &low) = scale;
        const double next = scale - slope / curvature;
        if (fabs(next - scale) < 1e-3 * scale)
            return (struct calibration){next, 0};
        scale = next > low && next < high ? next : sqrt(low * high);
    }
    return (struct calibration){scale, 0};
}

struct calibration fit_line(const struct targets *targets, const float *outputs) {
    const double to_rows = rows_per_weight(targets);
    double rows = 0, mean = 0, bias = 0, spread = 0, trend = 0;
    for (size_t row = 0; row < targets->rows; row++) {
        const double weight = to_rows * weight_of_row(targets, row);
        rows += weight;
        mean += weight * outputs[row];
        bias += weight * ((double)targets->values[row] - outputs[row]);
    }
    mean /= rows;
    bias /= rows;
    for (size_t row = 0; row < targets->rows; row++) {
        const double weight = to_rows * weight_of_row(targets, row), off = outputs[row] - mean;
        spread += weight * off * off;
        trend += weight * off * ((double)targets->values[row] - outputs[row] - bias);
    }
    /* Outputs that hardly vary give a slope that is mostly noise. */
    const double trust = rows / (rows + LINE_PRIOR_ROWS);
    const double scale = spread > 0 ? 1 + trust * CLAMP(trend / spread, -1, 1) : 1;
    const double shift = trust * bias + (1 - scale) * mean;
    return isfinite(scale) && isfinite(shift) ? (struct calibration){scale, shift}
                                              : (struct calibration){1, 0};
}
