/* Linear heads on a pretrained trunk's cached features, at several depths and sizes; then the best
 * of them is fine-tuned with its trunk, if the work allows. docs/reference/spaces.md gives the
 * reasons for the numbers. */
#include "search/spaces/builder.h"

#include "search/transfer/trunk.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
static double knob(const char *name, double usual) { return getenv(name) ? atof(getenv(name)) : usual; }

enum { HEAD_BATCH = 64, HEAD_STEPS = 400, HEAD_EPOCHS = 12, SLICE = 8, MOST_EPOCHS = 40 };
/* A head's weights have a prior variance of this, shared among its inputs. */
static const double FREEDOMS[] = {20, 4, 100};
static const double OTHER_VIEW_HANDICAP = 1.03, SLIM_SHARE = 0.4;
static const double LEAST_EPOCHS = 4, ENOUGH_PICTURES = 5000;

static bool is_tuned(const struct design *design) {
    return !design->reading;
}

static const struct reading *reading_of(const struct context *context, const struct design *design) {
    return is_tuned(design) ? context->candidates[design->parent].design.reading : design->reading;
}

static struct design head_on(const struct context *context, const struct view *view, int reading, int freedom) {
    const struct trunk *trunk = view->trunk;
    const bool handicapped = view != context->problem->views && !settings_bound_work(context->settings);
    return (struct design){.view = view, .reading = &trunk->readings[reading], .depth = 1, .detail = freedom, .handicap = handicapped ? OTHER_VIEW_HANDICAP : 0};
}

/* Among those that read every tap down to theirs. */
static const struct candidate *best_head(const struct context *context, bool deepest) {
    const struct candidate *best = NULL;
    for (const struct candidate *head = context->candidates; head < context->candidates + context->candidate_count; head++) {
        const struct reading *reading = head->design.reading;
        if (head->results && reading && !reading->first && (!deepest || reading->end == reading->trunk->tap_count) && !candidate_is_outdone(context, head) && (!best || head->loss < best->loss))
            best = head;
    }
    return best;
}

/* So much has gone from it that the whole backbone has something to teach. */
static bool is_slim(const struct trunk *trunk) {
    struct network kept = trunk->network;
    kept.layer_count = trunk->estimate;
    return (double)network_parameters(&kept) < knob("SLIM", SLIM_SHARE) * (double)network_parameters(&trunk->teacher);
}

static int propose_tuning(const struct context *context, struct design *designs) {
    const struct candidate *head = best_head(context, true);
    const double rows = (double)training_rows(context);
    if (!head || context->settings->train_against_ensemble || !knob("TUNE", 1))
        return 0;
    const struct trunk *trunk = head->design.view->trunk;
    const int splits = context->problem->held.split_count;
    *designs = (struct design){.view = head->design.view, .depth = 2, .parent = (int)(head - context->candidates), .once = splits == 1 || getenv("STEPS")};
    designs->length = context->work_left / (splits > 1 ? splits + 1.25 : 1);
    designs->recipe.tuning.mimicry = is_slim(trunk) && rows < ENOUGH_PICTURES ? (float)(knob("MIMIC", 4) / trunk->teacher_variance) : 0;
    const double pictures = designs->length / (3 * network_row_cost(&trunk->network));
    return pictures >= MIN(LEAST_EPOCHS * rows, ENOUGH_PICTURES);
}

/* A round for each view, one for other heads like the best, and one for fine-tuning. */
static int propose(const struct context *context, struct design *designs, int room) {
    const struct problem *problem = context->problem;
    const int stage = context->round - problem->view_count;
    const struct candidate *best = best_head(context, false);
    int count = 0;
    if (stage < 0) {
        const struct view *view = &problem->views[context->round];
        for (; count < MIN(room, view->trunk->reading_count - (view->trunk->reading_count > 1)); count++)
            designs[count] = head_on(context, view, count, 0);
    } else if (stage == 0 && best) {
        const struct view *view = best->design.view;
        const int reading = (int)(best->design.reading - view->trunk->readings);
        const struct design others[] = {head_on(context, view, reading, 1), head_on(context, view, reading, 2), head_on(context, view, view->trunk->reading_count - 1, 1), head_on(context, view, view->trunk->reading_count - 1, 0)};
        for (; count < MIN(room, view->trunk->reading_count > 1 ? 4 : 2); count++)
            designs[count] = others[count];
    } else if (stage == 1) {
        count = propose_tuning(context, designs);
    }
    return count;
}

