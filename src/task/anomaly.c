/* Whether a row is strange: one score, which raises an alarm above 0. A target is 1 for an anomaly.
 * While fitting, those are made up (data/twins.h), and the loss is the logistic one. */
#include "base/maths.h"
#include "base/memory.h"
#include "task/task.h"

static const double ALARM_MARGIN = 1e-3; /* keeps rows that tie with the threshold below it */
static const double TAIL = 1;            /* the score by which normal rows get e times rarer */
static const double SHOWN_SCORES = 10.5; /* so that each bin of the histogram is 1 wide */

static double softplus(double x) {
    return MAX(x, 0) + maths_log(1 + maths_exp(-MIN(fabs(x), 60)));
}

static double loss(const struct scoring *scoring, float *scratch) { // NOLINT: others write to it
    (void)scratch;
    double sum = 0;
    for (size_t i = 0; i < scoring->rows.count; i++)
        sum += scoring_weight(scoring, i) *
               softplus((1 - 2 * scoring_value(scoring, i)) * scoring->outputs[i]);
    return sum;
}

static void gradient(const struct scoring *scoring, float smoothing, float scale, float *slopes) {
    (void)smoothing;
    for (size_t i = 0; i < scoring->rows.count; i++)
        slopes[i] = scale * scoring_weight(scoring, i) *
                    (float)(1 / (1 + maths_exp(CLAMP(-scoring->outputs[i], -60, 60))) -
                            scoring_value(scoring, i));
}

static void derivatives(const struct scoring *scoring, float *slopes, float *curvature) {
    gradient(scoring, 0, 1, slopes);
    for (size_t i = 0; i < scoring->rows.count; i++)
        curvature[i] = scoring_weight(scoring, i) / 4;
}

/* Of the normal rows above a score: their share of the weight, and how many there are in all. */
static double share_above(const struct targets *targets, const float *outputs, double score,
                          double *rows) {
    double above = 0, total = 0;
    *rows = 0;
    for (size_t row = 0; row < targets->rows; row++) {
        const double weight = targets->values[row] == 0 ? weight_of_row(targets, row) : 0;
        above += outputs[row] > score ? weight : 0;
        total += weight;
        *rows += weight > 0;
    }
    return total > 0 ? above / total : 0;
}

/* A new row exceeds the k-th highest of n with a chance of k / (n + 1). Where even the highest is
 * exceeded too often, the threshold moves on along an exponential tail. */
static struct calibration calibrate(const struct targets *targets, const float *outputs) {
    enum { HALVINGS = 40 };
    double low = -1e4, high = 1e4, rows;
    share_above(targets, outputs, 0, &rows);
    const double rank = (1 - targets->quantile) * (rows + 1);
    const double allowed = MAX(0, floor(rank + 0.5) - 1) / MAX(rows, 1);
    for (int step = 0; step < HALVINGS; step++) {
        const double middle = (low + high) / 2;
        *(share_above(targets, outputs, middle, &rows) > allowed + 1e-9 ? &low : &high) = middle;
    }
    return (struct calibration){1, -high - ALARM_MARGIN + TAIL * maths_log(CLAMP(rank, 1e-9, 1))};
}

/* As two classes, of which only the order and the side of 0 matter. */
static saep_status measure_found(const struct predictions *predictions, struct metrics *metrics,
                                 saep_error *error) {
    struct targets classes = *predictions->targets;
    OWNED int32_t *labels = NEW(int32_t, classes.rows);
    OWNED float *scores = NEW(float, 2 * classes.rows);
    if (!labels || !scores)
        return FAIL_MEMORY(error);
    for (size_t row = 0; row < classes.rows; row++) {
        labels[row] = classes.values[row] != 0;
        scores[2 * row + 1] = predictions->values[row * predictions->stride];
        scores[2 * row] = -scores[2 * row + 1];
    }
    classes =
        (struct targets){classes.rows, 2, labels, .weights = classes.weights, .task = TASK_BINARY};
    TRY(measure_classes(&(struct predictions){&classes, scores, .stride = 2}, false, metrics,
                        error));
    metrics->applies[METRIC_LOG_LOSS] = metrics->applies[METRIC_ACCURACY] = false;
    metrics->values[METRIC_LOG_LOSS] = metrics->values[METRIC_ACCURACY] = NAN;
    return SAEP_OK;
}

static saep_status measure(const struct predictions *predictions, bool whole,
                           struct metrics *metrics, saep_error *error) {
    const struct targets *targets = predictions->targets;
    double normal = 0, alarms = 0;
    bool any = false;
    metrics->has_residuals = whole;
    metrics->residual_limit = SHOWN_SCORES;
    for (size_t row = 0; row < targets->rows; row++) {
        const double score = predictions->values[row * predictions->stride];
        const double weight = weight_of_row(targets, row);
        any |= targets->values[row] != 0 && weight > 0;
        normal += targets->values[row] == 0 ? weight : 0;
        alarms += targets->values[row] == 0 && score > 0 ? weight : 0;
        if (whole && weight > 0)
            metrics->residuals[(size_t)CLAMP(score + SHOWN_SCORES, 0, RESIDUAL_BINS - 1)]++;
    }
    metrics->applies[METRIC_FALSE_ALARMS] = true;
    metrics->values[METRIC_FALSE_ALARMS] = normal > 0 ? alarms / normal : NAN;
    return any ? measure_found(predictions, metrics, error) : SAEP_OK;
}

const struct task_type ANOMALY_TASK = {LINK_CLAMP, METRIC_LOSS, LOSS_PLAIN, loss,
                                       gradient,   derivatives, calibrate,  measure};
