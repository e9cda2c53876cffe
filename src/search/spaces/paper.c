#include "search/spaces/paper.h"

#include <stdio.h>

enum { STEPS = 5000 / 7, BATCH = 64, POOLED_UNITS = 64 };
static const float RATE = 0.003F;

static int ensemble_depth(const struct context *context) {
    int depth = 1;
    for (int i = 0; i < context->candidate_count; i++)
        if (context->candidates[i].member)
            depth = MAX(depth, context->candidates[i].design.depth);
    return depth;
}

int paper_propose(const struct paper_space *space, const struct context *context,
                  struct design *designs, int room) {
    const struct search_settings *settings = context->settings;
    const bool automatic = settings->optimizer == CHOICE_AUTOMATIC;
    struct design design = {
        .width = settings->width ? settings->width : space->width,
        .activation =
            settings->activation == CHOICE_AUTOMATIC ? ACTIVATION_RELU : settings->activation,
        .recipe = recipe_plain(automatic ? space->optimizer : (enum optimizer)settings->optimizer)};
    design.recipe.start = space->start;
    design.recipe.steps = STEPS;
    design.recipe.batch = BATCH;
    design.recipe.rate = RATE;
    design.recipe.shards = space->shards;
    design.recipe.slice = space->slice;
    const int count = settings->candidates_per_round ? room : space->depths;
    for (int i = 0; i < count; i++) {
        design.depth = ensemble_depth(context) + i % space->depths;
        design.variant = i / space->depths;
        snprintf(design.name, sizeof design.name, "%s %dx%d%s", space->name, design.depth,
                 design.width, design.activation == ACTIVATION_SIGMOID ? " sigmoid" : "");
        designs[i] = design;
    }
    return count;
}

bool paper_settle(const struct context *context, struct design *design,
                  const struct network *network) {
    design->recipe.centre = !network->slots && network->layers->kind == LAYER_DENSE;
    apply_settings(context, &design->recipe);
    return true;
}

static void build_stack(const struct context *context, const struct design *design,
                        struct builder *builder, enum layer_kind kind) {
    int top = build_input(builder, PAPER_EMBEDDING);
    for (int i = 0; i < design->depth; i++)
        top = build_on(builder, top, kind, design->width, design->activation);
    build_on(builder, top, LAYER_DENSE, output_count(context), ACTIVATION_NONE);
}

static int propose_mlp(const struct context *context, struct design *designs, int room) {
    static const struct paper_space MLP = {"mlp", 32, 2, OPTIMIZER_RMSPROP, START_GLOROT, 1, BATCH};
    return paper_propose(&MLP, context, designs, room);
}

static void build_mlp(const struct context *context, const struct design *design,
                      struct builder *builder) {
    build_stack(context, design, builder, LAYER_DENSE);
}

/* Small slices keep the feature maps in cache. */
static int propose_cnn(const struct context *context, struct design *designs, int room) {
    static const struct paper_space CNN = {"cnn", 16, 2, OPTIMIZER_MOMENTUM, START_HE, 2, 4};
    return paper_propose(&CNN, context, designs, room);
}

static void build_cnn(const struct context *context, const struct design *design,
                      struct builder *builder) {
    build_stack(context, design, builder, LAYER_CONVOLUTION);
}

static int propose_pooled(const struct context *context, struct design *designs, int room) {
    static const struct paper_space POOLED = {"cnn-pool", 16, 1, OPTIMIZER_MOMENTUM,
                                              START_HE,   2,  32};
    return paper_propose(&POOLED, context, designs, room);
}

static void build_pooled(const struct context *context, const struct design *design,
                         struct builder *builder) {
    int top =
        build_on(builder, NETWORK_INPUT, LAYER_CONVOLUTION, design->width, design->activation);
    if (built_shape(builder, top).height > 1 && built_shape(builder, top).width > 1)
        top = build_on(builder, top, LAYER_MAX_POOL, 0, ACTIVATION_NONE);
    top = build_on(builder, top, LAYER_DENSE, POOLED_UNITS, design->activation);
    build_on(builder, top, LAYER_DENSE, output_count(context), ACTIVATION_NONE);
}

const struct space MLP_SPACE = {"mlp",
                                &NETWORK_FAMILY,
                                .reads = READS_TABLES | READS_PICTURES,
                                .propose = propose_mlp,
                                .build = build_mlp,
                                .settle = paper_settle};
const struct space CNN_SPACE = {"cnn",
                                &NETWORK_FAMILY,
                                .reads = READS_PICTURES,
                                .propose = propose_cnn,
                                .build = build_cnn,
                                .settle = paper_settle};
const struct space CNN_POOL_SPACE = {"cnn-pool",
                                     &NETWORK_FAMILY,
                                     .reads = READS_PICTURES,
                                     .propose = propose_pooled,
                                     .build = build_pooled,
                                     .settle = paper_settle};
