#include "net/network.h"

#include "base/memory.h"
#include "net/layer.h"

#include <string.h>

static const struct layer_type *const TYPES[LAYER_KIND_COUNT] = {
    [LAYER_EMBED] = &EMBED_LAYER,
    [LAYER_DENSE] = &DENSE_LAYER,
    [LAYER_CONVOLUTION] = &CONVOLUTION_LAYER,
    [LAYER_MAX_POOL] = &MAX_POOL_LAYER,
    [LAYER_GLOBAL_MEAN] = &GLOBAL_MEAN_LAYER,
    [LAYER_ADD] = &ADD_LAYER,
    [LAYER_NORM] = &NORM_LAYER,
};

/* Far beyond any real network, and small enough that no product of sizes overflows. */
enum { MOST_UNITS = 1 << 16, MOST_SLOTS = 1 << 24, MOST_VALUES = 1 << 28 };

const struct layer_type *layer_type(const struct layer *layer) {
    return TYPES[layer->kind];
}

const char *layer_kind_name(enum layer_kind kind) {
    return TYPES[kind]->name;
}

const char *activation_name(enum activation activation) {
    static const char *const NAMES[ACTIVATION_COUNT] = {"none", "relu", "sigmoid", "silu"};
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

struct shape network_source_shape(const struct network *network, int source) {
    return source == NETWORK_INPUT ? network->input : network->layers[source].shape;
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
    if (layer->source_count < type->least_sources || layer->source_count > type->most_sources)
        return "it has the wrong number of sources";
    for (int i = 0; i < layer->source_count; i++) {
        if (layer->sources[i] < NETWORK_INPUT || layer->sources[i] >= network->layer_count)
            return "it reads a layer that does not come before it";
        if (layer->sources[i] == NETWORK_INPUT && network->slots && layer->kind != LAYER_EMBED)
            return "only an embedding may read a table's features";
    }
    const char *fault = type->plan(network, layer);
    if (!fault && (!shape_is_sound(layer->shape) || layer->weight_count > MOST_VALUES))
        return "it is empty or too large";
    return fault;
}

saep_status network_append(struct network *network, struct layer_plan plan, saep_error *error) {
    struct layer layer = {plan.kind, plan.activation, plan.units, plan.source_count,
                          .sources = (int *)plan.sources};
    const char *fault = fault_of(network, &layer);
    if (fault)
        return FAIL(error, SAEP_BAD_MODEL, "layer %d: %s", network->layer_count, fault);
    if (!memory_reserve(&network->layers, &network->capacity, (size_t)network->layer_count + 1,
                        sizeof layer))
        return FAIL_MEMORY(error);
    layer.sources = memory_copy(plan.sources, (size_t)plan.source_count, sizeof(int));
    if (!layer.sources)
        return FAIL_MEMORY(error);
    network->layers[network->layer_count++] = layer;
    return SAEP_OK;
}

saep_status layer_allocate(struct layer *layer, saep_error *error) {
    layer->weights = NEW_FLOATS(layer->weight_count);
    layer->biases = NEW_FLOATS(layer->bias_count);
    return layer->weights && layer->biases ? SAEP_OK : FAIL_MEMORY(error);
}

saep_status network_append_copy(struct network *into, const struct layer *layer, const int *places,
                                saep_error *error) {
    int sources[MOST_SOURCES];
    for (int i = 0; i < layer->source_count; i++)
        sources[i] = layer->sources[i] == NETWORK_INPUT ? NETWORK_INPUT : places[layer->sources[i]];
    TRY(network_append(into,
                       (struct layer_plan){layer->kind, layer->activation, layer->units,
                                           layer->source_count, sources},
                       error));
    struct layer *copy = &into->layers[into->layer_count - 1];
    copy->origin = layer->origin;
    copy->round = layer->round;
    if (!layer->weights)
        return SAEP_OK;
    TRY(layer_allocate(copy, error));
    memcpy(copy->weights, layer->weights, copy->weight_count * sizeof(float));
    if (layer->bias_count)
        memcpy(copy->biases, layer->biases, copy->bias_count * sizeof(float));
    return SAEP_OK;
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
    int *places = NEW(int, (size_t)head + 1);
    if (!places)
        return FAIL_MEMORY(error);
    places[head] = true;
    for (int i = head; i >= 0; i--)
        for (int k = 0; places[i] && k < from->layers[i].source_count; k++)
            if (from->layers[i].sources[k] != NETWORK_INPUT)
                places[from->layers[i].sources[k]] = true;
    saep_status status = SAEP_OK;
    for (int i = 0; status == SAEP_OK && i <= head; i++) {
        if (!places[i])
            continue;
        places[i] = find_origin(into, from->layers[i].origin);
        if (places[i] < 0) {
            places[i] = into->layer_count;
            status = network_append_copy(into, &from->layers[i], places, error);
        }
    }
    *placed = places[head];
    free(places);
    return status;
}

/* The convolution that layer `place` is or pools, or -1. */
static int convolution_behind(const struct network *network, int place) {
    if (place != NETWORK_INPUT && network->layers[place].kind == LAYER_MAX_POOL)
        place = network->layers[place].sources[0];
    return place != NETWORK_INPUT && network->layers[place].kind == LAYER_CONVOLUTION ? place : -1;
}

saep_status network_without_norms(const struct network *network, struct network *plain, int *folded,
                                  saep_error *error) {
    TRY(network_create(network->input, network->slots, plain, error));
    int *places = NEW(int, (size_t)network->layer_count);
    saep_status status = places ? SAEP_OK : FAIL_MEMORY(error);
    for (int i = 0; status == SAEP_OK && i < network->layer_count; i++) {
        const struct layer *layer = &network->layers[i];
        if (layer->kind != LAYER_NORM) {
            places[i] = plain->layer_count;
            status = network_append_copy(plain, layer, places, error);
            continue;
        }
        places[i] = layer->sources[0] == NETWORK_INPUT ? NETWORK_INPUT : places[layer->sources[0]];
        const int convolution = convolution_behind(plain, places[i]);
        if (convolution < 0)
            status =
                FAIL(error, SAEP_BAD_USAGE, "batch norm must follow a convolution or its pool");
        else
            plain->layers[convolution].activation = layer->activation;
        if (folded)
            folded[i] = convolution;
    }
    free(places);
    return status;
}

size_t network_parameters(const struct network *network) {
    size_t count = 0;
    for (int i = 0; i < network->layer_count; i++)
        count += network->layers[i].weight_count + network->layers[i].bias_count;
    return count;
}

double network_products(const struct network *network) {
    double products = 0;
    for (int i = 0; i < network->layer_count; i++) {
        const struct layer *layer = &network->layers[i];
        products += layer->kind == LAYER_EMBED
                        ? layer->shape.channels
                        : (double)layer->weight_count * layer->shape.height * layer->shape.width;
    }
    return products;
}

void network_free(struct network *network) {
    for (int i = 0; i < network->layer_count; i++) {
        free(network->layers[i].sources);
        free(network->layers[i].weights);
        free(network->layers[i].biases);
    }
    free(network->layers);
    free(network->slots);
    *network = (struct network){0};
}
