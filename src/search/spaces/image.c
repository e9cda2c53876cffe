/* Stages of convolutions with batch norm. Nearly all of the work goes to one or a few long
 * trainings; short probes before them settle what only the data can: the kind of head, and whether
 * to mirror. docs/reference/spaces.md gives the reasons for the numbers. */
#include "search/spaces/builder.h"

#include "base/maths.h"
#include "base/random.h"

#include <math.h>
#include <stdio.h>

static const int WIDTHS[] = {2, 4, 6, 8, 12, 16, 32, 48, 64, 96, 128};

enum {
    SMALLEST_SIDE = 3, /* pooling stops before a side gets shorter */
    MAIN_STAGES = 3,   /* the last ones; earlier stages only bring a large picture down */
    USUAL_WIDTH = 16,
    WIDE = 96,            /* from here a network overfits, and has steps to spare */
    WIDEST_AT_RANDOM = 8, /* among the widths */
    SLICE = 32,
    LEAST_STEPS = 30,
    PROBE_STEPS = 60,
    MOST_EPOCHS = 60,
    ENOUGH_STEPS = 800 /* small sets get more epochs, up to this many steps */
};

/* The work at effort 1, per value of a picture, for USUAL_ROWS pictures. */
static const double WORK_PER_VALUE = 6.2e9, USUAL_ROWS = 60000;
static const double PROBE_SHARE = 0.02, LAST_SHARE = 0.15;
/* At effort 1, a network that would get fewer epochs is too wide; more effort asks for more. */
static const double LEAST_EPOCHS = 3, EPOCHS_PER_EFFORT = 4.5, SPARE_EPOCHS = 9;
/* A wide network needs only so many, and a square of this share of the side hidden in each picture.
 */
static const double WIDE_EPOCHS = 15, CUTOUT_SHARE = 0.3;
/* Mirroring slows a short run even where it helps a long one, so it may lose by this much. */
static const double MIRROR_HANDICAP = 1.05;
/* Below this error of a probe, what is left is mostly chance, which two members average away. Above
 * it, one network trained for longer does better, and gets more work. */
static const double EASY_ERROR = 0.06, HARD_WORK = 1.5;

static struct design base_design(const struct context *context) {
    struct design design = {.depth = 2, .dense_head = true};
    design.width = context->settings->width ? context->settings->width : USUAL_WIDTH;
    design.recipe = convolution_recipe();
    design.recipe.slice = SLICE;
    return design;
}

static const struct candidate *best_probe(const struct context *context) {
    const struct candidate *best = NULL;
    double lowest = INFINITY;
    for (int i = 0; i < context->candidate_count; i++) {
        const struct candidate *probe = &context->candidates[i];
        const double loss = probe->loss / (probe->design.recipe.flip ? MIRROR_HANDICAP : 1);
        if (probe->design.probe && loss < lowest) {
            lowest = loss;
            best = probe;
        }
    }
    return best;
}

/* Roughly, for a network of the usual width. */
static double picture_cost(const struct context *context) {
    const struct shape shape = input_shape(context);
    return 1.5e4 * shape.height * shape.width * context->problem->held.split_count;
}

static bool can_afford_probes(const struct context *context) {
    return context->settings->rounds > 2 &&
           PROBE_SHARE * context->work >= PROBE_STEPS * SLICE * picture_cost(context);
}

static int propose_probes(const struct context *context, struct design design,
                          struct design *designs, int room) {
    design.probe = true;
    design.handicap = 1; /* it would add next to nothing to a network trained in full */
    design.length = PROBE_SHARE * context->work / sqrt(MAX(1, context->settings->effort));
    design.recipe.flip = context->round == 1;
    designs[0] = design;
    if (context->round == 1 || room == 1)
        return 1;
    designs[1] = design;
    designs[1].dense_head = false;
    return 2;
}

/* Each round trains one design, for an equal share of the work. */
static int propose_at_random(const struct context *context, struct design *designs) {
    struct random random = {hash_mix(context->settings->seed, (uint64_t)context->round), 0};
    *designs = base_design(context);
    designs->depth = 1 + (int)random_below(&random, 3);
    designs->width = WIDTHS[WIDEST_AT_RANDOM - random_below(&random, 5)];
    designs->dense_head = random_bits(&random) & 1;
    designs->recipe.flip = random_bits(&random) & 1;
    designs->length = context->work / context->settings->rounds;
    return 1;
}

static int propose(const struct context *context, struct design *designs, int room) {
    const struct search_settings *settings = context->settings;
    const struct candidate *probe = best_probe(context);
    struct design design = probe ? probe->design : base_design(context);
    if (settings->random_proposals)
        return propose_at_random(context, designs);
    if (context->round < 2 && can_afford_probes(context))
        return propose_probes(context, design, designs, room);
    if (context->round > 0 && context->work_left < LAST_SHARE * context->work)
        return 0;
    /* Without probes, and with epochs to spare, the trainings themselves try mirroring. */
    const double epochs = context->work / picture_cost(context) / (double)training_rows(context);
    const bool both_ways = !probe && epochs > SPARE_EPOCHS;
    const bool budgeted = settings_have_budget(settings) || settings->max_members == 1;
    const bool easy = probe && probe->error < EASY_ERROR && !budgeted;
    const int count = settings->candidates_per_round ? room : both_ways || easy ? 2 : 1;
    design.probe = false;
    design.handicap = 0;
    design.width = settings->width ? settings->width : WIDTHS[COUNT_OF(WIDTHS) - 1];
    design.length = context->work_left / count;
    design.size_share = easy ? 1.0 / count : 1;
    for (int i = 0; i < count; i++) {
        designs[i] = design;
        designs[i].variant = i;
        designs[i].recipe.flip |= both_ways && i % 2;
    }
    return count;
}

