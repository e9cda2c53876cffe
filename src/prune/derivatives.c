/* The pass that Newton's method needs. */
#include "prune/walk.h"

enum {
    EXACT_CURVATURES = 16,  /* members up to which they are summed over all rows */
    ROWS_PER_CURVATURE = 64 /* beyond that, the least rows per member */
};

/* A plain loss may have corners, so its curvature is the gradient's change over this much weight.
 */
static const float SECANT = 0.25F;

/* The sums: these, then a slope per member, then the curvatures' lower triangle. */
enum { SUM_LOSS, SUM_ERROR, SUM_SAMPLED_WEIGHT, SUM_SLOPES };

struct deriving {
    const struct ensemble *ensemble;
    size_t stride; /* every so many blocks count towards the curvatures */
};

static void derive(const struct pass *pass, struct visit *visit) {
    const struct selector *selector = pass->selector;
    const struct loss_kernels *kernels = selector->kernels;
    const struct deriving *deriving = pass->context;
    const size_t size = (size_t)deriving->ensemble->size;
    const size_t length = visit->block.rows * loss_factor_width(selector->kind, selector->width);
    const bool sampled = visit->index % deriving->stride == 0;

    visit_look_ahead_to_terms(pass, visit);
    const struct loss_sums sums = kernels->judge(&visit->block, visit->mixed, 1, NULL);
    visit->sums[SUM_LOSS] += sums.loss;
    visit->sums[SUM_ERROR] += sums.error;
    kernels->prepare(&visit->block, visit->mixed, visit->spare);
    double *curvature = visit->sums + SUM_SLOPES + size;
    for (size_t i = 0; i < size; i++) {
        const float *member =
            visit_fetch(visit, &selector->entries[deriving->ensemble->ids[i]].model);
        float *factor = sampled ? visit->extra + i * length : NULL;
        visit->sums[SUM_SLOPES + i] +=
            kernels->slope(&visit->block, visit->mixed, visit->spare, member, factor);
        for (size_t j = 0; sampled && j <= i; j++)
            *curvature++ += kernels->dot(factor, visit->extra + j * length, length);
    }
    for (size_t row = 0; sampled && deriving->stride > 1 && row < visit->rows; row++)
        visit->sums[SUM_SAMPLED_WEIGHT] += visit->block.weights[row];
}

/* As `derive`. `extra` holds each member's direction, then two gradients. */
static void derive_plainly(const struct pass *pass, struct visit *visit) {
    const struct selector *selector = pass->selector;
    const struct loss_kernels *kernels = selector->kernels;
    const struct ensemble *ensemble = ((const struct deriving *)pass->context)->ensemble;
    const size_t size = (size_t)ensemble->size, floats = visit->floats;
    float *ahead = visit->extra + size * floats, *behind = ahead + floats;

    const struct loss_sums sums = plain_judge(selector, visit, visit->mixed, 1, NULL);
    visit->sums[SUM_LOSS] += sums.loss;
    visit->sums[SUM_ERROR] += sums.error;
    plain_gradient(selector, visit, visit->mixed, ahead);
    for (size_t i = 0; i < size; i++) {
        float *direction = visit->extra + i * floats;
        kernels->add(direction, visit_fetch(visit, &selector->entries[ensemble->ids[i]].model), -1,
                     visit->mixed, floats);
        visit->sums[SUM_SLOPES + i] += kernels->dot(ahead, direction, floats);
    }
    double *curvature = visit->sums + SUM_SLOPES + size;
    for (size_t i = 0; i < size; i++) {
        kernels->add(visit->spare, visit->mixed, SECANT / 2, visit->extra + i * floats, floats);
        plain_gradient(selector, visit, visit->spare, ahead);
        kernels->add(visit->spare, visit->mixed, -SECANT / 2, visit->extra + i * floats, floats);
        plain_gradient(selector, visit, visit->spare, behind);
        kernels->add(ahead, ahead, -1, behind, floats);
        for (size_t j = 0; j <= i; j++)
            *curvature++ += kernels->dot(ahead, visit->extra + j * floats, floats) / SECANT;
    }
}

/* Curvatures cost the size squared and only steer the steps, so a large ensemble samples them. */
static size_t curvature_stride(const struct selector *selector, size_t size) {
    if (selector->kind != LOSS_OF_LOGITS)
        return 1; /* cheap; and a probability's curvature sits in a few rows */
    const size_t affordable = (size_t)selector->effective_rows / (ROWS_PER_CURVATURE * size);
    return MAX(1, MIN(size / EXACT_CURVATURES, MIN(affordable, selector->blocks / MOST_CHUNKS)));
}

saep_status pass_derivatives(struct selector *selector, struct run *run,
                             const struct ensemble *ensemble, struct derivatives *derivatives,
                             saep_error *error) {
    const size_t size = (size_t)ensemble->size;
    struct deriving deriving = {ensemble, curvature_stride(selector, size)};
    const bool plain = selector->kind == LOSS_PLAIN;
    struct pass pass = {selector, run, plain ? derive_plainly : derive, &deriving,
                        .sum_count = SUM_SLOPES + size + size * (size + 1) / 2};
    const size_t width = selector->width;
    pass.extra_floats =
        selector->block_rows *
        (plain ? (size + 2) * width : size * loss_factor_width(selector->kind, width));
    pass_list_terms(&pass, ensemble, 1);
    TRY(pass_walk(&pass, error));
    const double *sums = selector->sums, *curvature = sums + SUM_SLOPES + size;
    const double sampled = sums[SUM_SAMPLED_WEIGHT], scale = pass_loss_scale(selector);
    const double widened = sampled > 0 ? scale * selector->total_weight / sampled : scale;
    derivatives->outcome = pass_outcome(selector, sums);
    for (size_t i = 0; i < size; i++) {
        derivatives->slopes[i] = sums[SUM_SLOPES + i] * scale;
        for (size_t j = 0; j <= i; j++, curvature++)
            derivatives->curvatures[i * size + j] = derivatives->curvatures[j * size + i] =
                *curvature * widened;
    }
    return SAEP_OK;
}
