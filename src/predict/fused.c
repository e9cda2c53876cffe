#include "predict/fused.h"

#include "base/memory.h"
#include "net/forest.h"
#include "net/layer.h"

#include <string.h>

static void group_embeddings(struct plan *plan, int host) {
    const struct layer *layers = plan->network->layers;
    plan->steps[host].size += ROW_PAD; /* the kernel writes whole vectors */
    for (int i = host + 1, width = layers[host].units; i < plan->network->layer_count; i++) {
        if (layers[i].kind != LAYER_EMBED)
            continue;
        if ((width += layers[i].units) > ROW_PAD)
            return;
        plan->steps[i].host = host;
    }
}

static size_t width_in(const struct network *network, int layer, int feature) {
    return (size_t)embedding_width(network->slots[feature], network->layers[layer].units);
}

/* A host's embeddings have a feature's values side by side. This many come before `layer`'s. */
static size_t column_of(const struct plan *plan, int host, int layer, int feature) {
    size_t column = 0;
    for (int i = host; i < layer; i++)
        column += plan->steps[i].host == host ? width_in(plan->network, i, feature) : 0;
    return column;
}

static void fill_tables(const struct plan *plan, int layer, const struct row_embed *embed) {
    const struct layer *own = &plan->network->layers[layer];
    for (struct lookup at = {0}; next_lookup(plan->network, own, &at);) {
        const struct row_lookup *lookup = &embed->lookups[at.feature];
        float *to = embed->tables + lookup->table +
                    column_of(plan, plan->steps[layer].host, layer, at.feature);
        for (size_t slot = 0; slot < at.slots; slot++)
            memcpy(to + slot * lookup->width, own->weights + at.weight + slot * at.width,
                   at.width * sizeof(float));
    }
}

static saep_status prepare_embeddings(struct fused *fused, int host, saep_error *error) {
    const struct plan *plan = &fused->plan;
    const struct network *network = plan->network;
    struct row_embed *embed = &fused->layers[host].embed;
    embed->features = (size_t)network->input.channels;
    if (!(embed->lookups = NEW(struct row_lookup, embed->features)))
        return FAIL_MEMORY(error);
    size_t floats = 0, place = plan->steps[host].offset, widest = 0;
    for (int feature = 0; feature < network->input.channels; feature++) {
        const size_t width = column_of(plan, host, network->layer_count, feature);
        embed->lookups[feature] = (struct row_lookup){floats, (uint32_t)width, (uint32_t)place};
        floats += width * (size_t)network->slots[feature];
        place += width;
        widest = MAX(widest, width);
    }
    if (!(embed->tables = NEW_FLOATS(floats + widest + ROW_PAD)))
        return FAIL_MEMORY(error);
    for (int i = host; i < network->layer_count; i++)
        if (plan->steps[i].host == host)
            fill_tables(plan, i, embed);
    return SAEP_OK;
}

static bool reads_pixels(const struct layer *layer) {
    return layer->source_count == 1 && layer->sources[0] == NETWORK_INPUT &&
           layer->kind == LAYER_DENSE && layer->units > ROW_NARROW && layer->last_reader;
}

static void group_dense(struct plan *plan, int host) {
    const struct layer *layers = plan->network->layers;
    for (int i = host; reads_pixels(&layers[host]) && i < plan->network->layer_count; i++)
        if (reads_pixels(&layers[i]) && layers[i].activation == layers[host].activation) {
            plan->steps[i].host = host;
            plan->steps[i].size = row_padded(plan->steps[i].size);
        }
}

/* Lists where each value of a source lies, and returns the list's end. */
static uint32_t *list_places(const struct fused *fused, int source, uint32_t *place) {
    const struct plan *plan = &fused->plan;
    const int host = plan->steps[source].host;
    if (source == NETWORK_INPUT || !fused->layers[host].embed.features) {
        for (size_t k = 0; k < shape_size(network_source_shape(plan->network, source)); k++)
            *place++ = (uint32_t)(plan->steps[source].offset + k);
        return place;
    }
    for (int feature = 0; feature < plan->network->input.channels; feature++) {
        const size_t first =
            fused->layers[host].embed.lookups[feature].out + column_of(plan, host, source, feature);
        for (size_t k = 0; k < width_in(plan->network, source, feature); k++)
            *place++ = (uint32_t)(first + k);
    }
    return place;
}