/* On a hard subject a narrower network never catches up, and trying only costs time. */
static bool wants_student(const struct context *context, const struct candidate *teacher) {
    return teacher->error < EASY_ERROR || context->problem->held.split_count > 1;
}

/* One network in place of the folds', or else one with half the channels. */
static struct design design_student(const struct context *context, struct student_plan plan) {
    struct design design = plan.teacher->design;
    const int splits = context->problem->held.split_count;
    design.student = true;
    design.probe = false;
    design.handicap = 0;
    design.width = splits > 1 ? design.width : MAX(WIDTHS[0], design.width / 2);
    design.length = splits > 1 ? plan.work * splits / (splits + 1) : plan.work;
    design.recipe.soft_share = 1;
    return design;
}

/* A stage is a convolution and a pool, then `depth` - 1 convolutions with a link around them. */
static void build(const struct context *context, const struct design *design,
                  struct builder *builder) {
    const struct shape input = input_shape(context);
    int pools = 0, top = NETWORK_INPUT;
    while (MIN(input.height, input.width) >> (pools + 1) >= SMALLEST_SIDE)
        pools++;
    const int stages = MAX(pools, MAIN_STAGES), early = stages - MAIN_STAGES;
    for (int stage = 0; stage < early; stage++)
        top = build_block(builder, top, MIN(design->width, USUAL_WIDTH), true);
    for (int stage = early; stage < stages; stage++) {
        top =
            build_block(builder, top, design->width * (stage - early + 1), stage >= stages - pools);
        top = build_residual(builder, top, design->depth - 1);
    }
    const struct shape last = built_shape(builder, top);
    if (!design->dense_head)
        top = build_on(builder, top, LAYER_GLOBAL_MEAN, 0, ACTIVATION_NONE);
    else if (MIN(last.height, last.width) > SMALLEST_SIDE)
        top = build_on(builder, top, LAYER_MAX_POOL, 0, ACTIVATION_NONE);
    build_on(builder, top, LAYER_DENSE, output_count(context), ACTIVATION_NONE);
}

static bool shrink(const struct context *context, struct design *design) {
    (void)context;
    if (design->width > WIDTHS[0])
        design->width = size_below(WIDTHS, COUNT_OF(WIDTHS), design->width);
    else if (design->depth > 1)
        design->depth--;
    else if (design->dense_head)
        design->dense_head = false;
    else
        return false;
    return true;
}

/* The more often a picture comes round, the further it is moved. */
static int32_t shift_for(const struct context *context, double epochs) {
    const struct shape shape = input_shape(context);
    const double share = epochs < 2 ? 0 : epochs < 10 ? 0.04 : epochs < 25 ? 0.07 : 0.1;
    return (int32_t)lrint(share * MIN(shape.height, shape.width));
}

static bool settle(const struct context *context, struct design *design,
                   const struct network *network) {
    const struct search_settings *settings = context->settings;
    struct recipe *recipe = &design->recipe;
    const double rows = (double)training_rows(context);
    const double cost = design->length / context->problem->held.split_count;
    const bool wide = design->width >= WIDE && !settings->width;
    /* Large batches cost less a picture, but a short training needs its steps. */
    for (recipe->batch = (wide ? 16 : 4) * SLICE; recipe->batch > SLICE; recipe->batch /= 2)
        if (cost / step_cost(network, recipe) >=
                (recipe->batch > 2 * SLICE ? ENOUGH_STEPS : PROBE_STEPS) &&
            rows >= 8 * recipe->batch)
            break;
    recipe->shards = recipe->batch / SLICE;
    const double affordable = cost / step_cost(network, recipe), epoch = rows / recipe->batch;
    recipe->steps = (int32_t)CLAMP(affordable, LEAST_STEPS, MAX(ENOUGH_STEPS, MOST_EPOCHS * epoch));
    apply_settings(context, recipe);
    recipe->shift = shift_for(context, recipe->steps * (double)recipe->batch / rows);
    const int side = MIN(input_shape(context).height, input_shape(context).width);
    recipe->cutout = wide ? (int32_t)lrint(CUTOUT_SHARE * side) : 0;
    recipe->weight_decay = (float)(0.45 / sqrt(MAX(recipe->steps, 400)));
    snprintf(design->name, sizeof design->name, "%s %dx%d, %s head%s, %d steps of %d",
             design->student ? "student" : "conv", design->depth, design->width,
             design->dense_head ? "dense" : "mean", recipe->flip ? ", mirrored" : "", recipe->steps,
             recipe->batch);
    const double more = maths_pow(MAX(1, settings->effort), 0.7) - 1;
    const double least = (wide ? WIDE_EPOCHS : LEAST_EPOCHS + EPOCHS_PER_EFFORT * more) * epoch;
    return settings->width || design->width <= USUAL_WIDTH ||
           affordable >= MAX(least, ENOUGH_STEPS);
}

/* Few pictures need more epochs, and very many need fewer. */
static double work(const struct context *context) {
    const double rows = (double)context->problem->train.count / USUAL_ROWS;
    const struct shape shape = input_shape(context);
    const struct candidate *probe = context->round > 1 ? best_probe(context) : NULL;
    return (probe && probe->error >= EASY_ERROR ? HARD_WORK : 1) * WORK_PER_VALUE *
           (double)shape_size(shape) * maths_pow(rows, rows < 1 ? 0.35 : 0.7);
}

const struct space IMAGE_SPACE = {"image",
                                  &NETWORK_FAMILY,
                                  .reads = READS_PICTURES,
                                  .propose = propose,
                                  .build = build,
                                  .settle = settle,
                                  .shrink = shrink,
                                  .work = work,
                                  .design_student = design_student,
                                  .wants_student = wants_student};
