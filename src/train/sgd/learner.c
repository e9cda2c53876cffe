#include "train/sgd/learner.h"

#include "base/memory.h"
#include "train/sgd/start.h"

#include <string.h>

static saep_status start_layer_state(struct learner *learner, int index, saep_error *error) {
    const struct recipe *recipe = &learner->job->recipe;
    struct layer *layer = &learner->network.layers[index];
    struct layer_state *layer_state = &learner->layer_states[index];
    struct random random = {hash_mix(learner->job->seed, (uint64_t)index), 0};
    layer->origin = hash_mix(learner->job->key, (uint64_t)index) | 1;
    TRY(layer_allocate(layer, error));
    layer_state->kept = NEW_FLOATS(recipe->checks ? layer->weight_count + layer->bias_count : 0);
    if (!layer_state->kept)
        return FAIL_MEMORY(error);
    if (layer->kind == LAYER_EMBED)
        return embedding_create(learner->job, layer, &random, &layer_state->embedding, error);
    layer_state->weights = (struct tensor){layer->weight_count, layer->weights, .decay = 1};
    layer_state->biases =
        (struct tensor){layer->bias_count, layer->biases, .rate = recipe->bias_rate};
    if (layer->weight_count)
        layer_state->weights.rate = start_weights(layer, recipe->start, &random);
    if (layer->weight_count && index < learner->network.layer_count - 1)
        layer_state->weights.columns = (size_t)layer->units;
    TRY(tensor_prepare(&layer_state->weights, recipe, error));
    return tensor_prepare(&layer_state->biases, recipe, error);
}

static void pack(const struct learner *learner, int index, float *scratch) {
    struct pass pass = learner->shards[0].passes[index];
    pass.scratch = scratch;
    if (layer_type(pass.layer)->pack)
        layer_type(pass.layer)->pack(&pass);
}

/* Brings what the kernels read up to date with the parameters. */
static void refresh(const struct learner *learner, int index, float *scratch) {
    const struct layer *layer = &learner->network.layers[index];
    if (layer->kind == LAYER_EMBED && learner->trainable[index])
        embedding_tables(&learner->kernels, &learner->layer_states[index].embedding,
                         layer->weights);
    pack(learner, index, scratch);
}

void learner_repack(const struct learner *learner) {
    for (int i = 0; i < learner->network.layer_count; i++)
        pack(learner, i, learner->layer_states[i].weights.gradients);
}

static saep_status prepare_layer(struct learner *learner, int index, saep_error *error) {
    const struct layer *layer = &learner->network.layers[index];
    learner->trainable[index] = !layer->weights;
    for (int k = 0; layer->weights && k < layer->source_count; k++)
        if (layer->sources[k] != NETWORK_INPUT && learner->trainable[layer->sources[k]])
            return FAIL(error, SAEP_BAD_USAGE, "a job's frozen layer reads one that is trained");
    const struct needs needs = layer_needs(&learner->network, layer, 1, learner->trainable[index]);
    learner->layer_states[index].gradient_count = needs.gradient;
    learner->packed[index] = NEW_FLOATS(needs.packed);
    if (!learner->packed[index])
        return FAIL_MEMORY(error);
    return learner->trainable[index] ? start_layer_state(learner, index, error) : SAEP_OK;
}

saep_status learner_create(const struct job *job, struct learner *learner, saep_error *error) {
    *learner = (struct learner){job, .kernels = kernels_for(isa_current())};
    int head;
    TRY(network_create(job->network.input, job->network.slots, &learner->network, error));
    TRY(network_merge(&learner->network, &job->network, job->network.layer_count - 1, &head,
                      error));
    const size_t layers = (size_t)learner->network.layer_count;
    learner->layer_states = NEW(struct layer_state, layers);
    learner->trainable = NEW(bool, layers);
    learner->packed = NEW(float *, layers);
    learner->shards = NEW(struct shard, (size_t)job->recipe.shards);
    if (!learner->layer_states || !learner->trainable || !learner->packed || !learner->shards)
        return FAIL_MEMORY(error);
    for (int i = 0; i <= head; i++)
        TRY(prepare_layer(learner, i, error));
    const struct shard_plan plan = {&learner->kernels, &learner->network, learner->trainable,
                                    learner->packed, (size_t)job->recipe.slice};
    for (int i = 0; i < job->recipe.shards; i++)
        TRY(shard_create(&plan, &learner->shards[i], error));
    for (int i = 0; i <= head; i++)
        refresh(learner, i, learner->layer_states[i].weights.gradients);
    return SAEP_OK;
}

