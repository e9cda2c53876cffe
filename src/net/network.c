#include "net/network.h"

#include "base/memory.h"
#include "net/forest.h"
#include "net/layer.h"

#include <string.h>

#define LAYER_ADDRESS(name) &name##_LAYER,
const struct layer_type *const LAYER_TYPES[LAYER_KIND_COUNT] = {LAYERS(LAYER_ADDRESS)};

/* Far beyond any real network, and small enough that no product of sizes overflows. */
enum { MOST_UNITS = 1 << 16, MOST_SLOTS = 1 << 24, MOST_VALUES = 1 << 28 };

const char *layer_kind_name(enum layer_kind kind) {
    return LAYER_TYPES[kind]->name;
}

const char *activation_name(enum activation activation) {
    static const char *const NAMES[ACTIVATION_COUNT] = {
        "none", "relu", "sigmoid", "silu", "relu6", "hard_sigmoid", "hard_swish"};
    return NAMES[activation];
}

static bool shape_is_sound(struct shape shape) {
    return shape.height > 0 && shape.width > 0 && shape.channels > 0 &&
           (double)shape.height * shape.width * shape.channels <= MOST_VALUES;
}

saep_status network_create(struct shape input, const int *slots, struct network *network,
                           saep_error *error) {
    *network = (struct network){.input = input};
    if (!shape_is_sound(input) || (slots && (input.height != 1 || input.width != 1)))
        return FAIL(error, SAEP_BAD_MODEL, "a network cannot read inputs of %d x %d x %d",
                    input.height, input.width, input.channels);
    if (!slots)
        return SAEP_OK;
    for (int i = 0; i < input.channels; i++)
        if (slots[i] < 1 || slots[i] > MOST_SLOTS)
            return FAIL(error, SAEP_BAD_MODEL, "feature %d cannot have %d slots", i, slots[i]);
    network->slots = memory_copy(slots, (size_t)input.channels, sizeof *slots);
    return network->slots ? SAEP_OK : FAIL_MEMORY(error);
}

static bool axis_is_sound(struct window_axis axis) {
    enum { MOST_STEP = 1024 };
    return axis.size > 0 && axis.size <= MOST_STEP && axis.stride > 0 && axis.stride <= MOST_STEP &&
           axis.dilation > 0 && axis.dilation <= MOST_STEP && axis.padding >= 0 &&
           axis.padding <= (axis.size - 1) * axis.dilation;
}

static const char *fault_of(const struct network *network, struct layer *layer) {
    if ((unsigned)layer->kind >= LAYER_KIND_COUNT ||
        (unsigned)layer->activation >= ACTIVATION_COUNT)
        return "its kind or activation is unknown";
    const struct layer_type *type = layer_type(layer);
    if (layer->activation != ACTIVATION_NONE && !type->activates)
        return "it takes no activation";
    if (layer->units < 0 || layer->units > MOST_UNITS)
        return "it has an impossible number of units";
    if (layer->trees && layer->kind != LAYER_FOREST)
        return "only a forest has trees";
    if (window_equal(layer->window, (struct window){0}))
        layer->window = type->usual_window;
    else if (!type->usual_window.down.size || !axis_is_sound(layer->window.down) ||
             !axis_is_sound(layer->window.across))
        return "it cannot have that window";
    if (layer->source_count < type->least_sources || layer->source_count > type->most_sources)
        return "it has the wrong number of sources";
    for (int i = 0; i < layer->source_count; i++) {
        if (layer->sources[i] < NETWORK_INPUT || layer->sources[i] >= network->layer_count)
            return "it reads a layer that does not come before it";
        if (layer->sources[i] == NETWORK_INPUT && network->slots && !type->reads_table)
            return "only an embedding or a forest may read a table's features";
    }
    const char *fault = type->measure(network, layer);
    if (!fault && (!shape_is_sound(layer->shape) || layer->weight_count > MOST_VALUES))
        return "it is empty or too large";
    return fault;
}

saep_status network_append(struct network *network, struct layer_plan plan, saep_error *error) {
    struct layer layer = {plan.kind,
                          plan.activation,
                          plan.units,
                          plan.source_count,
                          .sources = (int *)plan.sources,
                          .window = plan.window,
                          .trees = plan.trees,
                          .weight_count =
                              plan.trees ? (size_t)plan.leaves * (size_t)plan.units : 0};
    const char *fault = fault_of(network, &layer);
    if (fault)
        return FAIL(error, SAEP_BAD_MODEL, "layer %d: %s", network->layer_count, fault);
    if (!memory_reserve(&network->layers, &network->capacity, (size_t)network->layer_count + 1,
                        sizeof layer))
        return FAIL_MEMORY(error);
    layer.sources = memory_copy(plan.sources, (size_t)plan.source_count, sizeof(int));
    if (!layer.sources)
        return FAIL_MEMORY(error);
    for (int i = 0; i < plan.source_count; i++)
        if (plan.sources[i] != NETWORK_INPUT)
            network->layers[plan.sources[i]].last_reader = network->layer_count;
    network->layers[network->layer_count++] = layer;
    return SAEP_OK;
}

