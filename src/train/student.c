#include "train/student.h"

#include "base/memory.h"
#include "train/start.h"

#include <string.h>

static saep_status start_learner(struct student *student, int index, saep_error *error) {
    const struct recipe *recipe = &student->job->recipe;
    struct layer *layer = &student->network.layers[index];
    struct learner *learner = &student->learners[index];
    struct random random = {hash_mix(student->job->seed, (uint64_t)index), 0};
    layer->origin = hash_mix(student->job->key, (uint64_t)index) | 1;
    TRY(layer_allocate(layer, error));
    learner->kept = NEW_FLOATS(recipe->checks ? layer->weight_count + layer->bias_count : 0);
    if (!learner->kept)
        return FAIL_MEMORY(error);
    if (layer->kind == LAYER_EMBED)
        return embedding_create(student->job, layer, &random, &learner->embedding, error);
    learner->weights = (struct tensor){layer->weight_count, layer->weights, .decay = 1};
    learner->biases = (struct tensor){layer->bias_count, layer->biases, .rate = recipe->bias_rate};
    if (layer->weight_count)
        learner->weights.rate = start_weights(layer, recipe->start, &random);
    if (layer->weight_count && index < student->network.layer_count - 1)
        learner->weights.columns = (size_t)layer->units;
    TRY(tensor_prepare(&learner->weights, recipe, error));
    return tensor_prepare(&learner->biases, recipe, error);
}

static void pack(const struct student *student, int index, float *scratch) {
    struct pass pass = student->lanes[0].passes[index];
    pass.scratch = scratch;
    if (layer_type(pass.layer)->pack)
        layer_type(pass.layer)->pack(&pass);
}

/* Brings what the kernels read up to date with the parameters. */
static void refresh(const struct student *student, int index, float *scratch) {
    const struct layer *layer = &student->network.layers[index];
    if (layer->kind == LAYER_EMBED && student->trainable[index])
        embedding_tables(&student->kernels, &student->learners[index].embedding, layer->weights);
    pack(student, index, scratch);
}

void student_repack(const struct student *student) {
    for (int i = 0; i < student->network.layer_count; i++)
        pack(student, i, student->learners[i].weights.gradients);
}

static saep_status prepare_layer(struct student *student, int index, saep_error *error) {
    const struct layer *layer = &student->network.layers[index];
    student->trainable[index] = !layer->weights;
    for (int k = 0; layer->weights && k < layer->source_count; k++)
        if (layer->sources[k] != NETWORK_INPUT && student->trainable[layer->sources[k]])
            return FAIL(error, SAEP_BAD_USAGE, "a job's frozen layer reads one that is trained");
    const struct needs needs = layer_needs(&student->network, layer, 1, student->trainable[index]);
    student->learners[index].gradient_count = needs.gradient;
    student->packed[index] = NEW_FLOATS(needs.packed);
    if (!student->packed[index])
        return FAIL_MEMORY(error);
    return student->trainable[index] ? start_learner(student, index, error) : SAEP_OK;
}

saep_status student_create(const struct job *job, struct student *student, saep_error *error) {
    *student = (struct student){job, .kernels = kernels_for(isa_current())};
    int head;
    TRY(network_create(job->network.input, job->network.slots, &student->network, error));
    TRY(network_merge(&student->network, &job->network, job->network.layer_count - 1, &head,
                      error));
    const size_t layers = (size_t)student->network.layer_count;
    student->learners = NEW(struct learner, layers);
    student->trainable = NEW(bool, layers);
    student->packed = NEW(float *, layers);
    student->lanes = NEW(struct lane, (size_t)job->recipe.lanes);
    if (!student->learners || !student->trainable || !student->packed || !student->lanes)
        return FAIL_MEMORY(error);
    for (int i = 0; i <= head; i++)
        TRY(prepare_layer(student, i, error));
    const struct lane_plan plan = {&student->kernels, &student->network, student->trainable,
                                   student->packed, (size_t)job->recipe.slice};
    for (int i = 0; i < job->recipe.lanes; i++)
        TRY(lane_create(&plan, &student->lanes[i], error));
    for (int i = 0; i <= head; i++)
        refresh(student, i, student->learners[i].weights.gradients);
    return SAEP_OK;
}

void student_free(struct student *student) {
    for (int i = 0; student->lanes && i < student->job->recipe.lanes; i++)
        lane_free(&student->lanes[i]);
    for (int i = 0; student->learners && student->packed && i < student->network.layer_count; i++) {
        tensor_free(&student->learners[i].weights);
        tensor_free(&student->learners[i].biases);
        embedding_free(&student->learners[i].embedding);
        free(student->learners[i].kept);
        free(student->packed[i]);
    }
    free(student->lanes);
    free(student->learners);
    free(student->trainable);
    free(student->packed);
    network_free(&student->network);
}

static void update_embedding(const struct student *student, const struct embedding *embedding,
                             struct moment moment, float *gradient) {
    const struct recipe *recipe = &student->job->recipe;
    const struct kernels *kernels = &student->kernels;
    embedding_gradients(kernels, embedding, gradient);
    tensor_step(kernels, recipe, moment, &embedding->shapes, embedding->shapes.gradients);
    tensor_step(kernels, recipe, moment, &embedding->scales, embedding->scales.gradients);
    embedding_sparsify(embedding,
                       moment.rate * recipe->embedding.scale_rate * recipe->embedding.sparsity);
}

float *student_gradient(const struct student *student, int layer) {
    const struct pass *pass = &student->lanes[0].passes[layer];
    const struct layer_type *type = layer_type(pass->layer);
    return type->unpack_gradient
               ? type->unpack_gradient(pass, student->learners[layer].weights.gradients)
               : pass->weight_gradient;
}

void student_update(const struct student *student, int layer, struct moment moment) {
    if (!student->trainable[layer])
        return;
    const struct recipe *recipe = &student->job->recipe;
    const struct kernels *kernels = &student->kernels;
    const struct learner *learner = &student->learners[layer];
    const struct pass *first = &student->lanes[0].passes[layer];
    for (int lane = 1; lane < recipe->lanes; lane++) {
        const struct pass *other = &student->lanes[lane].passes[layer];
        kernels->elementwise->add(first->weight_gradient, 1, other->weight_gradient,
                                  first->weight_gradient, learner->gradient_count);
        kernels->elementwise->add(first->bias_gradient, 1, other->bias_gradient,
                                  first->bias_gradient, first->layer->bias_count);
    }
    float *gradient = student_gradient(student, layer);
    if (first->layer->kind == LAYER_EMBED) {
        update_embedding(student, &learner->embedding, moment, gradient);
    } else {
        tensor_step(kernels, recipe, moment, &learner->weights, gradient);
        tensor_step(kernels, recipe, moment, &learner->biases, first->bias_gradient);
    }
    /* The lanes' scratch is shared among layers; this array is spent, and the layer's own. */
    refresh(student, layer, learner->weights.gradients);
}

static void exchange(const struct student *student, bool keep) {
    for (int i = 0; i < student->network.layer_count; i++) {
        const struct layer *layer = &student->network.layers[i];
        if (!student->trainable[i])
            continue;
        float *weights = student->learners[i].kept, *biases = weights + layer->weight_count;
        memcpy(keep ? weights : layer->weights, keep ? layer->weights : weights,
               layer->weight_count * sizeof(float));
        memcpy(keep ? biases : layer->biases, keep ? layer->biases : biases,
               layer->bias_count * sizeof(float));
    }
}

void student_keep(const struct student *student) {
    exchange(student, true);
}

void student_restore(const struct student *student) {
    exchange(student, false);
    student_repack(student);
}