static enum precision storage_precision(const struct fused *fused, bool narrow) {
    const bool widened = fused->precision != PRECISION_F16 || fused->kernels->widens_f16;
    return widened && !narrow ? fused->precision : PRECISION_F32;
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

/* Copies a layer into its host's units, from `column` on. */
static saep_status fill_weights(const struct fused *fused, int index, size_t column,
                                struct row_dense *dense, saep_error *error) {
    const struct row_kernels *kernels = fused->kernels;
    const struct network *network = fused->plan.network;
    const struct layer *layer = &network->layers[index];
    const size_t units = (size_t)layer->units, bytes = storage_bytes(dense->storage);
    SCOPED(stored_free) struct stored stored;
    TRY(stored_create(network, index, index + 1, storage_precision(fused, dense->narrow), &stored,
                      error));
    for (size_t unit = 0; unit < units; unit++) {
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
    return SAEP_OK;
}

static saep_status prepare_dense(struct fused *fused, int host, saep_error *error) {
    static const enum row_storage STORAGES[PRECISION_COUNT] = {ROW_F32, ROW_F16, ROW_PAIRS};
    const struct network *network = fused->plan.network;
    const struct step *steps = fused->plan.steps;
    const struct layer *layer = &network->layers[host];
    struct row_dense *dense = &fused->layers[host].dense;
    const size_t inputs = layer->weight_count / (size_t)layer->units, padded = steps[host].span;
    const bool narrow = dense_row_is_narrow(network, layer);
    *dense = (struct row_dense){inputs,
                                narrow ? (size_t)layer->units : padded,
                                steps[host].offset,
                                .places = NEW(uint32_t, inputs),
                                .scales = NEW_FLOATS(2 * padded),
                                .storage = STORAGES[storage_precision(fused, narrow)],
                                .activation = layer->activation,
                                .narrow = narrow,
                                .sparse = dense_row_is_sparse(network, layer)};
    dense->weights =
        memory_aligned(narrow ? dense->units * row_padded(inputs) : (padded + ROW_PAD) * inputs,
                       storage_bytes(dense->storage));
    if (!dense->weights || !dense->places || !dense->scales)
        return FAIL_MEMORY(error);
    dense->biases = dense->scales + padded;
    uint32_t *place = dense->places;
    for (int i = 0; i < layer->source_count; i++)
        place = list_places(fused, layer->sources[i], place);
    for (int i = host; i < network->layer_count; i++)
        if (steps[i].host == host)
            TRY(fill_weights(fused, i, steps[i].offset - dense->out, dense, error));
    return SAEP_OK;
}

static saep_status prepare_forest(struct fused *fused, int host, saep_error *error) {
    const struct network *network = fused->plan.network;
    float *packed = NEW_FLOATS(forest_packed_floats(network, &network->layers[host]));
    if (!(fused->layers[host].forest = packed))
        return FAIL_MEMORY(error);
    forest_pack(network, &network->layers[host], packed);
    return SAEP_OK;
}

/* A dense layer reads whole vectors, so the outputs are followed by zeros. */
static void run_forest(const struct fused *fused, int index, const struct row_block *block) {
    const struct step *step = &fused->plan.steps[index];
    float *outputs = block->values + step->offset;
    for (size_t row = 0; row < block->count; row++)
        memset(outputs + row * block->stride, 0, step->span * sizeof *outputs);
    forest_predict(
        fused->plan.network, &fused->plan.network->layers[index], fused->layers[index].forest,
        (struct forest_rows){block->values, outputs, block->count, block->stride, block->stride});
}

static const struct {
    void (*group)(struct plan *plan, int host); /* gives it the later layers that it can compute */
    saep_status (*prepare)(struct fused *fused, int host, saep_error *error);
} ROW_LAYERS[LAYER_KIND_COUNT] = {[LAYER_EMBED] = {group_embeddings, prepare_embeddings},
                                  [LAYER_DENSE] = {group_dense, prepare_dense},
                                  [LAYER_FOREST] = {NULL, prepare_forest}};

bool fused_suits(const struct network *network) {
    for (int i = 0; i < network->layer_count; i++) {
        const struct layer *layer = &network->layers[i];
        if (!ROW_LAYERS[layer->kind].prepare || (layer_type(layer)->embeds && !layer->last_reader))
            return false;
    }
    return true;
}

saep_status fused_create(const struct network *network, enum precision precision,
                         struct fused *fused, saep_error *error) {
    const enum isa isa = isa_current();
    *fused = (struct fused){ISA_SELECT(row_kernels, isa), precision,
                            .layers = NEW(struct fused_layer, (size_t)network->layer_count)};
    struct plan *plan = &fused->plan;
    TRY(fused->layers ? plan_start(network, false, plan, error) : FAIL_MEMORY(error));
    for (int i = 0; i < network->layer_count; i++)
        if (plan->steps[i].host == i && ROW_LAYERS[network->layers[i].kind].group)
            ROW_LAYERS[network->layers[i].kind].group(plan, i);
    plan_place(plan, KEEP_UNREAD, ROW_PAD);
    fused->stride =
        plan->row_floats | ROW_PAD; /* an odd number of lines spreads rows over the cache */
    for (int i = 0; i < network->layer_count; i++)
        if (plan->steps[i].host == i)
            TRY(ROW_LAYERS[network->layers[i].kind].prepare(fused, i, error));
    return SAEP_OK;
}

void fused_run(const struct fused *fused, float *values, size_t rows) {
    const struct row_block block = {values, rows, fused->stride};
    const struct fused_layer *end = fused->layers + fused->plan.network->layer_count;
    for (const struct fused_layer *layer = fused->layers; layer < end; layer++)
        if (layer->dense.units)
            fused->kernels->dense(&layer->dense, &block);
        else if (layer->embed.features)
            fused->kernels->embed(&layer->embed, &block);
        else if (layer->forest)
            run_forest(fused, (int)(layer - fused->layers), &block);
}

void fused_free(struct fused *fused) {
    for (int i = 0; fused->plan.steps && i < fused->plan.network->layer_count; i++) {
        free(fused->layers[i].embed.lookups);
        free(fused->layers[i].embed.tables);
        free(fused->layers[i].dense.places);
        free(fused->layers[i].dense.weights);
        free(fused->layers[i].dense.scales);
        free(fused->layers[i].forest);
    }
    free(fused->layers);
    plan_free(&fused->plan);
}
