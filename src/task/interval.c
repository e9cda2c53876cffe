/* The variance is the jackknife's, leaving out a batch at a time. The interval is Wilson's for a
 * share, and symmetric on a logarithmic scale for a loss. */
#include "task/interval.h"

#include "base/json.h"
#include "base/maths.h"
#include "base/memory.h"

#include <math.h>

/* With more outputs, each batch's own metrics give the same variance for a twentieth of the work.
 */
enum { MOST_JACKKNIFED = 1 << 17 };

/* Learner's t at 97.5%, by degrees of freedom from 1. */
static const double QUANTILES[MOST_BATCHES - 1] = {12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365,
                                                   2.306,  2.262, 2.228, 2.201, 2.179, 2.160, 2.145,
                                                   2.131,  2.120, 2.110, 2.101, 2.093};

/* The batch alone; or with room for `weights`, all the others. */
static saep_status measure_part(struct targets part, const float *predictions, size_t first,
                                size_t end, float *weights, double *values, saep_error *error) {
    if (weights) {
        for (size_t row = 0; row < part.rows; row++)
            weights[row] = row >= first && row < end ? 0 : (float)weight_of_row(&part, row);
        part.weights = weights;
        return metrics_measure(&part, predictions, values, error);
    }
    part = (struct targets){end - first, part.classes, part.labels ? part.labels + first : NULL,
                            part.values ? part.values + first : NULL,
                            part.weights ? part.weights + first : NULL};
    return metrics_measure(&part, predictions + first * (size_t)targets_outputs(&part), values,
                           error);
}

struct spread {
    double count, sum, squares; /* of the parts' distances from the whole */
};

static json_t *interval_of(enum metric metric, double value, struct spread spread, bool jackknife,
                           double widening, double rows) {
    if (spread.count < 2)
        return json_null();
    const double squares = MAX(0, spread.squares - spread.sum * spread.sum / spread.count);
    const double variance = jackknife ? squares * (spread.count - 1) / spread.count
                                      : squares / spread.count / (spread.count - 1);
    const double t = widening * QUANTILES[(int)spread.count - 2];
    if (metric == METRIC_ACCURACY || metric == METRIC_AUC) {
        const double trials = variance > 1e-18 ? value * (1 - value) / variance : rows;
        const double pull = t * t / MAX(trials, 1), centre = (value + pull / 2) / (1 + pull);
        const double half = sqrt(pull * (value * (1 - value) + pull / 4)) / (1 + pull);
        return json_pack("[ff]", CLAMP(centre - half, 0, value), CLAMP(centre + half, value, 1));
    }
    const double loss = metric == METRIC_R2 ? 1 - value : value;
    const double factor = loss > 0 ? maths_exp(MIN(t * sqrt(variance) / loss, 20)) : 1;
    return metric == METRIC_R2 ? json_pack("[ff]", 1 - loss * factor, 1 - loss / factor)
                               : json_pack("[ff]", loss / factor, loss * factor);
}

saep_status metrics_add_interval(const struct targets *targets, const float *predictions,
                                 const struct batches *batches, json_t *metrics,
                                 saep_error *error) {
    const bool jackknife = targets->rows * (size_t)targets_outputs(targets) <= MOST_JACKKNIFED;
    float *weights = jackknife ? NEW(float, targets->rows) : NULL;
    double whole[METRIC_COUNT], part[METRIC_COUNT];
    struct spread spreads[METRIC_COUNT] = {{0}};
    saep_status status = jackknife && !weights
                             ? FAIL_MEMORY(error)
                             : metrics_measure(targets, predictions, whole, error);
    for (int i = 0; status == SAEP_OK && i < batches->count; i++) {
        status = measure_part(*targets, predictions, batches->starts[i], batches->starts[i + 1],
                              weights, part, error);
        for (int k = 0; status == SAEP_OK && k < METRIC_COUNT; k++) {
            const double distance = part[k] - whole[k];
            if (isfinite(distance))
                spreads[k] = (struct spread){spreads[k].count + 1, spreads[k].sum + distance,
                                             spreads[k].squares + distance * distance};
        }
    }
    free(weights);
    TRY(status);
    json_t *intervals = json_object();
    for (enum metric k = 0; k < METRIC_COUNT; k++)
        if (isfinite(whole[k]))
            intervals =
                object_with(intervals, metric_name(k),
                            interval_of(k, whole[k], spreads[k], jackknife,
                                        batches->crossed ? sqrt(2) : 1, (double)targets->rows));
    return json_object_set_new(metrics, "interval", intervals) == 0 ? SAEP_OK : FAIL_MEMORY(error);
}