/* The teacher's last map, plus the trunk's estimate of its negative, should come to 0. */
static void build_tuned(const struct context *context, const struct design *design, struct builder *builder) {
    const struct reading *reading = reading_of(context, design);
    const struct trunk *trunk = reading->trunk;
    const struct network *head = &context->candidates[design->parent].results[builder->split]->network;
    const bool mimics = design->recipe.tuning.mimicry > 0;
    int sources[MOST_TAPS];
    const int taught = mimics ? build_frozen(builder, &trunk->teacher, trunk->teacher.layer_count - 1) : 0;
    if (builder->status == SAEP_OK)
        builder->status = reading_merge(reading, &builder->network, sources, builder->error);
    if (mimics)
        build_layer(builder, (struct layer_plan){LAYER_ADD, ACTIVATION_NONE, 0, 2, .sources = (int[]){taught, build_frozen(builder, &trunk->network, trunk->estimate)}});
    if (builder->status == SAEP_OK)
        builder->status = reading_graft(reading, head, &builder->network, builder->error);
}

static void build(const struct context *context, const struct design *design, struct builder *builder) {
    if (is_tuned(design))
        build_tuned(context, design, builder);
    else
        build_on(builder, NETWORK_INPUT, LAYER_DENSE, output_count(context), ACTIVATION_NONE);
}

/* Momentum with decay minimises a penalised loss, whatever the task. */
static void settle_head(const struct context *context, struct design *design) {
    const struct reading *reading = design->reading;
    const struct trunk *trunk = reading->trunk;
    const double inputs = reading->examples.shape.channels, freedom = FREEDOMS[design->detail];
    const double rows = (double)(trunk->sample.train.count ? trunk->sample.train.count : training_rows(context));
    struct recipe *recipe = &design->recipe;
    const float soft_share = recipe->soft_share;
    *recipe = recipe_plain(OPTIMIZER_MOMENTUM);
    recipe->start = START_ZERO;
    recipe->soft_share = soft_share;
    recipe->batch = recipe->slice = HEAD_BATCH;
    recipe->steps = (int32_t)MAX(HEAD_STEPS, HEAD_EPOCHS * rows / HEAD_BATCH);
    recipe->rate = (float)((context->problem->targets.classes ? knob("HR", 8) : 0.5) / MAX(inputs, 64));
    recipe->weight_decay = (float)(inputs / freedom / rows / (1 - recipe->momentum));
    recipe->smoothing = 0.01F;
    design->once = trunk->sample.train.count;
    snprintf(design->name, sizeof design->name, "%s head on block%s %d at %d x %d", design->detail == 0 ? "linear" : design->detail == 1 ? "tight" : "loose", reading->first ? "" : "s up to", trunk->taps[reading->end - 1].block, trunk->network.input.height, trunk->network.input.width);
}

static void settle_tuned(const struct context *context, struct design *design, const struct network *network) {
    const struct trunk *trunk = design->view->trunk;
    const struct shape shape = network->input;
    const double rows = (double)training_rows(context);
    struct recipe *recipe = &design->recipe;
    const struct recipe before = *recipe;
    *recipe = recipe_plain((int)knob("OPT", OPTIMIZER_ADAM));
    recipe->schedule = SCHEDULE_TRIANGLE;
    recipe->soft_share = before.soft_share;
    recipe->tuning = (struct tuning_recipe){(before.tuning.mimicry > 0 ? trunk->teacher.layer_count : 0) + (int)knob("FROM", 3), before.tuning.mimicry};
    recipe->rate = (float)knob("RATE", 0.01);
    recipe->muon_rate = (float)knob("MUON", 1);
    recipe->bias_rate = (float)knob("BIAS", 0.1);
    recipe->muon_every = (int)knob("EVERY", 4);
    recipe->square_decay = 0.99F;
    recipe->smoothing = 0.1F;
    recipe->flip = true;
    recipe->fade = (float)knob("FADE", 0);
    recipe->dropout = 0;
    recipe->shift = (int)(MIN(shape.height, shape.width) * knob("SHIFT", 0.08));
    recipe->zoom = (float)knob("ZOOM", rows < ENOUGH_PICTURES ? 0.4 : 0);
    recipe->batch = (int)knob("BATCH", rows < ENOUGH_PICTURES ? 2 * SLICE : 16 * SLICE);
    recipe->shards = (int)knob("SHARDS", 2);
    recipe->slice = CLAMP((1 << 17) / (shape.height * shape.width), 4, 32);
    recipe->steps = (int32_t)CLAMP(design->length / step_cost(network, recipe), 1, MOST_EPOCHS * rows / recipe->batch);
    recipe->steps = (int)knob("STEPS", recipe->steps);
    apply_settings(context, recipe);
    snprintf(design->name, sizeof design->name, "%s at %d x %d, %d steps of %d", recipe->tuning.mimicry > 0 ? "distilled" : "fine-tuned", shape.height, shape.width, recipe->steps, recipe->batch);
}

static bool settle(const struct context *context, struct design *design, const struct network *network) {
    if (is_tuned(design))
        settle_tuned(context, design, network);
    else
        settle_head(context, design);
    return true;
}

static double work(const struct context *context) {
    return transfer_work(context->problem, context->settings) / context->settings->effort;
}

const struct space BACKBONE_SPACE = {"backbone", &NETWORK_FAMILY, .reads = READS_TRUNKS, .propose = propose, .build = build, .settle = settle, .work = work, .refits = true};
