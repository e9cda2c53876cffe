/* A student divides its bytes between what it reads (names, levels, knots and their tables) and its
 * dense layers. Its targets are soft and its rows many, so it needs little regularising. */
#include "search/spaces/table_students.h"

#include "base/maths.h"
#include "search/spaces/builder.h"

#include <math.h>
#include <stdio.h>

enum { HEADER_BYTES = 740, UNIT_BYTES = 4, LEAST_WIDTH = 2, NARROW = 24, MOST_WIDTH = 192 };
/* A wider student must still get GOOD_STEPS, and a larger batch MANY_STEPS. */
enum { LEAST_STEPS = 60, GOOD_STEPS = 1200, MANY_STEPS = 2500, LEAST_BATCH = 64, MOST_BATCH = 512 };
/* Times rows^0.6: the visits to a row after which more add nothing. */
static const double ENOUGH_VISITS = 4000;

static const struct student_shape {
    int depth;
    double embedding;   /* relative to what its size suggests */
    double input_share; /* of its bytes, that what it reads may claim */
} SHAPES[] = {[STUDENT_BALANCED] = {2, 1.4, 0.6},
              [STUDENT_DEEP] = {3, 1, 0.35},
              [STUDENT_NARROW] = {2, 0.6, 0.85},
              [STUDENT_DEEPEST] = {4, 1.4, 0.3}};

/* Wide slots are for few features with few slots. */
static int embedding_width_for(const struct features *features, double values, double scale) {
    double slots = 0;
    for (int i = 0; i < features->count; i++)
        slots += features->items[i].knots ? 0 : features->items[i].slots;
    return (int)CLAMP(scale * sqrt(values / (80.0 * features->count + 2 * slots)), 1, 4);
}

static double dense_bytes(const struct design *design, double outputs, double weight_bytes) {
    const double width = design->width;
    return ((design->depth - 1) * width + outputs) * (width * weight_bytes + UNIT_BYTES) +
           UNIT_BYTES * width;
}

/* With smaller batches a wide student would spend its time on Muon. */
static int least_batch(const struct design *design) {
    return design->width > 48 ? 2 * LEAST_BATCH : LEAST_BATCH;
}

/* Whether it gets enough steps, with so many weights in its first layer. */
static bool can_be_trained(const struct design *design, double first_weights) {
    const double weights = first_weights + (design->depth - 1) * design->width * design->width;
    const double step = weights * (muon_cost(&design->recipe) * design->width +
                                   8 * least_batch(design)); /* Muon's part, and the rows' */
    return design->width <= NARROW || step * GOOD_STEPS <= design->length;
}

/* Whether at its width the design fits, leaves its inputs their share, and can be trained. */
static bool width_suits(const struct design *design, struct student_plan plan) {
    if (design->subset_bytes <= 0 || !can_be_trained(design, 0))
        return false;
    const struct subset_size size =
        subset_measure(plan.importance, design->prices, design->subset_bytes);
    return size.bytes <= design->subset_bytes &&
           can_be_trained(design, (size.bytes - size.own_bytes) / plan.weight_bytes) &&
           (size.whole ||
            size.own_bytes >= SHAPES[plan.shape].input_share * (plan.bytes - HEADER_BYTES));
}

struct design table_student(const struct context *context, struct student_plan plan) {
    const double room = MAX(0, plan.bytes - HEADER_BYTES);
    struct design design = {.depth = room > 400 ? SHAPES[plan.shape].depth : 1,
                            .width = MOST_WIDTH,
                            .embedding = embedding_width_for(plan.importance->features,
                                                             room / plan.weight_bytes,
                                                             SHAPES[plan.shape].embedding),
                            .activation = ACTIVATION_SILU,
                            .variant = plan.shape,
                            .length = plan.work / (context->problem->held.split_count + 1),
                            .student = true};
    design.recipe = (struct recipe){OPTIMIZER_MUON,
                                    SCHEDULE_TRIANGLE,
                                    START_UNIT,
                                    .slice = 128,
                                    .rate = 0.09F,
                                    .bias_rate = 0.5F,
                                    .muon_rate = 1,
                                    .momentum = 0.85F,
                                    .square_decay = 0.95F,
                                    .weight_decay = 0.02F,
                                    .fade = 1,
                                    .soft_share = 1,
                                    .muon_every = 4,
                                    .embedding = {.waves = 16,
                                                  .wave_size = 0.8F,
                                                  .wave_fall = 1.3F,
                                                  .local_size = 0.25F,
                                                  .category_size = 1.5F,
                                                  .rate = 0.6F,
                                                  .scale_rate = 1.5F,
                                                  .decay = 0.3F}};
    for (;; design.width -= design.width > 32 ? 4 : 1) {
        design.prices = (struct subset_prices){design.embedding, design.width, plan.weight_bytes};
        design.subset_bytes = room - dense_bytes(&design, output_count(context), plan.weight_bytes);
        if (design.width == LEAST_WIDTH || width_suits(&design, plan))
            break;
    }
    return design;
}

void table_student_settle(const struct context *context, struct design *design,
                          const struct network *network) {
    struct recipe *recipe = &design->recipe;
    const double visits = ENOUGH_VISITS * maths_pow((double)training_rows(context), 0.6);
    recipe->batch = MOST_BATCH;
    while (recipe->batch > least_batch(design) &&
           MIN(visits / recipe->batch, design->length / step_cost(network, recipe)) < MANY_STEPS)
        recipe->batch /= 2;
    recipe->shards = context->problem->held.split_count == 1 ? recipe->batch / 128 : 1;
    const double steps = MIN(visits / recipe->batch, design->length / step_cost(network, recipe));
    recipe->steps = (int32_t)CLAMP(steps, LEAST_STEPS, INT32_MAX);
    apply_settings(context, recipe);
    snprintf(design->name, sizeof design->name, "student %dx%d, embedding %d", design->depth,
             design->width, design->embedding);
}
