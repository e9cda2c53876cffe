#include "predict/fused.h"

#include "base/memory.h"

#include <string.h>

_Static_assert((int)ROW_RELU == ACTIVATION_RELU && (int)ROW_SIGMOID == ACTIVATION_SIGMOID &&
                   (int)ROW_SILU == ACTIVATION_SILU && ACTIVATION_COUNT == 4,
               "activations are cast");

struct layer_use {
    int last_reader; /* 0: none */
    int step;        /* counting from 1; 0: not placed yet */
    int next;        /* the next layer of its step, or -1 */
};

struct planner {
    const struct network *network;
    enum precision precision;
    struct fused *fused;
    struct layer_use *uses;
    size_t next_output;         /* outputs lie after the input, */
    size_t hidden, next_hidden; /* and hidden layers after those */
    int busy_until;             /* the last layer that reads a hidden one placed so far */
};

bool fused_suits(const struct network *network) {
    for (int i = 0; i < network->layer_count; i++) {
        const enum layer_kind kind = network->layers[i].kind;
        bool read = false;
        for (int j = i + 1; kind == LAYER_EMBED && !read && j < network->layer_count; j++)
            for (int s = 0; s < network->layers[j].source_count; s++)
                read |= network->layers[j].sources[s] == i;
        if (kind != LAYER_DENSE && !read)
            return false;
    }
    return true;
}

static bool reads_adjacent_places(const struct network *network, const struct layer *layer) {
    return layer->source_count == 1 && (layer->sources[0] == NETWORK_INPUT ||
                                        network->layers[layer->sources[0]].kind == LAYER_DENSE);
}

bool fused_is_narrow(const struct network *network, const struct layer *layer) {
    return layer->units <= ROW_NARROW && reads_adjacent_places(network, layer);
}

bool fused_is_sparse(const struct network *network, const struct layer *layer) {
    const int source = layer->sources[0];
    return reads_adjacent_places(network, layer) &&
           layer->weight_count / (size_t)layer->units <= ROW_MOST_SPARSE &&
           (source == NETWORK_INPUT || network->layers[source].activation == ACTIVATION_RELU);
}

static size_t take_places(struct planner *planner, int layer, size_t count) {
    size_t *next = planner->uses[layer].last_reader ? &planner->next_hidden : &planner->next_output;
    const size_t first = *next;
    *next += row_padded(count);
    planner->fused->stride = MAX(planner->fused->stride, *next);
    return first;
}

static bool reads_pixels(const struct planner *planner, int index) {
    const struct layer *layer = &planner->network->layers[index];
    return layer->kind == LAYER_DENSE && layer->source_count == 1 &&
           layer->sources[0] == NETWORK_INPUT && layer->units > ROW_NARROW &&
           planner->uses[index].last_reader;
}

/* Chains the layers that are computed in one step with `first`. */
static void gather(struct planner *planner, int first) {
    const struct layer *layers = planner->network->layers;
    const bool embeds = layers[first].kind == LAYER_EMBED, wide = reads_pixels(planner, first);
    int last = first, width = 0;
    for (int i = first; i < planner->network->layer_count; i++) {
        const bool joins = embeds ? layers[i].kind == LAYER_EMBED
                                  : wide && reads_pixels(planner, i) &&
                                        layers[i].activation == layers[first].activation;
        if (i > first && !embeds && !wide)
            break;
        if (i > first && !joins)
            continue;
        if (i > first && embeds && layers[i].units > ROW_PAD - width)
            break;
        width += embeds ? layers[i].units : 0;
        planner->uses[last].next = i;
        planner->uses[i].next = -1;
        planner->uses[i].step = planner->fused->step_count;
        planner->busy_until = MAX(planner->busy_until, planner->uses[i].last_reader);
        last = i;
    }
}

static size_t width_in(const struct network *network, int layer, size_t feature) {
    return (size_t)embedding_width(network->slots[feature], network->layers[layer].units);
}

/* Where an embedding's values lie among those of its step, for one feature. */
static size_t column_of(const struct planner *planner, int layer, size_t feature) {
    size_t after = 0;
    for (int i = layer; i >= 0; i = planner->uses[i].next)
        after += width_in(planner->network, i, feature);
    return planner->fused->steps[planner->uses[layer].step - 1].embed.lookups[feature].width -
           after;
}

