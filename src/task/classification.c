/* One of two or more classes, by the cross-entropy of a softmax. */
#include "task/task.h"

#include "base/maths.h"

#define INLINE static inline __attribute__((always_inline))

/* With two classes as a constant, the loops over them disappear. */
#define BY_CLASSES(function, scoring, ...)                                                         \
    ((scoring)->targets->classes == 2                                                              \
         ? function(scoring, 2, __VA_ARGS__)                                                       \
         : function(scoring, (size_t)(scoring)->targets->classes, __VA_ARGS__))

INLINE float largest(const float *values, size_t count) {
    float most = values[0];
    for (size_t i = 1; i < count; i++)
        most = MAX(values[i], most);
    return most;
}

INLINE float total(const float *values, size_t count) {
    float sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

/* exp(logit - the row's largest) */
INLINE void relative_odds(const struct scoring *scoring, size_t classes, float *odds) {
    for (size_t at = 0; at < scoring->rows.count * classes; at += classes) {
        const float most = largest(scoring->outputs + at, classes);
#pragma GCC unroll 2
        for (size_t k = 0; k < classes; k++)
            odds[at + k] = scoring->outputs[at + k] - most;
    }
    scoring->kernels->elementwise->exponentiate(odds, scoring->rows.count * classes);
}

INLINE void gradient_of(const struct scoring *scoring, size_t classes, float smoothing, float scale,
                        float *gradient) {
    const struct targets *targets = scoring->targets;
    relative_odds(scoring, classes, gradient);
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

static void cross_entropy_gradient(const struct scoring *scoring, float smoothing, float scale,
                                   float *gradient) {
    BY_CLASSES(gradient_of, scoring, smoothing, scale, gradient);
}

INLINE void derivatives_of(const struct scoring *scoring, size_t classes, float *gradient,
                           float *curvature) {
    const struct targets *targets = scoring->targets;
    const float soft = scoring->soft_share;
    relative_odds(scoring, classes, gradient);
    for (size_t i = 0; i < scoring->rows.count; i++, gradient += classes, curvature += classes) {
        const size_t row = scoring->rows.items[i];
        const float weight = scoring_weight(scoring, i), share = 1 / total(gradient, classes);
#pragma GCC unroll 2
        for (size_t k = 0; k < classes; k++) {
            const float chance = gradient[k] * share;
            gradient[k] =
                weight * (soft > 0 ? chance - soft * targets->soft[row * classes + k] : chance);
            curvature[k] = weight * chance * (1 - chance);
        }
        gradient[targets->labels[row]] -= weight * (1 - soft);
    }
}

static void derivatives(const struct scoring *scoring, float *gradient, float *curvature) {
    BY_CLASSES(derivatives_of, scoring, gradient, curvature);
}

static double cross_entropy(const struct scoring *scoring, float *scratch) {
    const size_t classes = (size_t)scoring->targets->classes;
    relative_odds(scoring, classes, scratch);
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
