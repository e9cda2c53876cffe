/* A number, by half its squared error. */
#include "task/task.h"

static double loss(const struct scoring *scoring, float *scratch) { // NOLINT: others write to it
    (void)scratch;
    double sum = 0;
    for (size_t i = 0; i < scoring->rows.count; i++) {
        const double miss =
            (double)scoring->outputs[i] - scoring->targets->values[scoring->rows.items[i]];
        sum += scoring_weight(scoring, i) * (miss * miss / 2);
    }
    return sum;
}

static void gradient(const struct scoring *scoring, float smoothing, float scale, float *slopes) {
    (void)smoothing;
    for (size_t i = 0; i < scoring->rows.count; i++)
        slopes[i] =
            scale * scoring_weight(scoring, i) * (scoring->outputs[i] - scoring_value(scoring, i));
}

static void derivatives(const struct scoring *scoring, float *slopes, float *curvature) {
    gradient(scoring, 0, 1, slopes);
    for (size_t i = 0; i < scoring->rows.count; i++)
        curvature[i] = scoring_weight(scoring, i);
}

const struct task_type REGRESSION_TASK = {LINK_CLAMP, METRIC_RMSE, LOSS_SQUARED, loss,
                                          gradient,   derivatives, fit_line,     measure_values};
