/* One of two or more classes, by the cross-entropy of a softmax. */
#include "task/task.h"

#include "base/maths.h"

static float largest(const float *values, size_t count) {
    float most = values[0];
    for (size_t i = 1; i < count; i++)
        most = MAX(values[i], most);
    return most;
}

static float total(const float *values, size_t count) {
    float sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

/* exp(logit - the row's largest) */
static void relative_odds(const struct scoring *scoring, float *odds) {
    const size_t classes = (size_t)scoring->targets->classes;
    for (size_t at = 0; at < scoring->rows.count * classes; at += classes) {
        const float most = largest(scoring->outputs + at, classes);
        for (size_t i = at; i < at + classes; i++)
            odds[i] = scoring->outputs[i] - most;
    }
    scoring->kernels->elementwise->exponentiate(odds, scoring->rows.count * classes);
}

static void cross_entropy_gradient(const struct scoring *scoring, float smoothing, float scale,
                                   float *gradient) {
    const struct targets *targets = scoring->targets;
    const size_t classes = (size_t)targets->classes;
    relative_odds(scoring, gradient);
    for (size_t i = 0; i < scoring->rows.count; i++, gradient += classes) {
        const float weight = scale * scoring_weight(scoring, i);
        const float share = weight / total(gradient, classes);
        const float even = weight * smoothing / (float)classes;
        for (size_t k = 0; k < classes; k++)
            gradient[k] = gradient[k] * share - even;
        const size_t row = scoring->rows.items[i];
        const float soft = weight * (1 - smoothing) * scoring->soft_share;
        for (size_t k = 0; soft > 0 && k < classes; k++)
            gradient[k] -= soft * targets->soft[row * classes + k];
        gradient[targets->labels[row]] -= weight * (1 - smoothing) - soft;
    }
}

static void derivatives(const struct scoring *scoring, float *gradient, float *curvature) {
    const struct targets *targets = scoring->targets;
    const size_t classes = (size_t)targets->classes;
    const float soft = scoring->soft_share;
    relative_odds(scoring, gradient);
    for (size_t i = 0; i < scoring->rows.count; i++, gradient += classes, curvature += classes) {
        const size_t row = scoring->rows.items[i];
        const float weight = scoring_weight(scoring, i), share = 1 / total(gradient, classes);
        for (size_t k = 0; k < classes; k++) {
            const float chance = gradient[k] * share;
            gradient[k] =
                weight * (soft > 0 ? chance - soft * targets->soft[row * classes + k] : chance);
            curvature[k] = weight * chance * (1 - chance);
        }
        gradient[targets->labels[row]] -= weight * (1 - soft);
    }
}

static double cross_entropy(const struct scoring *scoring, float *scratch) {
    const size_t classes = (size_t)scoring->targets->classes;
    relative_odds(scoring, scratch);
    double sum = 0;
    for (size_t i = 0; i < scoring->rows.count; i++, scratch += classes) {
        const float right = scratch[scoring->targets->labels[scoring->rows.items[i]]];
        sum += scoring_weight(scoring, i) * maths_log((double)total(scratch, classes) / right);
    }
    return sum;
}

#define CLASSIFICATION                                                                             \
    {                                                                                              \
        LINK_SOFTMAX, METRIC_LOG_LOSS, LOSS_OF_LOGITS, cross_entropy, cross_entropy_gradient,      \
            derivatives, fit_temperature, measure_classes                                          \
    }
const struct task_type BINARY_TASK = CLASSIFICATION, MULTICLASS_TASK = CLASSIFICATION;