static void fill_tables(const struct planner *planner, int layer, struct row_embed *embed) {
    const float *from = planner->network->layers[layer].weights;
    for (size_t f = 0; f < embed->features; f++) {
        const size_t width = width_in(planner->network, layer, f);
        float *to = embed->tables + embed->lookups[f].table + column_of(planner, layer, f);
        for (int slot = 0; slot < planner->network->slots[f]; slot++, from += width)
            memcpy(to + (size_t)slot * embed->lookups[f].width, from, width * sizeof(float));
    }
}

static saep_status plan_embed(struct planner *planner, int first, struct row_embed *embed,
                              saep_error *error) {
    const struct network *network = planner->network;
    embed->features = (size_t)network->input.channels;
    embed->lookups = NEW(struct row_lookup, embed->features);
    if (!embed->lookups)
        return FAIL_MEMORY(error);
    size_t floats = 0, places = 0, widest = 0;
    for (size_t f = 0; f < embed->features; f++) {
        size_t width = 0;
        for (int i = first; i >= 0; i = planner->uses[i].next)
            width += width_in(network, i, f);
        embed->lookups[f] =
            (struct row_lookup){floats, (uint32_t)width, (uint32_t)(planner->next_hidden + places)};
        floats += width * (size_t)network->slots[f];
        places += width;
        widest = MAX(widest, width);
    }
    take_places(planner, first, places + ROW_PAD);
    embed->tables = NEW_FLOATS(floats + widest + ROW_PAD);
    if (!embed->tables)
        return FAIL_MEMORY(error);
    for (int i = first; i >= 0; i = planner->uses[i].next)
        fill_tables(planner, i, embed);
    return SAEP_OK;
}

static void fill_places(const struct planner *planner, const struct layer *layer, uint32_t *place) {
    const struct network *network = planner->network;
    for (int s = 0; s < layer->source_count; s++) {
        const int source = layer->sources[s];
        if (source == NETWORK_INPUT || network->layers[source].kind != LAYER_EMBED) {
            const size_t first = source == NETWORK_INPUT ? 0 : planner->fused->outputs[source];
            for (size_t k = 0; k < shape_size(network_source_shape(network, source)); k++)
                *place++ = (uint32_t)(first + k);
            continue;
        }
        const struct row_embed *embed =
            &planner->fused->steps[planner->uses[source].step - 1].embed;
        for (size_t f = 0; f < embed->features; f++) {
            const size_t first = embed->lookups[f].out + column_of(planner, source, f);
            for (size_t k = 0; k < width_in(network, source, f); k++)
                *place++ = (uint32_t)(first + k);
        }
    }
}

static enum precision storage_precision(const struct planner *planner, bool narrow) {
    const bool widened = planner->precision != PRECISION_F16 || planner->fused->kernels->widens_f16;
    return widened && !narrow ? planner->precision : PRECISION_F32;
}

static size_t storage_bytes(enum row_storage storage) {
    return storage == ROW_F32 ? sizeof(float) : sizeof(uint16_t);
}

static void put_weight(const struct stored *stored, size_t index, char *to) {
    const size_t bytes = precision_weight_bytes(stored->precision);
    if (stored->precision != PRECISION_INT8) {
        memcpy(to, stored->weights + index * bytes, bytes);
        return;
    }
    const float step = (int8_t)stored->weights[index];
    memcpy(to, (const char *)&step + sizeof(uint16_t), sizeof(uint16_t));
}

/* Copies a layer into the step's units from `column` on. */
static saep_status fill_weights(const struct planner *planner, int index, size_t column,
                                struct row_dense *dense, saep_error *error) {
    const struct row_kernels *kernels = planner->fused->kernels;
    const struct layer *layer = &planner->network->layers[index];
    const size_t units = (size_t)layer->units, bytes = storage_bytes(dense->storage);
    struct stored stored;
    const saep_status status =
        stored_create(planner->network, index, index + 1, storage_precision(planner, dense->narrow),
                      &stored, error);
    for (size_t unit = 0; status == SAEP_OK && unit < units; unit++) {
        const size_t at = column + unit;
        const size_t first =
            dense->narrow ? at * row_padded(dense->inputs) : kernels->weight_index(dense, 0, at);
        const size_t step = dense->narrow ? 1 : kernels->weight_index(dense, 1, at) - first;
        for (size_t k = 0; k < dense->inputs; k++)
            put_weight(&stored, k * units + unit,
                       (char *)dense->weights + (first + k * step) * bytes);
        dense->scales[at] = stored.scale_count ? stored_scale(&stored, unit) : 1;
        dense->biases[at] = layer->biases[unit];
    }
    stored_free(&stored);
    return status;
}

