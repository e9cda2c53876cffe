/* The variance is the jackknife's, leaving out a batch at a time. The interval is Wilson's for a
 * share, and symmetric on a logarithmic scale for a loss. */
#include "task/interval.h"

#include "base/maths.h"
#include "base/memory.h"

#include <math.h>

/* With more outputs, each batch's own metrics give the same variance for a twentieth of the work.
 */
enum { MOST_JACKKNIFED = 1 << 17 };

/* Student's t at 97.5%, by degrees of freedom from 1. */
static const double QUANTILES[MOST_BATCHES - 1] = {12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365,
                                                   2.306,  2.262, 2.228, 2.201, 2.179, 2.160, 2.145,
                                                   2.131,  2.120, 2.110, 2.101, 2.093};

/* The batch alone; or with room for `weights`, all the others. */
static saep_status measure_part(struct targets part, const float *predictions, size_t first,
                                size_t end, float *weights, struct metrics *metrics,
                                saep_error *error) {
    if (weights) {
        for (size_t row = 0; row < part.rows; row++)
            weights[row] = row >= first && row < end ? 0 : (float)weight_of_row(&part, row);
        part.weights = weights;
        return metrics_measure(&part, predictions, false, metrics, error);
    }
    part.rows = end - first;
    part.labels = part.labels ? part.labels + first : NULL;
    part.values = part.values ? part.values + first : NULL;
    part.weights = part.weights ? part.weights + first : NULL;
    part.answers = part.answers ? part.answers + first * (size_t)part.part_count : NULL;
    return metrics_measure(&part, predictions + first * (size_t)targets_outputs(&part), false,
                           metrics, error);
}

struct spread {
    double count, sum, squares; /* of the parts' distances from the whole */
};

static void bound(enum metric metric, struct spread spread, bool jackknife, double widening,
                  struct metrics *metrics) {
    const double value = metrics->values[metric], rows = (double)metrics->rows;
    const double squares = MAX(0, spread.squares - spread.sum * spread.sum / spread.count);
    const double variance = jackknife ? squares * (spread.count - 1) / spread.count
                                      : squares / spread.count / (spread.count - 1);
    const double t = widening * QUANTILES[(int)spread.count - 2];
    if (metric == METRIC_ACCURACY || metric == METRIC_AUC) {
        const double trials = variance > 1e-18 ? value * (1 - value) / variance : rows;
        const double pull = t * t / MAX(trials, 1), centre = (value + pull / 2) / (1 + pull);
        const double half = sqrt(pull * (value * (1 - value) + pull / 4)) / (1 + pull);
        metrics->lows[metric] = CLAMP(centre - half, 0, value);
        metrics->highs[metric] = CLAMP(centre + half, value, 1);
        return;
    }
    const double loss = metric == METRIC_R2 ? 1 - value : value;
    const double factor = loss > 0 ? maths_exp(MIN(t * sqrt(variance) / loss, 20)) : 1;
    metrics->lows[metric] = metric == METRIC_R2 ? 1 - loss * factor : loss / factor;
    metrics->highs[metric] = metric == METRIC_R2 ? 1 - loss / factor : loss * factor;
}

saep_status metrics_add_interval(const struct targets *targets, const float *predictions,
                                 const struct batches *batches, struct metrics *metrics,
                                 saep_error *error) {
    const bool jackknife = targets->rows * (size_t)targets_outputs(targets) <= MOST_JACKKNIFED;
    float *weights = jackknife ? NEW(float, targets->rows) : NULL;
    struct metrics part;
    struct spread spreads[METRIC_COUNT] = {{0}};
    saep_status status = jackknife && !weights ? FAIL_MEMORY(error) : SAEP_OK;
    for (int i = 0; status == SAEP_OK && i < batches->count; i++) {
        status = measure_part(*targets, predictions, batches->starts[i], batches->starts[i + 1],
                              weights, &part, error);
        for (int k = 0; status == SAEP_OK && k < METRIC_COUNT; k++) {
            const double distance = part.values[k] - metrics->values[k];
            if (isfinite(distance))
                spreads[k] = (struct spread){spreads[k].count + 1, spreads[k].sum + distance,
                                             spreads[k].squares + distance * distance};
        }
    }
    free(weights);
    metrics->has_interval = true;
    for (enum metric k = 0; k < METRIC_COUNT; k++)
        if (spreads[k].count >= 2)
            bound(k, spreads[k], jackknife, batches->crossed ? sqrt(2) : 1, metrics);
    return status;
}
