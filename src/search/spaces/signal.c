/* Members of unlike kinds for signals and sound. A few examples cannot tell the kinds apart, so the
 * ones that are best on most data are trusted from the start, the more so the fewer there are.
 * docs/reference/spaces.md gives the reasons for the numbers. */
#include "search/spaces/builder.h"
#include "search/spaces/signal_networks.h"

#include <math.h>
#include <stdio.h>

enum { USUAL_POOL = 6000, LEAST_POOL = 256, FEWEST_FEATURES = 8, GUIDING_ROWS = 600 };
enum { MOST_POOL_VALUES = 1 << 25, MOST_SYSTEM = 2560 }; /* bounds on a job's memory */
/* The work at effort 1, for so many values in all training signals. */
static const double USUAL_WORK = 1e12, USUAL_VALUES = 3e4, MOST_WORK_FACTOR = 8;
static const double TRUSTED_ROWS = 200;
static const double USUAL_BYTES = 12000, BYTES_PER_OUTPUT = 6000, SOUND_BYTES = 160000;

enum body { KERNELS, QUANTILES, NETWORK };

struct kind {
    const char *name;
    enum body body;
    float changes, local;
    int features, trust;
    double work_share, size_share;
};

/* In the order that they are tried. Beyond the last, the list begins again with other seeds. */
static const struct kind SIGNAL_KINDS[] = {
    {"mixed kernels", KERNELS, 0.3F, 0.2F, 1200, 90, 0.12, 0.3},
    {"kernels", KERNELS, 0, 0, 1200, 60, 0.12, 0.25},
    {"quantiles", QUANTILES, 0.35F, 0, 400, 0, 0.04, 0.12},
    {"separable", NETWORK, .trust = 90, .work_share = 0.6, .size_share = 0.25},
    {"kernels of changes", KERNELS, 1, 0.2F, 600, 0, 0.08, 0.15},
};
static const struct kind SOUND_KINDS[] = {
    {"conv", NETWORK, .trust = 20, .work_share = 0.45, .size_share = 0.45},
    {"mixed kernels", KERNELS, 0.3F, 0.4F, 2400, 10, 0.05, 0.3},
    {"quantiles", QUANTILES, 0.2F, 0, 800, 0, 0.03, 0.1},
    {"conv", NETWORK, .trust = 20, .work_share = 0.45, .size_share = 0.45},
};
static const struct kind QUICK_KIND = {"mixed kernels", KERNELS, 0.25F, 0.15F, 2400, 0, 1, 1};
enum { QUICK = 15 }; /* as a design's detail */

static bool is_sound(const struct context *context) {
    return context->problem->schema->signal.rate;
}

static size_t kind_count(const struct context *context) {
    return is_sound(context) ? COUNT_OF(SOUND_KINDS) : COUNT_OF(SIGNAL_KINDS);
}

static const struct kind *kind_of(const struct context *context, const struct design *design) {
    if (design->detail == QUICK)
        return &QUICK_KIND;
    return (is_sound(context) ? SOUND_KINDS : SIGNAL_KINDS) +
           (size_t)design->detail % kind_count(context);
}

static struct design of_kind(const struct context *context, int detail, int variant) {
    const struct search_settings *settings = context->settings;
    struct design design = {.depth = 1, .detail = detail, .variant = variant};
    const struct kind *kind = kind_of(context, &design);
    /* More effort goes to more members as well as to longer ones. */
    design.length = kind->work_share * context->work / sqrt(MAX(1, settings->effort));
    design.width = kind->features;
    if (kind->body == NETWORK)
        signal_network_start(context, &design);
    /* A tight budget is better spent on a few whole members than on a little of each. */
    const double tightness =
        settings->max_bytes ? context->space->usual_bytes(context) / (double)settings->max_bytes
                            : 1;
    design.size_share =
        settings->max_members == 1
            ? 1
            : MIN(1, kind->size_share * CLAMP(tightness, 1, is_sound(context) ? 3 : 1.2));
    return design;
}

static int propose(const struct context *context, struct design *designs, int room) {
    const struct search_settings *settings = context->settings;
    if (settings->effort < QUICK_EFFORT) {
        *designs = of_kind(context, QUICK, 0);
        return context->round == 0;
    }
    const int kinds = (int)kind_count(context), all = kinds * (int)ceil(sqrt(settings->effort));
    const int first = context->round * MIN(room, 3);
    int count = 0;
    for (;
         count < MIN(room, 3) && first + count < all && (!context->round || context->work_left > 0);
         count++)
        designs[count] = of_kind(context, (first + count) % kinds, first + count);
    return count;
}

