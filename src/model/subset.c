#include "model/subset.h"

#include "base/memory.h"
#include "model/history.h"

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

const char *member_family(const struct model *model, const struct member *member) {
    static const char *const FAMILIES[LAYER_KIND_COUNT] = {
        [LAYER_FOREST] = "trees", [LAYER_DILATED] = "kernels", [LAYER_QUANTILES] = "quantiles"};
    const int source = model->network.layers[member->heads[0]].sources[0];
    const char *family =
        source == NETWORK_INPUT ? NULL : FAMILIES[model->network.layers[source].kind];
    return model->schema.task == TASK_ANOMALY ? "detectors" : family ? family : "networks";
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
    subset->network.reach = network->reach;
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
    *copy = (struct model){.precision = model->precision,
                           .scale = model->scale,
                           .shift = model->shift,
                           .low = model->low,
                           .high = model->high,
                           .backbone = model->backbone,
                           .rows = model->rows,
                           .disagreement = model->disagreement,
                           .skips_other_classes = model->skips_other_classes,
                           .members = NEW(struct member, (size_t)count),
                           .rule = model->rule};
    if (model->ranges)
        copy->ranges =
            memory_copy(model->ranges, (size_t)target_count(&model->schema), sizeof *model->ranges);
    if (model->summary)
        copy->summary =
            memory_copy(model->summary, (size_t)model->features.count, sizeof *model->summary);
    if (!copy->members || !copy->ranges != !model->ranges || !copy->summary != !model->summary)
        return FAIL_MEMORY(error);
    for (int i = 0; i < count; i++) {
        struct member *member = &copy->members[copy->member_count++];
        *member = model->members[indexes ? indexes[i] : i];
        member->architecture = text_copy(member->architecture ? member->architecture : "");
        member->heads = memory_copy(member->heads, (size_t)member->head_count, sizeof(int));
        if (!member->architecture || !member->heads)
            return FAIL_MEMORY(error);
    }
    TRY(history_copy(model->history, &copy->history, error));
    TRY(schema_copy(&model->schema, &copy->schema, error));
    TRY(features_copy(&model->features, &copy->features, error));
    return copy_layers(model, copy, error);
}

/* Without the pairs, the disagreement of several members cannot be known, and stays. */
static saep_status cut_pairs(const int *indexes, int members_before, struct model *subset,
                             saep_error *error) {
    struct history *history = subset->history;
    const size_t before = history->pair_size;
    const size_t size = before >= (size_t)members_before ? (size_t)subset->member_count : 0;
    double *pairs = NEW(double, (size * size)), sum = 0;
    if (!pairs)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < size; i++)
        for (size_t j = 0; j < size; j++) {
            pairs[i * size + j] = history->pairs[(size_t)indexes[i] * before + (size_t)indexes[j]];
            sum += j < i ? pairs[i * size + j] : 0;
        }
    free(history->pairs);
    history->pairs = pairs;
    history->pair_size = size;
    if (size || subset->member_count == 1)
        subset->disagreement = size > 1 ? sum / (0.5 * (double)(size * (size - 1))) : 0;
    return SAEP_OK;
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
    history_drop_frontier((*subset)->history);
    history_drop_scores((*subset)->history);
    for (int i = 0; i < QUALITY_COUNT; i++)
        if (i != QUALITY_BASELINE)
            metrics_free(&(*subset)->history->quality[i]);
    return keep_or_free(cut_pairs(indexes, model->member_count, *subset, error), subset);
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
