#include "net/inference.h"

#include "base/memory.h"
#include "net/layer.h"

/* What a block's live outputs may take, so that they stay in the second-level cache. */
enum { BLOCK_FLOATS = 96 * 1024, MOST_BLOCK_ROWS = 64, LEAST_BLOCK_ROWS = 8 };

struct stage {
    size_t offset, size; /* of its output in the workspace, in floats per row */
    int last_reader;     /* 0 if none */
    float *packed;
    bool pooled; /* a convolution that writes the output of the pool after it, or that pool */
};

struct inference {
    const struct network *network;
    struct kernels kernels;
    struct stage *stages;
    size_t row_floats, scratch;
};

/* The lowest offset where layer `index` overlaps no output that is still wanted. */
static size_t find_room(const struct stage *stages, int index) {
    size_t offset = 0;
    for (bool moved = true; moved;) {
        moved = false;
        for (int i = 0; i < index; i++) {
            const struct stage *other = &stages[i];
            const bool wanted = other->last_reader == 0 || other->last_reader >= index;
            if (wanted && offset < other->offset + other->size &&
                other->offset < offset + stages[index].size) {
                offset = other->offset + other->size;
                moved = true;
            }
        }
    }
    return offset;
}

static saep_status plan_stages(struct inference *inference, saep_error *error) {
    const struct network *network = inference->network;
    for (int i = 0; i < network->layer_count; i++)
        for (int k = 0; k < network->layers[i].source_count; k++)
            if (network->layers[i].sources[k] != NETWORK_INPUT)
                inference->stages[network->layers[i].sources[k]].last_reader = i;
    for (int i = 0; i < network->layer_count; i++) {
        const struct layer *layer = &network->layers[i];
        if (layer->kind == LAYER_NORM)
            return FAIL(error, SAEP_BAD_MODEL, "layer %d: batch norm is for training only", i);
        struct stage *stage = &inference->stages[i];
        if (stage->pooled)
            continue;
        stage->pooled = layer_pools(network, layer);
        stage->size = whole_lines(shape_size(layer[stage->pooled].shape));
        stage->offset = find_room(inference->stages, i);
        if (stage->pooled)
            stage[1] =
                (struct stage){stage->offset, stage->size, stage[1].last_reader, .pooled = true};
        inference->row_floats = MAX(inference->row_floats, stage->offset + stage->size);
        const struct needs needs = layer_needs(network, layer, 1, false);
        inference->scratch = MAX(inference->scratch, needs.scratch);
        if (!needs.packed)
            continue;
        stage->packed = NEW_FLOATS(needs.packed);
        if (!stage->packed)
            return FAIL_MEMORY(error);
        layer_type(layer)->pack(
            &(struct pass){&inference->kernels, network, layer, .packed = stage->packed});
    }
    return SAEP_OK;
}

saep_status inference_create(const struct network *network, struct inference **inference,
                             saep_error *error) {
    struct inference *made = NEW(struct inference, 1);
    if (!made)
        return FAIL_MEMORY(error);
    made->network = network;
    made->kernels = kernels_for(isa_current());
    made->stages = NEW(struct stage, (size_t)network->layer_count);
    const saep_status status = made->stages ? plan_stages(made, error) : FAIL_MEMORY(error);
    if (status == SAEP_OK)
        *inference = made;
    else
        inference_free(made);
    return status;
}

void inference_free(struct inference *inference) {
    if (!inference)
        return;
    for (int i = 0; inference->stages && i < inference->network->layer_count; i++)
        free(inference->stages[i].packed);
    free(inference->stages);
    free(inference);
}

size_t inference_block_rows(const struct inference *inference) {
    const size_t row = inference->row_floats + shape_size(inference->network->input);
    if (row > (size_t)BLOCK_FLOATS * 16)
        return 1;
    return CLAMP(BLOCK_FLOATS / row & ~(size_t)7, LEAST_BLOCK_ROWS, MOST_BLOCK_ROWS);
}

size_t inference_workspace(const struct inference *inference, size_t rows) {
    return inference->scratch + rows * inference->row_floats;
}

static size_t output_offset(const struct inference *inference, int layer, size_t rows) {
    return inference->scratch + rows * inference->stages[layer].offset;
}

const float *inference_output(const struct inference *inference, int layer, size_t rows,
                              const float *workspace) {
    return workspace + output_offset(inference, layer, rows);
}

void inference_run(const struct inference *inference, const float *input, size_t rows,
                   float *workspace) {
    const struct network *network = inference->network;
    const float *inputs[MOST_SOURCES];
    for (int i = 0; i < network->layer_count; i++) {
        const struct layer *layer = &network->layers[i];
        for (int k = 0; k < layer->source_count; k++)
            inputs[k] = layer->sources[k] == NETWORK_INPUT
                            ? input
                            : inference_output(inference, layer->sources[k], rows, workspace);
        layer_type(layer)->forward(&(struct pass){&inference->kernels, network, layer, rows, inputs,
                                                  workspace + output_offset(inference, i, rows),
                                                  inference->stages[i].packed, workspace,
                                                  .pooled = inference->stages[i].pooled});
    }
}
