#include "train/sgd/learner.h"

#include "base/memory.h"
#include "net/precision.h"
#include "train/sgd/initial_weights.h"
#include "train/sgd/monotone.h"

#include <string.h>

/* How far through its schedule a job begins to see rounded weights. */
static const double ROUNDING_FROM = 0.85;

static saep_status start_layer(struct learner *learner, int index, saep_error *error) {
    const struct recipe *recipe = &learner->job->recipe;
    struct layer *layer = &learner->network.layers[index];
    struct layer_state *state = &learner->layers[index];
    struct random random = {hash_mix(learner->job->seed, (uint64_t)index), 0};
    layer->origin = hash_mix(learner->job->key, (uint64_t)index) | 1;
    const bool tuned = layer->weights;
    TRY(tuned ? SAEP_OK : layer_allocate(layer, error));
    state->kept = NEW_FLOATS(
        recipe->checks || recipe->for_int8 ? layer->weight_count + layer->bias_count : 0);
    state->statistics = NEW(double, layer_type(layer)->fold ? 2 * layer->bias_count : 0);
    if (!state->kept || !state->statistics)
        return FAIL_MEMORY(error);
    if (layer_type(layer)->embeds)
        return embedding_create(learner->job, layer, &random, &state->embedding, error);
    state->weights = (struct tensor){layer->weight_count, layer->weights, .decay = 1};
    state->biases = (struct tensor){layer->bias_count, layer->biases, .rate = recipe->bias_rate};
    if (layer->weight_count && !tuned)
        state->weights.rate = initial_weights(layer, recipe->start, &random);
    if (learner->job->examples->directions)
        monotone_project(&learner->network, layer, learner->job->examples->directions, true);
    if (layer_is_hidden_matrix(&learner->network, layer))
        state->weights.columns = (size_t)layer->units;
    TRY(tensor_prepare(&state->weights, recipe, error));
    return tensor_prepare(&state->biases, recipe, error);
}

static void exchange(const struct layer *layer, const struct layer_state *state, bool aside) {
    float *weights = state->kept, *biases = weights + layer->weight_count;
    memcpy(aside ? weights : layer->weights, aside ? layer->weights : weights,
           layer->weight_count * sizeof(float));
    memcpy(aside ? biases : layer->biases, aside ? layer->biases : biases,
           layer->bias_count * sizeof(float));
}

/* Brings what the kernels read up to date with the parameters. The shards' scratch is shared among
 * layers, so packing takes the layer's own gradients, which are spent. */
static void refresh(const struct learner *learner, int index, bool rounded) {
    struct layer_state *state = &learner->layers[index];
    const struct layer *layer = &learner->network.layers[index];
    if (state->embedding.features)
        embedding_tables(&learner->engine.kernels, &state->embedding, layer->weights);
    if (learner->job->examples->directions && learner_trains(learner, index))
        monotone_project(&learner->network, layer, learner->job->examples->directions, false);
    state->rounded = rounded;
    if (rounded) {
        exchange(layer, state, true);
        layer_round(&learner->network, layer, PRECISION_INT8);
    }
    engine_pack(&learner->engine, index, state->weights.gradients);
}

/* Steps are in proportion to the weights, which need not have the size of fresh ones. */
static saep_status pace_tuned(const struct learner *learner, saep_error *error) {
    TRY(tuning_start(learner, error));
    for (int i = learner->network.tuned_from; i < learner->network.layer_count; i++) {
        const struct layer *layer = &learner->network.layers[i];
        /* What standardises a head's features would move them all at once, and stays as it is. */
        const bool stays = layer->kind == LAYER_DEPTHWISE && window_taps(layer->window) == 1;
        learner->layers[i].weights.rate = stays || !layer->weight_count ? 0 : weights_size(layer);
        refresh(learner, i, false);
    }
    return SAEP_OK;
}

/* Floats in its place would be stored under the key of another result. */
static saep_status choose_unit(enum bf16_unit unit, struct kernels *kernels, saep_error *error) {
    kernels->bf16 = bf16_multiplier(unit);
    if (kernels->bf16 || unit == BF16_OFF || unit == BF16_DEVICE)
        return SAEP_OK;
    return FAIL(error, SAEP_UNAVAILABLE,
                "--bf16 began with %s, which this worker cannot use; use workers of one kind, or "
                "leave it out",
                bf16_unit_name(unit));
}

