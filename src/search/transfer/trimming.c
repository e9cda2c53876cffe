#include "search/transfer/trimming.h"

#include "data/images/sizing.h"
#include "net/cost.h"
#include "search/spaces/builder.h"
#include "search/transfer/trunk.h"

enum { LEAST_SIDE = 32 };
static const double COMPACT_LOSS = 0.001; /* of what the features say */
static const double DETECTOR_SHARE = 0.35, AREA_STEP = 0.85;

/* How many times a trunk is as large as each budget allows. */
struct excess {
    double bytes, work, ram;
};

/* With a head. A detector is left a share of the budgets instead. */
static saep_status measure(const struct trimming *trimming, const struct network *body, int last,
                           struct excess *excess, saep_error *error) {
    struct trunk trunk = {0};
    struct encoded encoded = {.own_schema = *trimming->problem->schema};
    encoded.own_schema.image = body->input;
    const struct budget *budget = &trimming->budget;
    const struct sizing sizing = {budget, trimming->problem, trimming->settings, &encoded};
    struct design design = {.depth = 1};
    memset(design.name, 'x', sizeof design.name / 2);
    struct spending size = {0};
    struct builder head = {.status = trunk_outline(body, last, trimming->detects, &trunk, error),
                           .error = error};
    if (head.status == SAEP_OK)
        head.status = network_create(trunk.readings->examples.shape, NULL, &head.network, error);
    build_on(&head, NETWORK_INPUT, LAYER_DENSE, targets_outputs(&trimming->problem->targets),
             ACTIVATION_NONE);
    const saep_status status =
        head.status == SAEP_OK
            ? reading_size(&sizing, trunk.readings, &head.network, &design, &size, error)
            : head.status;
    network_free(&head.network);
    network_free(&trunk.network);
    const double share = trimming->detects ? 1 - DETECTOR_SHARE : 1;
    const double latency = size.base_latency + latency_microseconds(&budget->costs, size.latency);
    *excess = (struct excess){
        spending_bytes(size) / budget->room.bytes / share,
        MAX(latency / budget->room.latency, size.footprint.operations / budget->room.operations) /
            share,
        (double)footprint_ram(size.footprint) / budget->room.ram};
    return status;
}

saep_status backbone_reshape(const struct network *backbone, struct shape shape, int last,
                             bool weighted, struct network *network, saep_error *error) {
    TRY(network_create(shape, NULL, network, error));
    for (int i = 0; i <= last; i++) {
        const struct layer *from = &backbone->layers[i];
        TRY(network_append(network, layer_plan_of(from), error));
        struct layer *layer = &network->layers[i];
        layer->origin = from->origin;
        if (weighted)
            TRY(from->weights ? layer_copy_parameters(layer, from, error)
                              : layer_allocate(layer, error));
        for (size_t k = layer->weight_count; weighted && k < from->weight_count; k++)
            layer->weights[k % layer->weight_count] += from->weights[k];
    }
    return SAEP_OK;
}

static int last_map(const struct network *backbone) {
    int last = backbone->layer_count - 1;
    while (backbone->layers[last].kind != LAYER_GLOBAL_MEAN)
        last--;
    return *backbone->layers[last].sources;
}

static saep_status measure_whole(const struct trimming *trimming, struct shape shape, int last,
                                 struct excess *excess, saep_error *error) {
    SCOPED(network_free) struct network network = {0};
    TRY(backbone_reshape(&trimming->settings->backbone->network, shape, last, false, &network,
                         error));
    return measure(trimming, &network, last, excess, error);
}

/* The whole backbone, with half of the channels that can go. */
static saep_status measure_halved(const struct trimming *trimming, struct shape shape,
                                  struct excess *excess, saep_error *error) {
    const struct network *backbone = &trimming->settings->backbone->network;
    SCOPED(network_free) struct network whole = {0}, plan = {0};
    SCOPED(slimming_free) struct slimming slimming = {0};
    TRY(backbone_reshape(backbone, shape, last_map(backbone), false, &whole, error));
    TRY(slimming_start(&whole, &slimming, error));
    for (int i = 0; i < whole.layer_count; i++) {
        struct channel_group *group = &slimming.layers[i].group;
        if (group->mixed)
            group->width = MAX(MIN(group->width, CHANNEL_STEP),
                               group->width / 2 / CHANNEL_STEP * CHANNEL_STEP);
    }
    TRY(slimming_plan(&slimming, &plan, NULL, error));
    return measure(trimming, &plan, plan.layer_count - 1, excess, error);
}

/* Half of too much work is saved by fewer pixels, and the rest by fewer layers and channels. The
 * first maps decide the RAM, and are to keep half of their channels. */
saep_status trimming_shape(const struct trimming *trimming, double share, struct shape *shape,
                           saep_error *error) {
    const struct shape given = *shape = trimming->problem->schema->image;
    const double all = (double)given.height * given.width,
                 least = MIN(all, LEAST_SIDE * LEAST_SIDE);
    struct excess excess;
    if (trimming->settings->keeps_image_size)
        return SAEP_OK;
    TRY(measure_whole(trimming, given, last_map(&trimming->settings->backbone->network), &excess,
                      error));
    double area = all / MAX(1, sqrt(excess.work));
    while (excess.ram > 1 && area > least) {
        TRY(measure_halved(trimming, area < all ? picture_shape_of_area(given, area) : given,
                           &excess, error));
        area *= excess.ram > 1 ? AREA_STEP : 1;
    }
    if (share * area < all)
        *shape = picture_shape_of_area(given, MAX(share * area, least));
    return SAEP_OK;
}

saep_status trimming_depth(const struct trimming *trimming, struct shape shape, double most,
                           int *last, saep_error *error) {
    const struct network *backbone = &trimming->settings->backbone->network;
    for (*last = last_map(backbone); *last > 1; --*last) {
        struct excess excess;
        if (!network_ends_block(backbone, *last))
            continue;
        TRY(measure_whole(trimming, shape, *last, &excess, error));
        if (excess.bytes <= most && excess.work <= MAX(1, most / 2))
            break;
    }
    return SAEP_OK;
}

saep_status trimming_slim(const struct trimming *trimming, const struct slimming *slimming,
                          double *lost, saep_error *error) {
    const struct search_settings *settings = trimming->settings;
    const bool compacts = settings->compact && !settings->max_bytes && !trimming->detects;
    const struct cost cost = network_cost(slimming->network);
    for (double loss = 0; loss >= 0;) {
        *lost += loss;
        SCOPED(network_free) struct network plan = {0};
        struct excess excess;
        TRY(slimming_plan(slimming, &plan, NULL, error));
        TRY(measure(trimming, &plan, plan.layer_count - 1, &excess, error));
        const bool fits = excess.bytes <= 1 && excess.work <= 1 && excess.ram <= 1;
        if (fits && (!compacts || *lost >= COMPACT_LOSS))
            break;
        loss = slimming_step(
            slimming, (struct slimming_prices){(fits || excess.bytes > 1) / cost.weights,
                                               (excess.work > 1) / cost.products, excess.ram > 1});
        TRY(run_check(trimming->run, error));
    }
    return SAEP_OK;
}
