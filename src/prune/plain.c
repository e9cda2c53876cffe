/* The loss of a task that has no kernel: a row at a time, through the task's own functions. */
#include "base/maths.h"
#include "prune/walk.h"

#include <string.h>

/* An unseen class has no output, so the task is never asked about it. */
static bool is_unseen(const struct selector *selector, size_t row) {
    return selector->targets.classes && selector->targets.labels[row] < 0;
}

struct loss_sums plain_judge(const struct selector *selector, const struct visit *visit,
                             const float *outputs, float scale, float *row_losses) {
    const struct kernels kernels = kernels_for(selector->isa);
    struct targets targets = selector->targets;
    targets.weights = NULL;
    float *scaled = visit->fetched;
    selector->kernels->add(scaled, NULL, scale, outputs, visit->floats);
    uint16_t votes[LOSS_MOST_ROWS];
    selector->kernels->vote(&visit->block, outputs, votes);
    struct loss_sums sums = {0};
    for (size_t i = 0; i < visit->rows; i++, scaled += selector->width) {
        uint32_t row = (uint32_t)(visit->first + i);
        const struct scoring scoring = {&kernels, &targets, {&row, 1}, .outputs = scaled};
        const double weight = selector->weights[row];
        const double loss = weight == 0 ? 0
                            : is_unseen(selector, row)
                                ? -maths_log(LEAST_PROBABILITY)
                                : selector->settings.type->loss(&scoring, visit->block.scratch);
        sums.loss += weight * loss;
        sums.error += targets.classes && votes[i] != targets.labels[row] ? weight : 0;
        if (row_losses)
            row_losses[i] = (float)loss;
    }
    return sums;
}

void plain_gradient(const struct selector *selector, const struct visit *visit,
                    const float *outputs, float *gradient) {
    const struct kernels kernels = kernels_for(selector->isa);
    struct targets targets = selector->targets;
    targets.weights = selector->weights;
    memset(gradient, 0, visit->floats * sizeof(float));
    for (size_t i = 0; i < visit->rows; i++) {
        uint32_t row = (uint32_t)(visit->first + i);
        const struct scoring scoring = {
            &kernels, &targets, {&row, 1}, .outputs = outputs + i * selector->width};
        if (targets.weights[row] > 0 && !is_unseen(selector, row))
            selector->settings.type->gradient(&scoring, 0, 1, gradient + i * selector->width);
    }
}