saep_status learner_create(const struct job *job, int shards, struct learner *learner,
                           saep_error *error) {
    *learner =
        (struct learner){job,
                         .layers = NEW(struct layer_state,
                                       2 * (size_t)job->network.layer_count /* with any norms */),
                         .shards = NEW(struct workspace, (size_t)job->recipe.shards),
                         .result = job_result_create(job)};
    if (!learner->layers || !learner->shards || !learner->result)
        return FAIL_MEMORY(error);
    if (job->examples->directions && (!job->examples->slots || !monotone_suits(&job->network)))
        return FAIL(error, SAEP_BAD_USAGE, "such a network cannot be kept monotone");
    TRY(job->recipe.tuning.from ? tuning_network(job, &learner->network, error)
                                : network_trim(&job->network, &learner->network, error));
    TRY(centring_start(learner, error));
    TRY(engine_create(&learner->network, (size_t)job->recipe.slice, &learner->engine, error));
    TRY(choose_unit(job->recipe.bf16, &learner->engine.kernels, error));
    for (int i = 0; i < learner->network.layer_count; i++) {
        if (learner_trains(learner, i))
            TRY(start_layer(learner, i, error));
        refresh(learner, i, false);
    }
    for (int i = 0; i < shards; i++) {
        learner->shards[i] =
            (struct workspace){&learner->engine, .memory = NEW_FLOATS(learner->engine.floats)};
        if (!learner->shards[i].memory)
            return FAIL_MEMORY(error);
    }
    if (job->recipe.tuning.from)
        TRY(pace_tuned(learner, error));
    return early_stop_create(job, &learner->stop, error);
}

void learner_free(struct learner *learner) {
    for (int i = 0; learner->shards && i < learner->job->recipe.shards; i++)
        free(learner->shards[i].memory);
    for (int i = 0; i < learner->network.layer_count; i++) {
        tensor_free(&learner->layers[i].weights);
        tensor_free(&learner->layers[i].biases);
        embedding_free(&learner->layers[i].embedding);
        free(learner->layers[i].kept);
        free(learner->layers[i].statistics);
    }
    free(learner->centre);
    free(learner->shards);
    free(learner->layers);
    engine_free(&learner->engine);
    early_stop_free(&learner->stop);
    job_result_release(learner->result);
    network_free(&learner->network);
}

float *learner_gradient(const struct learner *learner, int layer) {
    const struct pass pass = engine_pass(learner->shards, layer);
    const struct buffers *buffers = &learner->engine.buffers[layer];
    const size_t count = buffers->bias_gradient - buffers->weight_gradient + pass.layer->bias_count;
    for (int shard = 1; shard < learner->job->recipe.shards; shard++)
        pass.kernels->elementwise->add(pass.weight_gradient, 1,
                                       learner->shards[shard].memory + buffers->weight_gradient,
                                       pass.weight_gradient, count);
    const struct layer_type *type = layer_type(pass.layer);
    return type->unpack_gradient
               ? type->unpack_gradient(&pass, learner->layers[layer].weights.gradients)
               : pass.weight_gradient;
}

void learner_update(const struct learner *learner, int layer, struct rates rates) {
    if (!learner_trains(learner, layer))
        return;
    const struct recipe *recipe = &learner->job->recipe;
    const struct kernels *kernels = &learner->engine.kernels;
    const struct layer_state *state = &learner->layers[layer];
    float *gradient = learner_gradient(learner, layer);
    /* The gradient at the rounded weights moves the exact ones: the straight-through estimator. */
    if (state->rounded)
        exchange(&learner->network.layers[layer], state, false);
    if (state->embedding.features) {
        embedding_step(kernels, recipe, rates, &state->embedding, gradient);
    } else {
        tensor_step(kernels, recipe, rates, &state->weights, gradient);
        tensor_step(kernels, recipe, rates, &state->biases,
                    learner->shards->memory + learner->engine.buffers[layer].bias_gradient);
    }
    refresh(learner, layer,
            recipe->for_int8 && !recipe->checks && learner->scheduler.progress >= ROUNDING_FROM);
}

bool learner_check(struct learner *learner, struct run *run) {
    const struct recipe *recipe = &learner->job->recipe;
    struct scheduler *scheduler = &learner->scheduler;
    const bool best = early_stop_check(&learner->stop, scheduler->step);
    if (recipe->patience && learner->stop.idle_checks >= recipe->patience) {
        learner->result->last_step = scheduler->step;
        scheduler->end = scheduler->progress;
        run_advance(run, (uint64_t)(scheduler->step_work * (recipe->steps - scheduler->step)));
    }
    return best;
}

void learner_keep(const struct learner *learner, bool aside) {
    for (int i = 0; i < learner->network.layer_count; i++)
        if (learner_trains(learner, i))
            exchange(&learner->network.layers[i], &learner->layers[i], aside);
}