static void build(const struct context *context, const struct design *design,
                  struct builder *builder) {
    const enum body body = kind_of(context, design)->body;
    int sources[] = {NETWORK_INPUT, 0}, top;
    const bool spectrum = body == QUANTILES && !is_sound(context);
    if (spectrum)
        sources[1] = build_on(builder, NETWORK_INPUT, LAYER_SPECTRUM, 0, ACTIVATION_NONE);
    if (body == NETWORK)
        top = signal_network_build(context, design, builder);
    else
        top = build_layer(builder,
                          (struct layer_plan){body == KERNELS ? LAYER_DILATED : LAYER_QUANTILES,
                                              ACTIVATION_NONE, MAX(design->width, 1), 1 + spectrum,
                                              .sources = sources});
    build_on(builder, top, LAYER_DENSE, output_count(context), ACTIVATION_NONE);
}

/* The largest pool that the work and the memory allow. */
static void settle_ridge(const struct context *context, struct design *design,
                         const struct network *network) {
    const struct kind *kind = kind_of(context, design);
    const size_t rows = MIN(context->problem->train.count, MOST_RIDGE_ROWS);
    const bool quick = kind == &QUICK_KIND;
    const double cost = design->length / (context->problem->held.split_count + 1);
    struct recipe *recipe = &design->recipe;
    *recipe =
        (struct recipe){.steps = 1,
                        .batch = 1,
                        .shards = 1,
                        .slice = 1,
                        .soft_share = recipe->soft_share,
                        .trainer = TRAINER_RIDGE,
                        .warp = 2,
                        .ridge = {USUAL_POOL, quick ? 0 : (int32_t)MIN(GUIDING_ROWS, 8 * rows),
                                  kind->changes, kind->local}};
    int32_t *pool = &recipe->ridge.pool;
    *pool =
        (int32_t)MIN(MOST_POOL, *pool * (quick ? 0.8 : sqrt(MAX(1, context->settings->effort))));
    *pool = (int32_t)MIN((size_t)*pool, rows > MOST_SYSTEM ? MOST_SYSTEM : MOST_POOL_VALUES / rows);
    while (*pool > LEAST_POOL && layerwise_work(network, recipe, rows) > cost)
        if (*pool < 3 * design->width && recipe->ridge.least_rows > (int32_t)rows)
            recipe->ridge.least_rows -= recipe->ridge.least_rows / 4;
        else
            *pool -= *pool / 16;
    snprintf(design->name, sizeof design->name, "%d %s of %d", MIN(design->width, *pool),
             kind->name, *pool);
}

static bool settle(const struct context *context, struct design *design,
                   const struct network *network) {
    const struct kind *kind = kind_of(context, design);
    const double doubt = MIN(1, TRUSTED_ROWS / (double)context->problem->train.count);
    design->trust = (int)ceil(kind->trust * doubt);
    if (kind->body == NETWORK)
        return signal_network_settle(context, design, network);
    settle_ridge(context, design, network);
    return design->width <= design->recipe.ridge.pool;
}

static bool shrink(const struct context *context, struct design *design) {
    if (kind_of(context, design)->body == NETWORK)
        return signal_network_shrink(design);
    if (design->width <= FEWEST_FEATURES)
        return false;
    design->width -= 1 + design->width / 24;
    return true;
}

static double work(const struct context *context) {
    const double values =
        (double)context->problem->train.count * (double)shape_size(input_shape(context));
    return USUAL_WORK * CLAMP(sqrt(values / USUAL_VALUES), 0.5, MOST_WORK_FACTOR);
}

static double usual_bytes(const struct context *context) {
    return (is_sound(context) ? SOUND_BYTES : USUAL_BYTES) +
           BYTES_PER_OUTPUT * MAX(2, output_count(context));
}

const struct space SIGNAL_SPACE = {"signal",           &NETWORK_FAMILY, .reads = READS_SIGNALS,
                                   .propose = propose, .build = build,  .settle = settle,
                                   .shrink = shrink,   .work = work,    .usual_bytes = usual_bytes,
                                   .refits = true};
