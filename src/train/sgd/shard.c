#include "train/sgd/shard.h"

#include "base/memory.h"
#include "base/random.h"

#include <string.h>

/* Hands out parts of one allocation. Without memory it only measures. */
struct carver {
    float *memory;
    size_t used;
};

static float *carve(struct carver *carver, size_t floats) {
    float *part = carver->memory ? carver->memory + carver->used : NULL;
    carver->used += whole_lines(floats);
    return part;
}

static void carve_passes(const struct shard_plan *plan, struct shard *shard,
                         struct carver *carver) {
    const struct network *network = plan->network;
    size_t scratch = 0;
    shard->input = carve(carver, plan->rows * shape_size(network->input));
    for (int i = 0; i < shard->layer_count; i++) {
        const struct layer *layer = &network->layers[i];
        const struct needs needs = layer_needs(network, layer, plan->rows, plan->trainable[i]);
        const bool pools = layer_pools(network, layer);
        const size_t outputs = pools ? 0 : plan->rows * shape_size(layer->shape);
        struct pass *pass = &shard->passes[i];
        *pass = (struct pass){plan->kernels,
                              network,
                              layer,
                              .output = carve(carver, outputs),
                              .packed = plan->packed[i],
                              .pooled = pools};
        scratch = MAX(scratch, needs.scratch);
        if (!plan->trainable[i])
            continue;
        pass->saved = carve(carver, needs.saved);
        pass->output_gradient = carve(carver, outputs);
        pass->weight_gradient = carve(carver, needs.gradient);
        pass->bias_gradient = carve(carver, layer->bias_count);
    }
    float *shared = carve(carver, scratch);
    for (int i = 0; i < shard->layer_count; i++)
        shard->passes[i].scratch = shared;
}

/* Backward goes from the last layer, so the last reader of a layer sets its gradient. */
static bool has_later_reader(const struct network *network, int reader, int place) {
    const int source = network->layers[reader].sources[place];
    for (int i = reader; i < network->layer_count; i++)
        for (int k = 0; k < (i == reader ? place : network->layers[i].source_count); k++)
            if (network->layers[i].sources[k] == source)
                return true;
    return false;
}

static void connect_passes(const struct network *network, struct shard *shard) {
    size_t link = 0;
    for (int i = 0; i < shard->layer_count; i++) {
        struct pass *pass = &shard->passes[i];
        pass->inputs = shard->inputs + link;
        pass->input_gradients = shard->input_gradients + link;
        pass->adds = shard->adds + link;
        for (int k = 0; k < network->layers[i].source_count; k++, link++) {
            const int source = network->layers[i].sources[k];
            const bool outside = source == NETWORK_INPUT;
            shard->inputs[link] = outside ? shard->input : shard->passes[source].output;
            shard->input_gradients[link] = outside ? NULL : shard->passes[source].output_gradient;
            shard->adds[link] = has_later_reader(network, i, k);
        }
        if (pass->pooled && pass->layer->kind == LAYER_CONVOLUTION) {
            pass[1].pooled = true;
            pass->output = pass[1].output;
            pass->output_gradient = pass[1].output_gradient;
        }
    }
}

saep_status shard_create(const struct shard_plan *plan, struct shard *shard, saep_error *error) {
    const struct network *network = plan->network;
    size_t links = 0;
    for (int i = 0; i < network->layer_count; i++)
        links += (size_t)network->layers[i].source_count;
    *shard = (struct shard){network->layer_count,
                            NEW(struct pass, (size_t)network->layer_count),
                            plan->trainable,
                            .inputs = NEW(const float *, links),
                            .input_gradients = NEW(float *, links),
                            .adds = NEW(bool, links)};
    if (!shard->passes || !shard->inputs || !shard->input_gradients || !shard->adds)
        return FAIL_MEMORY(error);
    struct carver measure = {0};
    carve_passes(plan, shard, &measure);
    shard->memory = NEW_FLOATS(measure.used);
    if (!shard->memory)
        return FAIL_MEMORY(error);
    carve_passes(plan, shard, &(struct carver){shard->memory, 0});
    connect_passes(network, shard);
    return SAEP_OK;
}

void shard_free(struct shard *shard) {
    free(shard->passes);
    free(shard->memory);
    free(shard->inputs);
    free(shard->input_gradients);
    free(shard->adds);
}

void shard_forward(const struct shard *shard, size_t rows, struct dropouts dropouts) {
    for (int i = 0; i < shard->layer_count; i++) {
        struct pass *pass = &shard->passes[i];
        const enum layer_kind kind = pass->layer->kind;
        pass->rows = rows;
        pass->dropout = 0;
        if (shard->trainable[i] && kind == LAYER_EMBED)
            pass->dropout = dropouts.embedding;
        if (shard->trainable[i] && kind == LAYER_DENSE && pass != shard_head(shard))
            pass->dropout = dropouts.hidden;
        pass->key = (uint32_t)hash_mix(dropouts.key, (uint64_t)i);
        layer_type(pass->layer)->forward(pass);
    }
}

void shard_backward(const struct shard *shard, bool fresh) {
    for (int i = shard->layer_count - 1; i >= 0; i--) {
        struct pass *pass = &shard->passes[i];
        if (!shard->trainable[i])
            continue;
        pass->fresh = fresh;
        if (fresh)
            memset(pass->bias_gradient, 0, pass->layer->bias_count * sizeof(float));
        layer_type(pass->layer)->backward(pass);
    }
}
