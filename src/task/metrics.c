#include "task/metrics.h"

#include "base/json.h"
#include "base/maths.h"
#include "base/memory.h"
#include "kernels/loss.h"

#include <math.h>

enum { MOST_CONFUSION_CLASSES = 1000, RESIDUAL_BINS = 21 };

void logits_to_probabilities(float *logits, size_t rows, int classes, double scale) {
    for (size_t row = 0; row < rows; row++, logits += classes) {
        double largest = logits[0] * scale, sum = 0;
        for (int c = 1; c < classes; c++)
            largest = MAX(largest, logits[c] * scale);
        for (int c = 0; c < classes; c++) {
            logits[c] = (float)maths_exp(logits[c] * scale - largest);
            sum += logits[c];
        }
        for (int c = 0; c < classes; c++)
            logits[c] = (float)(logits[c] / sum);
    }
}

/* Predictions for each row; with `stride` 0, the same for all. */
struct answers {
    const struct targets *targets;
    const float *predictions;
    size_t stride;
};

static json_t *number_or_null(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

/* ---- Area under the ROC curve ---- */

/* A row's score for its own class. */
struct ranked {
    int32_t label;
    float score;
    uint32_t row;
};

/* One class against the rest. */
struct contest {
    size_t first, count; /* its rows among the ranked */
    double lost;         /* the weight of the pairs in which another row scores higher; ties half */
};

static int compare_ranked(const void *first, const void *second) {
    const struct ranked *a = first, *b = second;
    if (a->label != b->label)
        return a->label < b->label ? -1 : 1;
    if (a->score < b->score || a->score > b->score)
        return a->score < b->score ? -1 : 1;
    return (a->row > b->row) - (a->row < b->row);
}

/* How many of the sorted scores are below `score`, or with `level` also equal to it. */
static size_t count_below(const struct ranked *sorted, size_t count, float score, bool level) {
    size_t low = 0;
    for (; count > 0; count /= 2) {
        const float middle = sorted[low + count / 2].score;
        low += middle < score || (level && middle == score) ? count - count / 2 : 0;
    }
    return low;
}

/* Sorts the rows of the classes from `first` on. below[i] is the weight of those before the i-th.
 */
static void rank_rows(const struct answers *answers, int first, struct ranked *ranked,
                      double *below, struct contest *contests) {
    const struct targets *targets = answers->targets;
    size_t count = 0;
    for (size_t row = 0; row < targets->rows; row++) {
        const int32_t label = targets->labels[row];
        if (label >= first)
            ranked[count++] = (struct ranked){
                label, answers->predictions[row * answers->stride + (size_t)label], (uint32_t)row};
    }
    qsort(ranked, count, sizeof *ranked, compare_ranked);
    for (size_t i = 0; i < count; i++) {
        struct contest *contest = &contests[ranked[i].label];
        contest->first = contest->count++ ? contest->first : i;
        below[i + 1] = below[i] + weight_of_row(targets, ranked[i].row);
    }
}

/* The mean chance that a row of a class outscores one of another; NaN if no class has both kinds.
 * The scores are read once, in the order that they lie in memory. */
static double mean_auc(const struct answers *answers, struct ranked *ranked, double *below,
                       struct contest *contests) {
    const struct targets *targets = answers->targets;
    const int first = targets->classes == 2;
    double total = 0, sum = 0, count = 0;
    rank_rows(answers, first, ranked, below, contests);
    for (size_t row = 0; row < targets->rows; row++) {
        const float *scores = answers->predictions + row * answers->stride;
        total += weight_of_row(targets, row);
        for (int c = first; c < targets->classes; c++) {
            struct contest *contest = &contests[c];
            const struct ranked *own = ranked + contest->first;
            if (!contest->count || scores[c] < own->score || c == targets->labels[row])
                continue;
            const double *lower = below + contest->first;
            const size_t under = count_below(own, contest->count, scores[c], false);
            const bool tied = under < contest->count && own[under].score == scores[c];
            const size_t level = tied ? count_below(own, contest->count, scores[c], true) : under;
            contest->lost +=
                weight_of_row(targets, row) * ((lower[under] + lower[level]) / 2 - lower[0]);
        }
    }
    for (int c = first; c < targets->classes; c++) {
        const double own = below[contests[c].first + contests[c].count] - below[contests[c].first];
        if (own > 0 && total - own > 1e-12 * total) {
            sum += 1 - contests[c].lost / (own * (total - own));
            count++;
        }
    }
    return count > 0 ? sum / count : NAN;
}

static saep_status measure_auc(const struct answers *answers, double *auc, saep_error *error) {
    struct ranked *ranked = NEW(struct ranked, answers->targets->rows);
    double *below = NEW(double, answers->targets->rows + 1);
    struct contest *contests = NEW(struct contest, (size_t)answers->targets->classes);
    const bool ready = ranked && below && contests;
    if (ready)
        *auc = mean_auc(answers, ranked, below, contests);
    free(ranked);
    free(below);
    free(contests);
    return ready ? SAEP_OK : FAIL_MEMORY(error);
}

/* ---- The other metrics ---- */

const char *metric_name(enum metric metric) {
    static const char *const NAMES[] = {"accuracy", "log_loss", "auc", "rmse", "mae", "r2"};
    return NAMES[metric];
}

static size_t vote_of(const struct answers *answers, size_t row) {
    const float *probabilities = answers->predictions + row * answers->stride;
    size_t vote = 0;
    float largest = probabilities[0];
    for (size_t c = 1; c < (size_t)answers->targets->classes; c++)
        if (probabilities[c] > largest)
            largest = probabilities[vote = c];
    return vote;
}

static saep_status measure_classes(const struct answers *answers, double *values,
                                   saep_error *error) {
    const struct targets *targets = answers->targets;
    double total = 0, right = 0, loss = 0;
    for (size_t row = 0; row < targets->rows; row++) {
        const float *probabilities = answers->predictions + row * answers->stride;
        const double weight = weight_of_row(targets, row);
        const int32_t label = targets->labels[row];
        total += weight;
        right += label == (int32_t)vote_of(answers, row) ? weight : 0;
        loss -= weight * maths_log(MAX(label < 0 ? 0 : probabilities[label], LEAST_PROBABILITY));
    }
    values[METRIC_ACCURACY] = right / total;
    values[METRIC_LOG_LOSS] = loss / total;
    return measure_auc(answers, &values[METRIC_AUC], error);
}

static double mean_value(const struct targets *targets) {
    double total = 0, sum = 0;
    for (size_t row = 0; row < targets->rows; row++) {
        total += weight_of_row(targets, row);
        sum += weight_of_row(targets, row) * targets->values[row];
    }
    return sum / total;
}

static void measure_values(const struct answers *answers, double *values) {
    const struct targets *targets = answers->targets;
    const double mean = mean_value(targets);
    double total = 0, squares = 0, distances = 0, spread = 0;
    for (size_t row = 0; row < targets->rows; row++) {
        const double weight = weight_of_row(targets, row), value = targets->values[row];
        const double residual = answers->predictions[row * answers->stride] - value;
        total += weight;
        squares += weight * residual * residual;
        distances += weight * fabs(residual);
        spread += weight * (value - mean) * (value - mean);
    }
    values[METRIC_RMSE] = sqrt(squares / total);
    values[METRIC_MAE] = distances / total;
    values[METRIC_R2] = spread > 0 ? 1 - squares / spread : NAN;
}

static saep_status measure(const struct answers *answers, double *values, saep_error *error) {
    for (int i = 0; i < METRIC_COUNT; i++)
        values[i] = NAN;
    if (answers->targets->classes)
        return measure_classes(answers, values, error);
    measure_values(answers, values);
    return SAEP_OK;
}

saep_status metrics_measure(const struct targets *targets, const float *predictions, double *values,
                            saep_error *error) {
    return measure(&(struct answers){targets, predictions, (size_t)targets_outputs(targets)},
                   values, error);
}

/* ---- The reports ---- */

static json_t *list_counts(const size_t *counts, size_t length) {
    json_t *list = json_array();
    for (size_t i = 0; list && i < length; i++)
        list = array_with(list, json_integer((json_int_t)counts[i]));
    return list;
}

static json_t *confusion_of(const struct answers *answers) {
    const struct targets *targets = answers->targets;
    const size_t classes = (size_t)targets->classes;
    if (classes > MOST_CONFUSION_CLASSES)
        return json_null();
    size_t *counts = NEW(size_t, classes * classes);
    for (size_t row = 0; counts && row < targets->rows; row++)
        if (targets->labels[row] >= 0)
            counts[(size_t)targets->labels[row] * classes + vote_of(answers, row)]++;
    json_t *matrix = counts ? json_array() : NULL;
    for (size_t truth = 0; matrix && truth < classes; truth++)
        matrix = array_with(matrix, list_counts(counts + truth * classes, classes));
    free(counts);
    return matrix;
}

static json_t *residuals_of(const struct answers *answers, double limit) {
    size_t counts[RESIDUAL_BINS] = {0};
    for (size_t row = 0; isfinite(limit) && row < answers->targets->rows; row++) {
        const double residual =
            (double)answers->predictions[row * answers->stride] - answers->targets->values[row];
        const double place = limit > 0 ? (residual / limit + 1) / 2 : 0.5;
        counts[(size_t)CLAMP(place * RESIDUAL_BINS, 0, RESIDUAL_BINS - 1)]++;
    }
    return object_with(object_with(json_object(), "limit", number_or_null(limit)), "counts",
                       list_counts(counts, RESIDUAL_BINS));
}

static saep_status report_on(struct answers answers, json_t **metrics, saep_error *error) {
    const bool classes = answers.targets->classes;
    double values[METRIC_COUNT];
    TRY(measure(&answers, values, error));
    json_t *report =
        object_with(json_object(), "rows", json_integer((json_int_t)answers.targets->rows));
    for (enum metric i = 0; i < METRIC_COUNT; i++)
        if (classes == (i < METRIC_RMSE))
            report = object_with(report, metric_name(i), number_or_null(values[i]));
    *metrics =
        classes ? object_with(report, "confusion", confusion_of(&answers))
                : object_with(report, "residuals", residuals_of(&answers, 3 * values[METRIC_RMSE]));
    return *metrics ? SAEP_OK : FAIL_MEMORY(error);
}

saep_status metrics_report(const struct targets *targets, const float *predictions,
                           json_t **metrics, saep_error *error) {
    const struct answers answers = {targets, predictions, (size_t)targets_outputs(targets)};
    return report_on(answers, metrics, error);
}

saep_status metrics_baseline(const struct targets *targets, json_t **metrics, saep_error *error) {
    const size_t outputs = (size_t)targets_outputs(targets);
    double *weights = NEW(double, outputs), total = 0;
    float *constant = NEW(float, outputs);
    saep_status status = weights && constant ? SAEP_OK : FAIL_MEMORY(error);
    if (status == SAEP_OK) {
        for (size_t row = 0; targets->classes && row < targets->rows; row++)
            if (targets->labels[row] >= 0) {
                weights[targets->labels[row]] += weight_of_row(targets, row);
                total += weight_of_row(targets, row);
            }
        for (size_t c = 0; total > 0 && c < outputs; c++)
            constant[c] = (float)(weights[c] / total);
        if (!targets->classes)
            constant[0] = (float)mean_value(targets);
        status = report_on((struct answers){targets, constant, 0}, metrics, error);
    }
    free(weights);
    free(constant);
    return status;
}
