#include "model/subset.h"

#include "base/memory.h"

#include <string.h>

/* Adds to `reads` all that its layers read. */
static void mark_sources(const struct network *network, bool *reads) {
    for (int i = network->layer_count - 1; i >= 0; i--)
        for (int s = 0; reads[i] && s < network->layers[i].source_count; s++)
            if (network->layers[i].sources[s] != NETWORK_INPUT)
                reads[network->layers[i].sources[s]] = true;
}

static void mark_heads(const struct member *member, bool *reads) {
    for (int i = 0; i < member->head_count; i++)
        reads[member->heads[i]] = true;
}

/* Sets reads[layer] for the member's heads and all that they read, and clears the others. */
static void member_layers(const struct model *model, const struct member *member, bool *reads) {
    memset(reads, 0, (size_t)model->network.layer_count * sizeof *reads);
    mark_heads(member, reads);
    mark_sources(&model->network, reads);
}

saep_status member_parameters(const struct model *model, const struct member *member,
                              size_t *parameters, saep_error *error) {
    const struct network *network = &model->network;
    bool *reads = NEW(bool, (size_t)network->layer_count);
    if (!reads)
        return FAIL_MEMORY(error);
    member_layers(model, member, reads);
    *parameters = 0;
    for (int i = 0; i < network->layer_count; i++)
        if (reads[i])
            *parameters += network->layers[i].weight_count + network->layers[i].bias_count;
    free(reads);
    return SAEP_OK;
}

float model_layer_share(const struct model *model, int layer) {
    double share = 0;
    for (int i = 0; i < model->member_count; i++)
        for (int head = 0; head < model->members[i].head_count; head++)
            if (model->members[i].heads[head] == layer)
                share += model->members[i].weight / model->members[i].head_count;
    return (float)share;
}

/* The subset's members still name the model's layers. */
static saep_status copy_layers(const struct model *model, struct model *subset, saep_error *error) {
    const struct network *network = &model->network;
    bool *reads = NEW(bool, (size_t)network->layer_count);
    int *places = NEW(int, (size_t)network->layer_count);
    saep_status status = reads && places ? model_start_network(subset, error) : FAIL_MEMORY(error);
    for (int i = 0; status == SAEP_OK && i < subset->member_count; i++)
        mark_heads(&subset->members[i], reads);
    if (status == SAEP_OK)
        mark_sources(network, reads);
    for (int i = 0; status == SAEP_OK && i < network->layer_count; i++) {
        places[i] = subset->network.layer_count;
        if (reads[i])
            status = network_append_copy(&subset->network, &network->layers[i], places, error);
    }
    for (int i = 0; status == SAEP_OK && i < subset->member_count; i++)
        for (int head = 0; head < subset->members[i].head_count; head++)
            subset->members[i].heads[head] = places[subset->members[i].heads[head]];
    free(reads);
    free(places);
    return status;
}

/* Into a zeroed model. No `indexes` means all members. */
static saep_status copy_model(const struct model *model, const int *indexes, int count,
                              struct model *copy, saep_error *error) {
    *copy =
        (struct model){.precision = model->precision,
                       .scale = model->scale,
                       .shift = model->shift,
                       .low = model->low,
                       .high = model->high,
                       .rows = model->rows,
                       .disagreement = model->disagreement,
                       .history = model->history ? json_deep_copy(model->history) : json_object(),
                       .members = NEW(struct member, (size_t)count)};
    if (!copy->history || !copy->members)
        return FAIL_MEMORY(error);
    for (int i = 0; i < count; i++) {
        struct member *member = &copy->members[copy->member_count++];
        *member = model->members[indexes ? indexes[i] : i];
        member->architecture = text_copy(member->architecture ? member->architecture : "");
        member->heads = memory_copy(member->heads, (size_t)member->head_count, sizeof(int));
        if (!member->architecture || !member->heads)
            return FAIL_MEMORY(error);
    }
    TRY(schema_copy(&model->schema, &copy->schema, error));
    TRY(features_copy(&model->features, &copy->features, error));
    return copy_layers(model, copy, error);
}

/* Without "pairs", the disagreement of several members cannot be known, and stays. */
static saep_status cut_pairs(const int *indexes, struct model *subset, saep_error *error) {
    const int count = subset->member_count;
    const json_t *old = json_object_get(subset->history, "pairs");
    if (count == 1)
        subset->disagreement = 0;
    if (!old)
        return SAEP_OK;
    json_t *pairs = json_array();
    bool failed = false;
    double sum = 0;
    for (int i = 0; i < count; i++) {
        const json_t *old_row = json_array_get(old, (size_t)indexes[i]);
        json_t *row = json_array();
        for (int j = 0; j < count; j++) {
            const double share = json_number_value(json_array_get(old_row, (size_t)indexes[j]));
            failed |= json_array_append_new(row, json_real(share)) != 0;
            sum += j < i ? share : 0;
        }
        failed |= json_array_append_new(pairs, row) != 0;
    }
    failed |= json_object_set_new(subset->history, "pairs", pairs) != 0;
    subset->disagreement = count > 1 ? sum / (0.5 * count * (count - 1)) : 0;
    return failed ? FAIL_MEMORY(error) : SAEP_OK;
}

static void set_weights(const double *weights, struct model *subset) {
    double sum = 0;
    for (int i = 0; i < subset->member_count; i++)
        sum += subset->members[i].weight;
    for (int i = 0; i < subset->member_count; i++) {
        double *weight = &subset->members[i].weight;
        *weight = weights ? weights[i] : sum > 0 ? *weight / sum : 1.0 / subset->member_count;
    }
}

static saep_status keep_or_free(saep_status status, struct model **model) {
    if (status != SAEP_OK) {
        model_free(*model);
        *model = NULL;
    }
    return status;
}

saep_status model_subset(const struct model *model, const int *indexes, const double *weights,
                         int count, struct model **subset, saep_error *error) {
    *subset = NULL;
    if (count < 1)
        return FAIL(error, SAEP_BAD_USAGE, "a model needs at least one member");
    for (int i = 0; i < count; i++)
        if (indexes[i] < 0 || indexes[i] >= model->member_count)
            return FAIL(error, SAEP_BAD_USAGE, "there is no member %d; the members are 0 to %d",
                        indexes[i], model->member_count - 1);
    *subset = NEW(struct model, 1);
    if (!*subset)
        return FAIL_MEMORY(error);
    TRY(keep_or_free(copy_model(model, indexes, count, *subset, error), subset));
    set_weights(weights, *subset);
    json_object_del((*subset)->history, "held_out");
    json_object_del((*subset)->history, "later");
    json_object_del((*subset)->history, "training");
    return keep_or_free(cut_pairs(indexes, *subset, error), subset);
}

saep_status model_convert(const struct model *model, enum precision precision,
                          struct model **converted, saep_error *error) {
    *converted = NEW(struct model, 1);
    if (!*converted)
        return FAIL_MEMORY(error);
    TRY(keep_or_free(copy_model(model, NULL, model->member_count, *converted, error), converted));
    (*converted)->precision = precision;
    return keep_or_free(network_round(&(*converted)->network, precision, error), converted);
}
