#include "net/engine.h"

#include "base/memory.h"
#include "base/random.h"

#include <string.h>

/* What a block's live outputs may take, so that they stay in the second-level cache. */
enum { BLOCK_FLOATS = 96 * 1024, MOST_BLOCK_ROWS = 64, LEAST_BLOCK_ROWS = 8 };

static size_t block_rows(size_t row_floats) {
    if (row_floats > (size_t)BLOCK_FLOATS * 16)
        return 1;
    return CLAMP(BLOCK_FLOATS / row_floats & ~(size_t)7, LEAST_BLOCK_ROWS, MOST_BLOCK_ROWS);
}

static struct pass pass_without_memory(const struct engine *engine, int index, size_t rows) {
    const struct plan *plan = &engine->plan;
    return (struct pass){&engine->kernels, plan->network, &plan->network->layers[index],
                         plan->steps,      rows,          .trained = plan->steps[index].trained};
}

static size_t take(size_t *used, size_t floats) {
    *used += whole_lines(floats);
    return *used - whole_lines(floats);
}

/* A workspace has the values, any gradients of them, each layer's buffers, and the scratch. */
static saep_status place_buffers(struct engine *engine, bool training, saep_error *error) {
    size_t packed = 0, scratch = 0;
    engine->floats = (training ? 2 : 1) * engine->rows * engine->plan.row_floats;
    for (int i = 0; i < engine->plan.network->layer_count; i++) {
        const struct pass pass = pass_without_memory(engine, i, engine->rows);
        const struct layer_type *type = layer_type(pass.layer);
        const struct needs needs =
            type->needs && engine->plan.steps[i].host == i ? type->needs(&pass) : (struct needs){0};
        struct buffers *buffers = &engine->buffers[i];
        buffers->packed = take(&packed, needs.packed);
        scratch = MAX(scratch, needs.scratch);
        if (!pass.trained)
            continue;
        buffers->saved = take(&engine->floats, needs.saved);
        buffers->weight_gradient =
            take(&engine->floats, MAX(needs.gradient, pass.layer->weight_count));
        buffers->bias_gradient = take(&engine->floats, pass.layer->bias_count);
    }
    engine->scratch = take(&engine->floats, scratch);
    engine->packed = NEW_FLOATS(packed);
    return engine->packed ? SAEP_OK : FAIL_MEMORY(error);
}

saep_status engine_create(const struct network *network, size_t training_rows,
                          struct engine *engine, saep_error *error) {
    const bool training = training_rows > 0;
    *engine = (struct engine){.kernels = kernels_for(isa_current()),
                              .buffers = NEW(struct buffers, (size_t)network->layer_count)};
    if (!engine->buffers)
        return FAIL_MEMORY(error);
    TRY(plan_start(network, training, &engine->plan, error));
    struct step *steps = engine->plan.steps;
    for (int i = 0; i < network->layer_count; i++) {
        const struct layer *layer = &network->layers[i];
        if (layer_type(layer)->fold && !steps[i].trained)
            return FAIL(error, SAEP_BAD_MODEL, "layer %d: %s is for training only", i,
                        layer_type(layer)->name);
        if (layer_absorbs_next(network, layer)) {
            steps[i].size = 0;
            steps[i + 1].host = i;
        }
    }
    plan_place(&engine->plan, training ? KEEP_ALL : KEEP_UNREAD, whole_lines(1));
    engine->rows = training ? training_rows : block_rows(engine->plan.row_floats);
    TRY(place_buffers(engine, training, error));
    for (int i = 0; !training && i < network->layer_count; i++)
        engine_pack(engine, i, NULL);
    return SAEP_OK;
}

void engine_free(struct engine *engine) {
    plan_free(&engine->plan);
    free(engine->buffers);
    free(engine->packed);
}

void engine_pack(const struct engine *engine, int layer, float *scratch) {
    struct pass pass = pass_without_memory(engine, layer, 0);
    pass.packed = engine->packed + engine->buffers[layer].packed;
    pass.scratch = scratch;
    if (layer_type(pass.layer)->pack)
        layer_type(pass.layer)->pack(&pass);
}

/* Every field is given: clearing the struct first costs a small network 1% of its time. */
struct pass engine_pass(const struct workspace *workspace, int layer) {
    const struct engine *engine = workspace->engine;
    const struct buffers *buffers = &engine->buffers[layer];
    const struct network *network = engine->plan.network;
    const struct step *steps = engine->plan.steps;
    const size_t offset = workspace->rows * steps[layer].offset;
    const bool trained = steps[layer].trained;
    float *memory = workspace->memory, *gradients = memory + engine->rows * engine->plan.row_floats;
    float *sums = workspace->sums ? workspace->sums : memory;
    const float dropout = trained ? layer_dropout(network, &network->layers[layer],
                                                  workspace->embedding_dropout, workspace->dropout)
                                  : 0;
    return (struct pass){&engine->kernels,
                         network,
                         &network->layers[layer],
                         steps,
                         workspace->rows,
                         trained,
                         memory,
                         memory + offset,
                         engine->packed + buffers->packed,
                         memory + engine->scratch,
                         .saved = trained ? memory + buffers->saved : NULL,
                         .gradients = trained ? gradients : NULL,
                         .output_gradient = trained ? gradients + offset : NULL,
                         .weight_gradient = trained ? sums + buffers->weight_gradient : NULL,
                         .bias_gradient = trained ? sums + buffers->bias_gradient : NULL,
                         .dropout = dropout,
                         .key =
                             dropout > 0 ? (uint32_t)hash_mix(workspace->key, (uint64_t)layer) : 0,
                         .fresh = trained && workspace->fresh};
}

void engine_forward(const struct workspace *workspace) {
    const struct plan *plan = &workspace->engine->plan;
    for (int i = 0; i < plan->network->layer_count; i++) {
        if (plan->steps[i].host != i)
            continue;
        const struct pass pass = engine_pass(workspace, i);
        layer_type(pass.layer)->forward(&pass);
    }
}

void engine_backward(const struct workspace *workspace) {
    const struct plan *plan = &workspace->engine->plan;
    for (int i = plan->network->layer_count - 1; i >= 0; i--) {
        if (plan->steps[i].host != i || !plan->steps[i].trained)
            continue;
        const struct pass pass = engine_pass(workspace, i);
        if (pass.fresh)
            memset(pass.bias_gradient, 0, pass.layer->bias_count * sizeof(float));
        layer_type(pass.layer)->backward(&pass);
    }
}
