#include "search/spaces/signal_networks.h"

#include <math.h>
#include <stdio.h>

static const int WIDTHS[] = {2, 4, 6, 8, 10, 12, 16, 20, 24, 28, 32};
enum {
    TAPS = 9,
    MOST_POINTS = 64,
    BATCH = 32,
    LEAST_STEPS = 40,
    ENOUGH_STEPS = 300,
    MOST_EPOCHS = 400
};
enum { SEPARABLE_WIDTH = 32, SOUND_WIDTH = 16, STAGES = 3 };

static bool is_sound(const struct context *context) {
    return context->problem->schema->signal.rate;
}

void signal_network_start(const struct context *context, struct design *design) {
    design->depth = is_sound(context) ? 2 : 3;
    design->width = context->settings->width ? context->settings->width
                    : is_sound(context)      ? SOUND_WIDTH
                                             : SEPARABLE_WIDTH;
}

static int build_over_time(struct builder *builder, int source, enum layer_kind kind, int units,
                           struct window_axis time) {
    return build_layer(builder, (struct layer_plan){kind, ACTIVATION_NONE, units, 1, &source,
                                                    .window = {time, POINT_WINDOW.across}});
}

/* The first layer strides down to a few points, and each later one sees twice as far. */
static int build_separable(const struct context *context, const struct design *design,
                           struct builder *builder) {
    const int stride = (input_shape(context).height + MOST_POINTS - 1) / MOST_POINTS;
    const int size = MAX(TAPS, 2 * stride + 1);
    int top = build_over_time(builder, NETWORK_INPUT, LAYER_CONVOLUTION, design->width,
                              (struct window_axis){size, stride, size / 2, 1});
    top = build_on(builder, top, LAYER_NORM, 0, ACTIVATION_RELU);
    const int points = built_shape(builder, top).height;
    for (int block = 0; block < design->depth; block++) {
        const int dilation = CLAMP(points / (2 * TAPS), 1, 1 << block);
        top = build_over_time(builder, top, LAYER_DEPTHWISE, design->width,
                              (struct window_axis){TAPS, 1, TAPS / 2 * dilation, dilation});
        top = build_over_time(builder, top, LAYER_CONVOLUTION, design->width, POINT_WINDOW.down);
        top = build_on(builder, top, LAYER_NORM, 0, ACTIVATION_RELU);
    }
    return build_on(builder, top, LAYER_GLOBAL_MEAN, 0, ACTIVATION_NONE);
}

/* A sound's pitch matters, so the head reads each place. A long one is first pooled over time. */
static int build_planar(const struct design *design, struct builder *builder) {
    int top = NETWORK_INPUT;
    for (int stage = 0; stage < STAGES; stage++) {
        top = build_block(builder, top, design->width * (stage + 1), true);
        top = build_residual(builder, top, stage ? design->depth - 1 : 0);
    }
    const struct shape last = built_shape(builder, top);
    const int span = (last.height + 3) / 4;
    if (span > 1)
        top = build_over_time(builder, top, LAYER_DEPTHWISE, last.channels,
                              (struct window_axis){span, span, 0, 1});
    return build_on(builder, top, LAYER_MAX_POOL, 0, ACTIVATION_NONE);
}

int signal_network_build(const struct context *context, const struct design *design,
                         struct builder *builder) {
    return is_sound(context) ? build_planar(design, builder)
                             : build_separable(context, design, builder);
}

bool signal_network_settle(const struct context *context, struct design *design,
                           const struct network *network) {
    struct recipe *recipe = &design->recipe;
    const double rows = (double)training_rows(context);
    const float soft_share = recipe->soft_share;
    *recipe = convolution_recipe();
    recipe->soft_share = soft_share;
    recipe->batch = recipe->slice = rows < 2 * BATCH ? BATCH / 2 : BATCH;
    recipe->shards = 1;
    recipe->warp = 2;
    const double affordable =
        design->length / (context->problem->held.split_count + 1) / step_cost(network, recipe);
    recipe->steps = (int32_t)CLAMP(affordable, LEAST_STEPS,
                                   MAX(ENOUGH_STEPS, MOST_EPOCHS * rows / recipe->batch));
    apply_settings(context, recipe);
    recipe->weight_decay = (float)(0.45 / sqrt(MAX(recipe->steps, 400)));
    snprintf(design->name, sizeof design->name, "%s %dx%d, %d steps of %d",
             is_sound(context) ? "conv" : "separable", design->depth, design->width, recipe->steps,
             recipe->batch);
    return true;
}

bool signal_network_shrink(struct design *design) {
    if (design->width > WIDTHS[0])
        design->width = size_below(WIDTHS, COUNT_OF(WIDTHS), design->width);
    else if (design->depth > 1)
        design->depth--;
    else
        return false;
    return true;
}
