/* Which channels go together, and which of them go next. */
#include "base/memory.h"
#include "train/slimming/slimming.h"

#include <math.h>

bool network_ends_block(const struct network *network, int layer) {
    for (int i = 0; i < layer; i++)
        if (network->layers[i].last_reader > layer)
            return false;
    return true;
}

static bool mixes(const struct layer *layer) {
    return layer->kind == LAYER_CONVOLUTION || layer->kind == LAYER_DENSE;
}

static void join(const struct slimming *slimming, int end, int a, int b) {
    for (int i = 0; i <= end; i++)
        if (slimming->layers[i].leader == MAX(a, b))
            slimming->layers[i].leader = MIN(a, b);
}

static void find_groups(const struct slimming *slimming) {
    struct slimmed_layer *slimmed = slimming->layers;
    for (int i = 0; i < slimming->network->layer_count; i++) {
        const struct layer *layer = &slimming->network->layers[i];
        const int *sources = layer->sources;
        slimmed[i] = (struct slimmed_layer){mixes(layer) ? i : slimmed[*sources].leader, NO_BLOCK,
                                            .group = {layer->shape.channels, .scalable = true}};
        if (layer->source_count > 1)
            join(slimming, i, slimmed[sources[0]].leader, slimmed[sources[1]].leader);
        /* Layer 0 only standardises the pixels. */
        if (mixes(layer) && *sources > 0 && layer[*sources - i].kind != LAYER_DENSE)
            slimmed[map_mixed_by(slimming->network, layer)].mixed = true;
        /* A shortcut with a layer of its own comes after the branch, and cannot stand alone. */
        if (layer->kind == LAYER_ADD && sources[0] < sources[1])
            for (int inner = sources[0] + 1; inner <= i; inner++)
                slimmed[inner].block = i;
    }
}

saep_status slimming_start(const struct network *network, struct slimming *slimming,
                           saep_error *error) {
    *slimming = (struct slimming){network, NEW(struct slimmed_layer, (size_t)network->layer_count)};
    if (!slimming->layers)
        return FAIL_MEMORY(error);
    find_groups(slimming);
    slimming->layers[network->layer_count - 1].mixed = true;
    for (int i = 0; i < network->layer_count; i++) {
        struct channel_group *group = group_of_layer(slimming, i);
        group->mixed |= slimming->layers[i].mixed;
        group->scalable &= network->layers[i].activation <= ACTIVATION_RELU;
    }
    return SAEP_OK;
}

void slimming_free(struct slimming *slimming) {
    for (int i = 0; slimming->layers && i < slimming->network->layer_count; i++) {
        const struct slimmed_layer *layer = &slimming->layers[i];
        free(layer->group.order);
        free(layer->group.gains);
        free(layer->group.scales);
        free(layer->means);
        free(layer->covariances);
        free(layer->sensitivities);
    }
    free(slimming->layers);
}

static bool is_removed(const struct slimming *slimming, int layer) {
    const int block = slimming->layers[layer].block;
    for (int i = block; block != NO_BLOCK && slimming->layers[i].block == block; i--)
        if (group_of_layer(slimming, i)->width == 0)
            return true;
    return false;
}

/* Of the layers that make or read a group's channels, or lie in its block. */
static double price_around(const struct slimming *slimming, int leader,
                           struct slimming_prices prices) {
    const struct slimmed_layer *slimmed = slimming->layers;
    double sum = 0;
    for (int i = leader; i < slimming->network->layer_count; i++) {
        const struct layer *layer = &slimming->network->layers[i];
        const bool near =
            slimmed[i].leader == leader || slimmed[*layer->sources].leader == leader ||
            (slimmed[i].block != NO_BLOCK && slimmed[i].block == slimmed[leader].block);
        if (!layer->weight_count || !near || is_removed(slimming, i))
            continue;
        const double inputs = mixes(layer) ? group_of_layer(slimming, *layer->sources)->width : 1;
        sum += (double)MAX(1, window_taps(layer->window)) * inputs *
               group_of_layer(slimming, i)->width *
               (prices.weight + prices.product * layer->shape.height * layer->shape.width);
    }
    return sum;
}

static double largest_map(const struct slimming *slimming, int leader) {
    const struct shape shape = slimming->network->layers[leader].shape;
    return (double)shape.height * shape.width * slimming->layers[leader].group.width;
}

/* The width after a step, which is the same where the group can take none. */
static int narrower(const struct slimming *slimming, int leader) {
    const struct slimmed_layer *slimmed = &slimming->layers[leader];
    const int width = slimmed->group.width;
    if (slimmed->leader != leader || !slimmed->group.mixed || is_removed(slimming, leader))
        return width;
    return width > CHANNEL_STEP         ? (width - 1) / CHANNEL_STEP * CHANNEL_STEP
           : slimmed->block != NO_BLOCK ? 0
                                        : width;
}

static double gains_between(const struct channel_group *group, int first, int end) {
    double sum = 0;
    for (int i = first; group->gains && i < end; i++)
        sum += group->gains[i];
    return sum;
}

double slimming_step(const struct slimming *slimming, struct slimming_prices prices) {
    int best = -1;
    double least = INFINITY, whole = 1e-30;
    for (int i = 1; i < slimming->network->layer_count; i++) {
        struct channel_group *group = &slimming->layers[i].group;
        const int width = group->width, next = narrower(slimming, i);
        whole = MAX(whole, gains_between(group, 0, slimming->network->layers[i].shape.channels));
        if (next == width)
            continue;
        double saving = price_around(slimming, i, prices);
        group->width = next;
        saving -= price_around(slimming, i, prices);
        group->width = width;
        const double rank =
            prices.largest ? -largest_map(slimming, i) : gains_between(group, next, width) / saving;
        if (best < 0 || rank < least) {
            least = rank;
            best = i;
        }
    }
    if (best < 0)
        return -1;
    struct channel_group *group = &slimming->layers[best].group;
    const int width = group->width;
    group->width = narrower(slimming, best);
    return gains_between(group, group->width, width) / whole;
}

saep_status slimming_plan(const struct slimming *slimming, struct network *plan, int *places,
                          saep_error *error) {
    const struct network *network = slimming->network;
    OWNED int *own = NEW(int, (size_t)network->layer_count);
    TRY(network_create(network->input, NULL, plan, error));
    if (!own)
        return FAIL_MEMORY(error);
    places = places ? places : own;
    for (int i = 0; i < network->layer_count; i++) {
        struct layer_plan layer = layer_plan_of(&network->layers[i]);
        const bool removed = is_removed(slimming, i);
        places[i] = removed && layer.kind != LAYER_ADD ? -1 : plan->layer_count;
        if (places[i] < 0)
            continue;
        int sources[2];
        for (int k = 0; k < layer.source_count; k++)
            sources[k] = i ? places[layer.sources[k]] : NETWORK_INPUT;
        if (removed)
            layer = (struct layer_plan){LAYER_DEPTHWISE, layer.activation, 1, 1,
                                        .window = POINT_WINDOW};
        layer.sources = sources;
        layer.units = layer.units ? group_of_layer(slimming, i)->width : 0;
        TRY(network_append(plan, layer, error));
    }
    return SAEP_OK;
}
