/* A count, whose output is its logarithm, by the Poisson deviance. */
#include "base/maths.h"
#include "task/task.h"

static double deviance(double count, double logarithm, double mean) {
    return 2 * (mean - count + (count > 0 ? count * (maths_log(count) - logarithm) : 0));
}

static void find_means(const struct scoring *scoring, float *means) {
    for (size_t i = 0; i < scoring->rows.count; i++)
        means[i] = CLAMP(scoring->outputs[i], -MOST_EXPONENT, MOST_EXPONENT);
    scoring->kernels->elementwise->exponentiate(means, scoring->rows.count);
}

static double loss(const struct scoring *scoring, float *scratch) {
    double sum = 0;
    find_means(scoring, scratch);
    for (size_t i = 0; i < scoring->rows.count; i++)
        sum +=
            scoring_weight(scoring, i) * deviance(scoring->targets->values[scoring->rows.items[i]],
                                                  scoring->outputs[i], scratch[i]);
    return sum;
}

static void gradient(const struct scoring *scoring, float smoothing, float scale, float *slopes) {
    (void)smoothing;
    find_means(scoring, slopes);
    for (size_t i = 0; i < scoring->rows.count; i++) {
        const float count = scoring_value(scoring, i);
        slopes[i] = 2 * scale * scoring_weight(scoring, i) *
                    MIN(slopes[i] - count, STEEPEST_COUNT * (1 + count));
    }
}

/* Far below a count, the curvature there would make a step much too long. */
static void derivatives(const struct scoring *scoring, float *slopes, float *curvature) {
    gradient(scoring, 0, 1, slopes);
    find_means(scoring, curvature);
    for (size_t i = 0; i < scoring->rows.count; i++)
        curvature[i] = scoring_weight(scoring, i) *
                       (curvature[i] + MAX(curvature[i], scoring_value(scoring, i)));
}

/* The predictions then add up to the counts. */
static struct calibration calibrate(const struct targets *targets, const float *outputs) {
    double counts = 0, means = 0;
    for (size_t row = 0; row < targets->rows; row++) {
        counts += weight_of_row(targets, row) * targets->values[row];
        means += weight_of_row(targets, row) *
                 maths_exp(CLAMP(outputs[row], -MOST_EXPONENT, MOST_EXPONENT));
    }
    return (struct calibration){1, counts > 0 && means > 0 ? maths_log(counts / means) : 0};
}

static saep_status measure(const struct predictions *predictions, bool whole,
                           struct metrics *metrics, saep_error *error) {
    const struct targets *targets = predictions->targets;
    double sum = 0, total = 0;
    for (size_t row = 0; row < targets->rows; row++) {
        const double mean = MAX(predictions->values[row * predictions->stride], 1e-26);
        sum += weight_of_row(targets, row) * deviance(targets->values[row], maths_log(mean), mean);
        total += weight_of_row(targets, row);
    }
    metrics->applies[METRIC_DEVIANCE] = true;
    metrics->values[METRIC_DEVIANCE] = sum / total;
    return measure_values(predictions, whole, metrics, error);
}

const struct task_type POISSON_TASK = {LINK_EXP, METRIC_DEVIANCE, LOSS_PLAIN, loss,
                                       gradient, derivatives,     calibrate,  measure};
