#include "task/objective.h"

#include "base/maths.h"

static float row_weight(const struct scoring *scoring, size_t index) {
    return scoring->targets->weights ? scoring->targets->weights[scoring->rows.items[index]] : 1;
}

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

void objective_gradient(const struct scoring *scoring, float smoothing, float scale,
                        float *gradient) {
    const struct targets *targets = scoring->targets;
    const size_t classes = (size_t)targets->classes;
    if (!classes) {
        for (size_t i = 0; i < scoring->rows.count; i++)
            gradient[i] = scale * row_weight(scoring, i) *
                          (scoring->outputs[i] - targets->values[scoring->rows.items[i]]);
        return;
    }
    relative_odds(scoring, gradient);
    for (size_t i = 0; i < scoring->rows.count; i++, gradient += classes) {
        const float weight = scale * row_weight(scoring, i);
        const float share = weight / total(gradient, classes);
        const float even = weight * smoothing / (float)classes;
        for (size_t k = 0; k < classes; k++)
            gradient[k] = gradient[k] * share - even;
        gradient[targets->labels[scoring->rows.items[i]]] -= weight * (1 - smoothing);
    }
}

double objective_sum(const struct scoring *scoring, float *scratch) {
    const struct targets *targets = scoring->targets;
    const size_t classes = (size_t)targets->classes;
    if (classes)
        relative_odds(scoring, scratch);
    double sum = 0;
    for (size_t i = 0; i < scoring->rows.count; i++) {
        const uint32_t row = scoring->rows.items[i];
        double loss;
        if (classes) {
            const float *odds = scratch + i * classes;
            loss = maths_log((double)total(odds, classes) / odds[targets->labels[row]]);
        } else {
            const double miss = (double)scoring->outputs[i] - targets->values[row];
            loss = miss * miss / 2;
        }
        sum += row_weight(scoring, i) * loss;
    }
    return sum;
}
