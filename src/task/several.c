/* Several targets, by the mean of their losses: cross-entropy, or half the squared error in
 * spreads. A gap adds nothing. */
#include "task/several.h"

#include "base/maths.h"
#include "base/memory.h"
#include "task/task.h"

/* Probabilities for the classes; a number's output stays as it is. */
static void predict(const struct scoring *scoring, float *results) {
    const struct targets *targets = scoring->targets;
    const struct target_part *end = targets->parts + targets->part_count;
    size_t at = 0;
    for (size_t i = 0; i < scoring->rows.count; i++)
        for (const struct target_part *part = targets->parts; part < end;
             at += (size_t)part_outputs(part++)) {
            float most = scoring->outputs[at];
            for (int k = 1; k < part->classes; k++)
                most = MAX(most, scoring->outputs[at + (size_t)k]);
            for (size_t k = at; k < at + (size_t)part_outputs(part); k++)
                results[k] = scoring->outputs[k] - most;
        }
    scoring->kernels->elementwise->exponentiate(results, at);
    at = 0;
    for (size_t i = 0; i < scoring->rows.count; i++)
        for (const struct target_part *part = targets->parts; part < end;
             at += (size_t)part_outputs(part++)) {
            float sum = 0;
            for (size_t k = at; k < at + (size_t)part->classes; k++)
                sum += results[k];
            for (size_t k = at; k < at + (size_t)part_outputs(part); k++)
                results[k] = part->classes ? results[k] / sum : scoring->outputs[k];
        }
}

static double loss(const struct scoring *scoring, float *scratch) {
    const struct targets *targets = scoring->targets;
    double sum = 0;
    predict(scoring, scratch);
    for (size_t i = 0; i < scoring->rows.count; i++) {
        const float *answer =
            targets->answers + scoring->rows.items[i] * (size_t)targets->part_count;
        double own = 0,
               chance = 1; /* logarithms are slow, so chances are multiplied while they can be */
        for (const struct target_part *part = targets->parts;
             part < targets->parts + targets->part_count;
             scratch += part_outputs(part++), answer++) {
            if (isnan(*answer))
                continue;
            const double miss =
                part->classes ? 0 : *scratch - (*answer - part->centre) / part->spread;
            own += miss * miss / 2;
            chance *= !part->classes ? 1
                      : *answer < 0  ? LEAST_PROBABILITY
                                     : MAX(scratch[(int)*answer], 1e-30);
            if (chance < 1e-250) {
                own -= maths_log(chance);
                chance = 1;
            }
        }
        sum += scoring_weight(scoring, i) * (chance < 1 ? own - maths_log(chance) : own);
    }
    return sum / targets->part_count;
}

/* A gap has its soft target alone, if there is one. `curvature` is optional. */
static void differentiate(const struct scoring *scoring, float scale, float *gradient,
                          float *curvature) {
    const struct targets *targets = scoring->targets;
    const size_t outputs = (size_t)targets_outputs(targets);
    predict(scoring, gradient);
    for (size_t i = 0, at = 0; i < scoring->rows.count; i++) {
        const size_t row = scoring->rows.items[i];
        const float *answer = targets->answers + row * (size_t)targets->part_count;
        const float weight = scale * scoring_weight(scoring, i) / (float)targets->part_count;
        for (const struct target_part *part = targets->parts;
             part < targets->parts + targets->part_count; part++, answer++)
            for (int k = 0; k < part_outputs(part); k++, at++) {
                const float hard = isnan(*answer) ? 0 : 1 - scoring->soft_share,
                            both = hard + scoring->soft_share;
                float aim =
                    hard > 0 ? hard * (part->classes ? (float)(*answer == (float)k) : *answer) : 0;
                aim += scoring->soft_share > 0
                           ? scoring->soft_share * targets->soft[row * outputs + at % outputs]
                           : 0;
                aim = part->classes ? aim : (aim - both * part->centre) / part->spread;
                if (curvature)
                    curvature[at] =
                        weight * both * (part->classes ? gradient[at] * (1 - gradient[at]) : 1);
                gradient[at] = weight * (both * gradient[at] - aim);
            }
    }
}

static void gradient(const struct scoring *scoring, float smoothing, float scale, float *slopes) {
    (void)smoothing;
    differentiate(scoring, scale, slopes, NULL);
}

static void derivatives(const struct scoring *scoring, float *slopes, float *curvature) {
    differentiate(scoring, 1, slopes, curvature);
}

static saep_status measure(const struct predictions *predictions, bool whole,
                           struct metrics *metrics, saep_error *error) {
    const struct targets *all = predictions->targets;
    if (whole && !(metrics->parts = NEW(struct metrics, (size_t)all->part_count)))
        return FAIL_MEMORY(error);
    metrics->part_count = whole ? all->part_count : 0;
    double sum = 0, count = 0;
    for (int i = 0; i < all->part_count; i++) {
        SCOPED(one_target_free) struct one_target one;
        struct metrics spare, *own = whole ? &metrics->parts[i] : &spare;
        if (!one_target_create(all, i, predictions, &one))
            return FAIL_MEMORY(error);
        TRY(metrics_measure(&one.targets, one.predictions, whole, own, error));
        const double spreads = own->values[METRIC_RMSE] / all->parts[i].spread;
        const double value =
            one.targets.classes ? own->values[METRIC_LOG_LOSS] : spreads * spreads / 2;
        sum += isnan(value) ? 0 : value;
        count += !isnan(value);
    }
    metrics->applies[METRIC_LOSS] = true;
    metrics->values[METRIC_LOSS] = sum / count;
    return SAEP_OK;
}

const struct task_type SEVERAL_TASK = {LINK_SEVERAL, METRIC_LOSS, LOSS_PLAIN, loss,
                                       gradient,     derivatives, NULL,       measure};
