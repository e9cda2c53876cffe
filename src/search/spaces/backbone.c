/* Linear heads on a pretrained trunk's cached features, at several depths and sizes; then the best
 * of them is fine-tuned with its trunk, if the work allows. docs/reference/spaces.md gives the
 * reasons for the numbers. */
#include "search/spaces/builder.h"

#include "search/transfer/trunk.h"
#include "search/transfer/work.h"

#include <math.h>
#include <stdio.h>

enum { HEAD_BATCH = 64, HEAD_STEPS = 400, HEAD_EPOCHS = 12 };
/* A head's weights have a prior variance of this, shared among its inputs. */
static const struct {
    const char *name;
    double freedom;
} HEADS[] = {{"linear", 20}, {"tight", 4}, {"loose", 100}};
static const double OTHER_VIEW_HANDICAP = 1.03;

/* The standardising of the pixels, the stem and its pool stay frozen. */
enum { FROZEN_LAYERS = 3, SLICE_PIXELS = 1 << 17, LEAST_EPOCHS = 8, MOST_EPOCHS = 40 };
static const double SLIM_LOSS = 0.005, MIMICRY = 4;
static const float HEAD_SHRINK = 0.25F;

static bool is_tuned(const struct design *design) {
    return !design->reading;
}

static const struct reading *reading_of(const struct context *context,
                                        const struct design *design) {
    return is_tuned(design) ? context->candidates[design->parent].design.reading : design->reading;
}

static struct design head_on(const struct context *context, const struct view *view, int reading,
                             int head) {
    const struct trunk *trunk = view->trunk;
    const bool handicapped =
        view != context->problem->views && !settings_bound_work(context->settings);
    return (struct design){.view = view,
                           .reading = &trunk->readings[reading],
                           .depth = 1,
                           .detail = head,
                           .handicap = handicapped ? OTHER_VIEW_HANDICAP : 0};
}

/* Among those that read every tap down to theirs; with a view, among its deepest. */
static const struct candidate *best_head(const struct context *context, const struct view *view) {
    const struct candidate *best = NULL;
    for (const struct candidate *head = context->candidates;
         head < context->candidates + context->candidate_count; head++) {
        const struct reading *reading = head->design.reading;
        if (head->results && reading && !reading->first &&
            (view ? reading == view->trunk->readings : !candidate_is_outdone(context, head)) &&
            (!best || head->loss < best->loss))
            best = head;
    }
    return best;
}

/* So much has gone from it that the whole backbone has something to teach. */
static bool is_slim(const struct trunk *trunk) {
    return trunk->loss > SLIM_LOSS;
}

static bool mimics(const struct context *context, const struct trunk *trunk) {
    return is_slim(trunk) && training_rows(context) < MANY_PICTURES;
}

/* The best head among the views that are small enough to be trained for long enough. */
static int propose_tuning(const struct context *context, struct design *design) {
    const struct problem *problem = context->problem;
    const int splits = problem->held.split_count;
    const double length =
        context->work_left / (splits > 1 ? splits + FINAL_LENGTH * splits / (splits - 1) : 1);
    const struct candidate *best = NULL;
    for (const struct view *view = problem->views; view < problem->views + problem->view_count;
         view++) {
        const struct candidate *head = best_head(context, view);
        const double each =
            3 * network_row_cost(&view->trunk->network) +
            (mimics(context, view->trunk) ? network_row_cost(&view->trunk->teacher) : 0);
        if (head &&
            length / each >= (double)MIN(LEAST_EPOCHS * training_rows(context), MANY_PICTURES) &&
            (!best || head->loss < best->loss))
            best = head;
    }
    if (best)
        *design = (struct design){.view = best->design.view,
                                  .parent = (int)(best - context->candidates),
                                  .once = splits == 1,
                                  .depth = 2,
                                  .length = length};
    return best != NULL;
}

/* A round for each view, one for other heads like the best, and one for fine-tuning. */
static int propose(const struct context *context, struct design *designs, int room) {
    const struct problem *problem = context->problem;
    const int stage = context->round - problem->view_count;
    const struct candidate *best = best_head(context, NULL);
    int count = 0;
    if (stage < 0) {
        const struct view *view = &problem->views[context->round];
        for (; count < MIN(room, view->trunk->reading_count - (view->trunk->reading_count > 1));
             count++)
            designs[count] = head_on(context, view, count, 0);
    } else if (stage == 0 && best) {
        const struct view *view = best->design.view;
        const int reading = (int)(best->design.reading - view->trunk->readings);
        const struct design others[] = {head_on(context, view, reading, 1),
                                        head_on(context, view, reading, 2),
                                        head_on(context, view, view->trunk->reading_count - 1, 1),
                                        head_on(context, view, view->trunk->reading_count - 1, 0)};
        for (; count < MIN(room, view->trunk->reading_count > 1 ? 4 : 2); count++)
            designs[count] = others[count];
    } else if (stage == 1) {
        count = propose_tuning(context, designs);
    }
    return count;
}