struct layer_plan layer_plan_of(const struct layer *layer) {
    return (struct layer_plan){
        layer->kind,  layer->activation,        layer->units, layer->source_count, layer->sources,
        layer->trees, (int)layer_leaves(layer), layer->window};
}

saep_status layer_allocate(struct layer *layer, saep_error *error) {
    layer->weights = NEW_FLOATS(layer->weight_count);
    layer->biases = NEW_FLOATS(layer->bias_count);
    layer->words = layer_words(layer) ? NEW(uint32_t, layer_words(layer)) : NULL;
    return layer->weights && layer->biases && (layer->words || !layer_words(layer))
               ? SAEP_OK
               : FAIL_MEMORY(error);
}

saep_status layer_copy_parameters(struct layer *to, const struct layer *from, saep_error *error) {
    if (!from->weights)
        return SAEP_OK;
    TRY(layer_allocate(to, error));
    memcpy(to->weights, from->weights, to->weight_count * sizeof(float));
    if (to->words)
        memcpy(to->words, from->words, layer_words(to) * sizeof *to->words);
    if (to->bias_count)
        memcpy(to->biases, from->biases, to->bias_count * sizeof(float));
    return SAEP_OK;
}

saep_status network_append_copy(struct network *into, const struct layer *layer, const int *places,
                                saep_error *error) {
    int sources[MOST_SOURCES];
    for (int i = 0; i < layer->source_count; i++)
        sources[i] = layer->sources[i] == NETWORK_INPUT ? NETWORK_INPUT : places[layer->sources[i]];
    struct layer_plan plan = layer_plan_of(layer);
    plan.sources = sources;
    TRY(network_append(into, plan, error));
    struct layer *copy = &into->layers[into->layer_count - 1];
    copy->origin = layer->origin;
    copy->round = layer->round;
    copy->reach = layer->reach;
    return layer_copy_parameters(copy, layer, error);
}

static int find_origin(const struct network *network, uint64_t origin) {
    for (int i = 0; origin && i < network->layer_count; i++)
        if (network->layers[i].origin == origin)
            return i;
    return -1;
}

saep_status network_merge(struct network *into, const struct network *from, int head, int *placed,
                          saep_error *error) {
    /* First whether each layer is read, then where it is. */
    OWNED int *places = NEW(int, (size_t)head + 1);
    if (!places)
        return FAIL_MEMORY(error);
    places[head] = true;
    for (int i = head; i >= 0; i--)
        for (int k = 0; places[i] && k < from->layers[i].source_count; k++)
            if (from->layers[i].sources[k] != NETWORK_INPUT)
                places[from->layers[i].sources[k]] = true;
    for (int i = 0; i <= head; i++) {
        if (!places[i])
            continue;
        places[i] = find_origin(into, from->layers[i].origin);
        if (places[i] < 0) {
            places[i] = into->layer_count;
            TRY(network_append_copy(into, &from->layers[i], places, error));
        }
    }
    *placed = places[head];
    return SAEP_OK;
}

saep_status network_trim(const struct network *network, struct network *copy, saep_error *error) {
    int head;
    TRY(network_create(network->input, network->slots, copy, error));
    return network_merge(copy, network, network->layer_count - 1, &head, error);
}

size_t network_output_size(const struct network *network) {
    size_t size = 0;
    for (int i = 0; i < network->layer_count; i++)
        size += network->layers[i].last_reader ? 0 : shape_size(network->layers[i].shape);
    return size;
}

size_t network_parameters(const struct network *network) {
    size_t count = 0;
    for (int i = 0; i < network->layer_count; i++)
        count += network->layers[i].weight_count + network->layers[i].bias_count;
    return count;
}

void network_free(struct network *network) {
    for (int i = 0; i < network->layer_count; i++) {
        free(network->layers[i].sources);
        free(network->layers[i].weights);
        free(network->layers[i].biases);
        free(network->layers[i].words);
    }
    free(network->layers);
    free(network->slots);
    *network = (struct network){0};
}