static saep_status plan_dense(struct planner *planner, int first, struct row_dense *dense,
                              saep_error *error) {
    static const enum row_storage STORAGES[PRECISION_COUNT] = {ROW_F32, ROW_F16, ROW_PAIRS};
    const struct layer *layers = planner->network->layers, *layer = &layers[first];
    dense->narrow = fused_is_narrow(planner->network, layer);
    dense->activation = (enum row_activation)layer->activation;
    dense->inputs = layer->weight_count / (size_t)layer->units;
    for (int i = first; i >= 0; i = planner->uses[i].next) {
        planner->fused->outputs[i] = take_places(planner, i, (size_t)layers[i].units);
        dense->units = row_padded(dense->units) + (size_t)layers[i].units;
    }
    dense->out = planner->fused->outputs[first];
    dense->sparse = fused_is_sparse(planner->network, layer);
    dense->storage = STORAGES[storage_precision(planner, dense->narrow)];
    const size_t padded = row_padded(dense->units);
    dense->weights = memory_aligned(dense->narrow ? dense->units * row_padded(dense->inputs)
                                                  : (padded + ROW_PAD) * dense->inputs,
                                    storage_bytes(dense->storage));
    dense->places = NEW(uint32_t, dense->inputs);
    dense->scales = NEW_FLOATS(2 * padded);
    if (!dense->weights || !dense->places || !dense->scales)
        return FAIL_MEMORY(error);
    dense->biases = dense->scales + padded;
    fill_places(planner, layer, dense->places);
    for (int i = first; i >= 0; i = planner->uses[i].next)
        TRY(fill_weights(planner, i, planner->fused->outputs[i] - dense->out, dense, error));
    return SAEP_OK;
}

static saep_status plan_steps(struct planner *planner, saep_error *error) {
    const struct network *network = planner->network;
    struct fused *fused = planner->fused;
    for (int i = 0; i < network->layer_count; i++)
        for (int s = 0; s < network->layers[i].source_count; s++)
            if (network->layers[i].sources[s] != NETWORK_INPUT)
                planner->uses[network->layers[i].sources[s]].last_reader = i;
    planner->hidden = planner->next_output = row_padded(shape_size(network->input));
    for (int i = 0; i < network->layer_count; i++)
        if (!planner->uses[i].last_reader)
            planner->hidden += row_padded(shape_size(network->layers[i].shape));
    for (int i = 0; i < network->layer_count; i++) {
        if (planner->uses[i].step)
            continue;
        if (i == 0 || i > planner->busy_until)
            planner->next_hidden = planner->hidden;
        struct fused_step *step = &fused->steps[fused->step_count++];
        gather(planner, i);
        TRY(network->layers[i].kind == LAYER_EMBED ? plan_embed(planner, i, &step->embed, error)
                                                   : plan_dense(planner, i, &step->dense, error));
    }
    fused->stride |= ROW_PAD; /* an odd number of cache lines spreads the rows over the cache */
    return SAEP_OK;
}

saep_status fused_create(const struct network *network, enum precision precision,
                         struct fused *fused, saep_error *error) {
    const size_t count = (size_t)network->layer_count;
    const enum isa isa = isa_current();
    *fused = (struct fused){.kernels = ISA_SELECT(row_kernels, isa),
                            .steps = NEW(struct fused_step, count),
                            .outputs = NEW(size_t, count)};
    struct planner planner = {.network = network,
                              .precision = precision,
                              .fused = fused,
                              .uses = NEW(struct layer_use, count)};
    const saep_status status = fused->steps && fused->outputs && planner.uses
                                   ? plan_steps(&planner, error)
                                   : FAIL_MEMORY(error);
    free(planner.uses);
    return status;
}

void fused_run(const struct fused *fused, float *values, size_t rows) {
    const struct row_block block = {values, rows, fused->stride};
    for (int i = 0; i < fused->step_count; i++) {
        const struct fused_step *step = &fused->steps[i];
        if (step->embed.features)
            fused->kernels->embed(&step->embed, &block);
        else
            fused->kernels->dense(&step->dense, &block);
    }
}

void fused_free(struct fused *fused) {
    for (int i = 0; i < fused->step_count; i++) {
        free(fused->steps[i].embed.lookups);
        free(fused->steps[i].embed.tables);
        free(fused->steps[i].dense.places);
        free(fused->steps[i].dense.weights);
        free(fused->steps[i].dense.scales);
    }
    free(fused->steps);
    free(fused->outputs);
    *fused = (struct fused){0};
}