void learner_free(struct learner *learner) {
    for (int i = 0; learner->shards && i < learner->job->recipe.shards; i++)
        shard_free(&learner->shards[i]);
    for (int i = 0; learner->layer_states && learner->packed && i < learner->network.layer_count;
         i++) {
        tensor_free(&learner->layer_states[i].weights);
        tensor_free(&learner->layer_states[i].biases);
        embedding_free(&learner->layer_states[i].embedding);
        free(learner->layer_states[i].kept);
        free(learner->packed[i]);
    }
    free(learner->shards);
    free(learner->layer_states);
    free(learner->trainable);
    free(learner->packed);
    network_free(&learner->network);
}

static void update_embedding(const struct learner *learner, const struct embedding *embedding,
                             struct moment moment, float *gradient) {
    const struct recipe *recipe = &learner->job->recipe;
    const struct kernels *kernels = &learner->kernels;
    embedding_gradients(kernels, embedding, gradient);
    tensor_step(kernels, recipe, moment, &embedding->shapes, embedding->shapes.gradients);
    tensor_step(kernels, recipe, moment, &embedding->scales, embedding->scales.gradients);
    embedding_sparsify(embedding,
                       moment.rate * recipe->embedding.scale_rate * recipe->embedding.sparsity);
}

float *learner_gradient(const struct learner *learner, int layer) {
    const struct pass *pass = &learner->shards[0].passes[layer];
    const struct layer_type *type = layer_type(pass->layer);
    return type->unpack_gradient
               ? type->unpack_gradient(pass, learner->layer_states[layer].weights.gradients)
               : pass->weight_gradient;
}

void learner_update(const struct learner *learner, int layer, struct moment moment) {
    if (!learner->trainable[layer])
        return;
    const struct recipe *recipe = &learner->job->recipe;
    const struct kernels *kernels = &learner->kernels;
    const struct layer_state *layer_state = &learner->layer_states[layer];
    const struct pass *first = &learner->shards[0].passes[layer];
    for (int shard = 1; shard < recipe->shards; shard++) {
        const struct pass *other = &learner->shards[shard].passes[layer];
        kernels->elementwise->add(first->weight_gradient, 1, other->weight_gradient,
                                  first->weight_gradient, layer_state->gradient_count);
        kernels->elementwise->add(first->bias_gradient, 1, other->bias_gradient,
                                  first->bias_gradient, first->layer->bias_count);
    }
    float *gradient = learner_gradient(learner, layer);
    if (first->layer->kind == LAYER_EMBED) {
        update_embedding(learner, &layer_state->embedding, moment, gradient);
    } else {
        tensor_step(kernels, recipe, moment, &layer_state->weights, gradient);
        tensor_step(kernels, recipe, moment, &layer_state->biases, first->bias_gradient);
    }
    /* The shards' scratch is shared among layers; this array is spent, and the layer's own. */
    refresh(learner, layer, layer_state->weights.gradients);
}

static void exchange(const struct learner *learner, bool keep) {
    for (int i = 0; i < learner->network.layer_count; i++) {
        const struct layer *layer = &learner->network.layers[i];
        if (!learner->trainable[i])
            continue;
        float *weights = learner->layer_states[i].kept, *biases = weights + layer->weight_count;
        memcpy(keep ? weights : layer->weights, keep ? layer->weights : weights,
               layer->weight_count * sizeof(float));
        memcpy(keep ? biases : layer->biases, keep ? layer->biases : biases,
               layer->bias_count * sizeof(float));
    }
}

void learner_keep(const struct learner *learner) {
    exchange(learner, true);
}

void learner_restore(const struct learner *learner) {
    exchange(learner, false);
    learner_repack(learner);
}
