/* Where a trunk's features are taken, and how heads are joined to it. */
#include "base/memory.h"
#include "base/random.h"
#include "net/layer.h"
#include "search/transfer/trunk.h"
#include "train/layerwise.h"
#include "train/slimming/slimming.h"

enum {
    TAPS_PER_STAGE = 2,
    PATCH_STAGES = 2,
    MOST_PATCH_PIXELS = 24 /* a side */,
    MOST_PATCH_SIDE = 20
};

/* From the last layer back, and then turned round. A stage is the blocks whose maps have one size.
 */
static void choose_taps(const struct network *body, int last, bool detects, struct trunk *trunk) {
    struct tap found[MOST_TAPS];
    int count = 0, blocks = 0, width = 0, later = 0;
    for (int i = last; i > 0; i--) {
        if (!network_ends_block(body, i))
            continue;
        const struct tap tap = {i, .block = blocks};
        blocks += i > 1 && body->layers[i].kind != LAYER_MAX_POOL;
        later = body->layers[i].shape.width == width ? later + 1 : 0;
        width = body->layers[i].shape.width;
        if (detects ? i == last : later < TAPS_PER_STAGE && count < MOST_TAPS)
            found[count++] = tap;
        /* The last stage sees too much of the picture to say where a fault is. */
        if (detects && !later && count <= PATCH_STAGES &&
            width * MOST_PATCH_PIXELS > body->input.width)
            found[count++] = (struct tap){i, .block = tap.block, .patches = true};
    }
    trunk->tap_count = count;
    for (int i = 0; i < count; i++) {
        trunk->taps[i] = found[count - 1 - i];
        trunk->taps[i].block = blocks - trunk->taps[i].block;
    }
}

static saep_status append_tap(struct tap *tap, bool detects, struct network *network,
                              saep_error *error) {
    const struct shape map = network->layers[tap->map].shape;
    const int step = 1 + (MAX(map.height, map.width) - 1) / MOST_PATCH_SIDE,
              reach = MAX(1, step / 2);
    const struct window_axis axis = {2 * reach + 1, step, reach, 1};
    int source = tap->map;
    if (!tap->patches) {
        TRY(network_append(
            network, (struct layer_plan){LAYER_GLOBAL_MEAN, .source_count = 1, .sources = &source},
            error));
        source = network->layer_count - 1;
    }
    tap->layer = network->layer_count;
    if (detects && !tap->patches)
        return network_append(
            network, (struct layer_plan){LAYER_DIRECTION, .source_count = 1, .sources = &source},
            error);
    return network_append(
        network,
        (struct layer_plan){LAYER_DEPTHWISE, ACTIVATION_NONE, map.channels, 1, &source,
                            .window = tap->patches ? (struct window){axis, axis} : POINT_WINDOW},
        error);
}

static void add_reading(struct trunk *trunk, int first, int end) {
    struct shape shape = trunk->network.layers[trunk->taps[first].layer].shape;
    for (int i = first + 1; i < end; i++)
        shape.channels += trunk->network.layers[trunk->taps[i].layer].shape.channels;
    trunk->readings[trunk->reading_count++] =
        (struct reading){trunk, first, end, .examples.shape = shape};
}

/* A head reads all the taps down to its depth, or the last alone. A detector reads one. */
static void choose_readings(bool detects, struct trunk *trunk) {
    static const int LEFT_OUT[] = {0, 1, 2, 4};
    const int count = trunk->tap_count;
    for (int i = count; detects && i > 0; i--)
        add_reading(trunk, i - 1, i);
    for (size_t i = 0; !detects && i < COUNT_OF(LEFT_OUT) && LEFT_OUT[i] < count; i++)
        add_reading(trunk, 0, count - LEFT_OUT[i]);
    if (!detects && count > 1)
        add_reading(trunk, count - 1, count);
}

saep_status trunk_outline(const struct network *body, int last, bool detects, struct trunk *trunk,
                          saep_error *error) {
    struct network *network = &trunk->network;
    OWNED int *places = NEW(int, (size_t)last + 1);
    TRY(places ? network_create(body->input, NULL, network, error) : FAIL_MEMORY(error));
    choose_taps(body, last, detects, trunk);
    struct tap *tap = trunk->taps;
    for (int i = 0; i <= last; i++) {
        places[i] = network->layer_count;
        TRY(network_append_copy(network, &body->layers[i], places, error));
        for (; tap < trunk->taps + trunk->tap_count && tap->map == i; tap++) {
            tap->map = places[i];
            TRY(append_tap(tap, detects, network, error));
        }
    }
    /* Until it has weights, any origins will do to merge it by. */
    for (int i = 0; i < network->layer_count; i++)
        network->layers[i].origin = 2 * (uint64_t)i + 1;
    choose_readings(detects, trunk);
    return SAEP_OK;
}

saep_status reading_merge(const struct reading *reading, struct network *into, int *sources,
                          saep_error *error) {
    const struct trunk *trunk = reading->trunk;
    for (int i = reading->first; i < reading->end; i++)
        TRY(network_merge(into, &trunk->network, trunk->taps[i].layer, sources++, error));
    return SAEP_OK;
}

saep_status reading_graft(const struct reading *reading, const struct network *head,
                          struct network *into, saep_error *error) {
    int sources[MOST_TAPS];
    TRY(reading_merge(reading, into, sources, error));
    for (int i = 0; i < head->layer_count; i++) {
        struct layer_plan plan = layer_plan_of(&head->layers[i]);
        plan.source_count = i ? 1 : reading->end - reading->first;
        plan.sources = sources;
        TRY(network_append(into, plan, error));
        last_layer(into)->round = head->layers[i].round;
        TRY(layer_copy_parameters(last_layer(into), &head->layers[i], error));
        *sources = into->layer_count - 1;
    }
    return SAEP_OK;
}

/* Sizes need no weights, and copying them would take most of the time. */
saep_status reading_size(const struct sizing *sizing, const struct reading *reading,
                         const struct network *head, const struct design *design,
                         struct spending *size, saep_error *error) {
    struct trunk bare = *reading->trunk;
    OWNED struct layer *layers = bare.network.layers =
        memory_copy(bare.network.layers, (size_t)bare.network.layer_count, sizeof *layers);
    if (!layers)
        return FAIL_MEMORY(error);
    for (int i = 0; i < bare.network.layer_count; i++)
        layers[i].weights = NULL;
    SCOPED(network_free) struct network shared = {0}, whole = {0};
    int map;
    TRY(network_create(bare.network.input, NULL, &shared, error));
    TRY(network_create(bare.network.input, NULL, &whole, error));
    TRY(network_merge(&shared, &bare.network, bare.taps[reading->end - 1].map, &map, error));
    TRY(reading_graft(&(struct reading){&bare, reading->first, .end = reading->end}, head, &whole,
                      error));
    return size_raise(sizing, &whole, &shared, design, size, error);
}