/* The teacher's last map, plus the trunk's estimate of its negative, should come to 0. */
static void build_tuned(const struct context *context, const struct design *design,
                        struct builder *builder) {
    const struct reading *reading = reading_of(context, design);
    const struct trunk *trunk = reading->trunk;
    const struct network *head =
        &context->candidates[design->parent].results[builder->split]->network;
    int sources[MOST_TAPS];
    const int taught = mimics(context, trunk)
                           ? build_frozen(builder, &trunk->teacher, trunk->teacher.layer_count - 1)
                           : 0;
    if (builder->status == SAEP_OK)
        builder->status = reading_merge(reading, &builder->network, sources, builder->error);
    if (mimics(context, trunk))
        build_layer(builder, (struct layer_plan){
                                 LAYER_ADD, ACTIVATION_NONE, 0, 2,
                                 .sources = (int[]){taught, build_frozen(builder, &trunk->network,
                                                                         trunk->estimate)}});
    if (builder->status == SAEP_OK)
        builder->status = reading_graft(reading, head, &builder->network, builder->error);
    if (builder->status != SAEP_OK)
        return;
    /* A head that is already sure of its training pictures would leave nothing to learn. */
    const struct layer *dense = &builder->network.layers[builder->network.layer_count - 1];
    for (size_t i = 0; context->problem->targets.classes && i < dense->weight_count; i++)
        dense->weights[i] *= HEAD_SHRINK;
}

static void build(const struct context *context, const struct design *design,
                  struct builder *builder) {
    if (is_tuned(design))
        build_tuned(context, design, builder);
    else
        build_on(builder, NETWORK_INPUT, LAYER_DENSE, output_count(context), ACTIVATION_NONE);
}

/* Momentum with decay minimises a penalised loss, whatever the task. */
static void settle_head(const struct context *context, struct design *design) {
    const struct reading *reading = design->reading;
    const struct trunk *trunk = reading->trunk;
    const double inputs = reading->examples.shape.channels, freedom = HEADS[design->detail].freedom;
    const double rows =
        (double)(trunk->sample.train.count ? trunk->sample.train.count : training_rows(context));
    struct recipe *recipe = &design->recipe;
    const float soft_share = recipe->soft_share;
    *recipe = recipe_plain(OPTIMIZER_MOMENTUM);
    recipe->start = START_ZERO;
    recipe->soft_share = soft_share;
    recipe->batch = recipe->slice = HEAD_BATCH;
    recipe->steps = (int32_t)MAX(HEAD_STEPS, HEAD_EPOCHS * rows / HEAD_BATCH);
    recipe->rate = (float)((context->problem->targets.classes ? 8 : 0.5) / MAX(inputs, 64));
    recipe->weight_decay = (float)(inputs / freedom / rows / (1 - recipe->momentum));
    recipe->smoothing = 0.01F; /* so that it is sharpened, and judged apart from its boldness */
    design->once = trunk->sample.train.count;
    snprintf(design->name, sizeof design->name, "%s head on block%s %d at %d x %d",
             HEADS[design->detail].name, reading->first ? "" : "s up to",
             trunk->taps[reading->end - 1].block, trunk->network.input.height,
             trunk->network.input.width);
}

static void settle_tuned(const struct context *context, struct design *design,
                         const struct network *network) {
    const struct trunk *trunk = design->view->trunk;
    const struct shape shape = network->input;
    const double rows = (double)training_rows(context);
    struct recipe *recipe = &design->recipe;
    const float soft_share = recipe->soft_share;
    const bool few = rows < MANY_PICTURES, taught = mimics(context, trunk);
    *recipe = recipe_plain(OPTIMIZER_ADAM);
    recipe->schedule = SCHEDULE_TRIANGLE;
    recipe->soft_share = soft_share;
    recipe->tuning = (struct tuning_recipe){
        (taught ? trunk->teacher.layer_count : 0) + MIN(FROZEN_LAYERS, trunk->taps->map + 1),
        taught ? (float)(MIMICRY / trunk->teacher_variance) : 0};
    recipe->rate = few && !is_slim(trunk) ? 0.005F : 0.02F;
    recipe->bias_rate = recipe->smoothing = 0.1F;
    recipe->square_decay = 0.99F;
    recipe->flip = true;
    recipe->zoom = few ? 0.4F : 0;
    recipe->shift = MIN(shape.height, shape.width) / 16;
    recipe->batch = few ? 16 : 128;
    recipe->shards = few ? 2 : 4;
    recipe->slice = CLAMP(SLICE_PIXELS / (shape.height * shape.width), 8, 32);
    recipe->steps = (int32_t)CLAMP(design->length / step_cost(network, recipe), 1,
                                   ceil(MOST_EPOCHS * rows / recipe->batch));
    apply_settings(context, recipe);
    snprintf(design->name, sizeof design->name, "%s at %d x %d, %d steps of %d",
             taught ? "distilled" : "fine-tuned", shape.height, shape.width, recipe->steps,
             recipe->batch);
}

static bool settle(const struct context *context, struct design *design,
                   const struct network *network) {
    if (is_tuned(design))
        settle_tuned(context, design, network);
    else
        settle_head(context, design);
    return true;
}

static double work(const struct context *context) {
    return transfer_work(context->problem->train.count, is_slim(context->problem->views->trunk));
}

const struct space BACKBONE_SPACE = {"backbone",         &NETWORK_FAMILY, .reads = READS_TRUNKS,
                                     .propose = propose, .build = build,  .settle = settle,
                                     .work = work,       .refits = true};
