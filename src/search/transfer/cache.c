/* Running a trunk once on the pictures, for all the heads that will learn from it. */
#include "base/machine.h"
#include "base/memory.h"
#include "base/random.h"
#include "data/sample.h"
#include "net/layer.h"
#include "search/spaces/builder.h"
#include "search/transfer/trunk.h"
#include "train/layerwise.h"
#include "train/outputs.h"

/* Of the mean deviation, added to each: a feature that hardly varies is mostly noise. */
static const float DEVIATION_FLOOR = 0.2F;

/* The rows to cache, and their targets. Each held row is among them. */
static saep_status choose_rows(const struct problem *problem, size_t most, struct trunk *trunk,
                               struct rows *rows, struct targets *targets, saep_error *error) {
    const struct split *split = problem->held.splits;
    *targets = problem->targets;
    if (problem->held.split_count > 1 || split->train.count <= most)
        return rows_all(targets->rows, rows, error);
    struct split *sample = &trunk->sample;
    TRY(rows_all(most + split->held.count, rows, error));
    TRY(rows_all(most, &sample->train, error));
    TRY(rows_all(split->held.count, &sample->held, error));
    for (size_t i = 0; i < most; i++)
        rows->items[i] = split->train.items[i * split->train.count / most];
    for (size_t i = 0; i < split->held.count; i++) {
        rows->items[most + i] = split->held.items[i];
        sample->held.items[i] += (uint32_t)most;
    }
    const struct dataset bare = {targets->rows, .targets = *targets};
    TRY(dataset_sample(&bare, problem->schema, *rows, &trunk->storage, error));
    *targets = trunk->storage.targets;
    return SAEP_OK;
}

/* Taps begin as plain means. A layer's origin is then its place, with all the weights. */
static saep_status settle_weights(struct trunk *trunk, enum precision precision,
                                  saep_error *error) {
    struct network *network = &trunk->network;
    for (int i = 0; i < network->layer_count; i++) {
        struct layer *layer = &network->layers[i];
        if (layer->weights)
            continue;
        TRY(layer_allocate(layer, error));
        for (size_t k = 0; k < layer->weight_count; k++)
            layer->weights[k] = 1 / (float)window_taps(layer->window);
    }
    TRY(network_round(network, precision, error));
    uint64_t key = hash_bytes(0, &network->input, sizeof network->input);
    for (struct layer *layer = network->layers; layer <= last_layer(network); layer++) {
        key = hash_bytes(key, layer->weights, layer->weight_count * sizeof(float));
        layer->origin = key = hash_mix(key, layer->kind) | 1;
    }
    return SAEP_OK;
}

static size_t tap_size(const struct trunk *trunk, int tap) {
    return shape_size(trunk->network.layers[trunk->taps[tap].layer].shape);
}

/* Makes a tap of means standardise them, as the `known` rows spread, and does so to the cache. */
static saep_status standardise(const struct trunk *trunk, int tap, struct matrix cache,
                               struct rows known, enum precision precision, saep_error *error) {
    const struct layer *layer = &trunk->network.layers[trunk->taps[tap].layer];
    const size_t size = layer->bias_count;
    OWNED float *values = NEW_FLOATS(known.count * size),
                *before = memory_copy(layer->weights, size, sizeof *before);
    OWNED struct spread *spreads = NEW(struct spread, size);
    if (!values || !before || !spreads)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < known.count; i++)
        memcpy(values + i * size, cache.values + known.items[i] * cache.columns,
               size * sizeof *values);
    column_spreads((struct matrix){values, known.count, size}, spreads);
    spreads_raise(spreads, size, DEVIATION_FLOOR);
    for (size_t k = 0; k < size; k++) {
        layer->weights[k] /= spreads[k].deviation;
        layer->biases[k] = -spreads[k].mean / spreads[k].deviation;
    }
    layer_round(&trunk->network, layer, precision);
    for (float *row = cache.values; row < cache.values + cache.rows * cache.columns;
         row += cache.columns)
        for (size_t k = 0; k < size; k++)
            row[k] = row[k] / before[k] * layer->weights[k] + layer->biases[k];
    return SAEP_OK;
}

static saep_status fill_reading(struct trunk *trunk, struct matrix cache, struct targets targets,
                                struct reading *reading, saep_error *error) {
    struct examples *examples = &reading->examples;
    const size_t size = shape_size(examples->shape);
    float *floats = dataset_allocate(&trunk->storage, cache.rows * size, sizeof *floats);
    if (!floats)
        return FAIL_MEMORY(error);
    for (int tap = 0; tap < reading->first; tap++)
        cache.values += tap_size(trunk, tap);
    for (size_t row = 0; row < cache.rows; row++)
        memcpy(floats + row * size, cache.values + row * cache.columns, size * sizeof *floats);
    *examples = (struct examples){
        .rows = cache.rows, .shape = examples->shape, .floats = floats, .targets = targets};
    examples_seal(examples);
    return SAEP_OK;
}

saep_status trunk_cache(struct run *run, const struct problem *problem,
                        const struct examples *pictures, size_t most_rows, enum precision precision,
                        struct trunk *trunk, saep_error *error) {
    SCOPED(rows_free) struct rows rows = {0};
    struct targets targets;
    TRY(choose_rows(problem, most_rows, trunk, &rows, &targets, error));
    TRY(settle_weights(trunk, precision, error));
    struct network tapped = trunk->network;
    tapped.layer_count = trunk->taps[trunk->tap_count - 1].layer + 1;
    const size_t width = network_output_size(&tapped);
    OWNED float *cache = NEW_FLOATS(rows.count * width);
    const double began = machine_seconds();
    TRY(cache ? network_outputs(run, &tapped, pictures, rows, cache, error) : FAIL_MEMORY(error));
    trunk->seconds_per_cost =
        MAX(1e-6, machine_seconds() - began) / ((double)rows.count * network_row_cost(&tapped));
    const struct rows known = trunk->sample.train.count ? trunk->sample.train : problem->train;
    size_t column = 0;
    for (int tap = 0; targets.task != TASK_ANOMALY && tap < trunk->tap_count;
         column += tap_size(trunk, tap++))
        TRY(standardise(trunk, tap, (struct matrix){cache + column, rows.count, width}, known,
                        precision, error));
    for (int i = 0; i < trunk->reading_count; i++)
        TRY(fill_reading(trunk, (struct matrix){cache, rows.count, width}, targets,
                         &trunk->readings[i], error));
    return SAEP_OK;
}
