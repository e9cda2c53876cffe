#include "train/messages.h"

#include "base/memory.h"
#include "train/wire.h"

#include <limits.h>
#include <math.h>
#include <string.h>

static void put_shape(struct buffer *message, struct shape shape) {
    wire_put(message, (uint64_t)shape.height);
    wire_put(message, (uint64_t)shape.width);
    wire_put(message, (uint64_t)shape.channels);
}

static struct shape get_shape(struct wire_reader *reader) {
    struct shape shape;
    shape.height = (int)wire_get(reader, INT_MAX);
    shape.width = (int)wire_get(reader, INT_MAX / MAX(shape.height, 1));
    shape.channels = (int)wire_get(reader, INT_MAX / MAX(shape.height * shape.width, 1));
    return shape;
}

static bool all_finite(const float *values, size_t count) {
    for (size_t i = 0; values && i < count; i++)
        if (!isfinite(values[i]))
            return false;
    return true;
}

/* ---- Examples ---- */

saep_status examples_write(const struct examples *examples, struct buffer *message,
                           saep_error *error) {
    const size_t rows = examples->rows, width = shape_size(examples->shape);
    wire_begin(message, WIRE_EXAMPLES);
    wire_put(message, examples->key);
    wire_put(message, rows);
    put_shape(message, examples->shape);
    wire_put(message, examples->slot_count);
    wire_put(message, (uint64_t)examples->targets.classes);
    wire_put(message, examples->targets.task);
    wire_put_array(message, examples->targets.labels, rows, sizeof(int32_t));
    wire_put_array(message, examples->targets.values, rows, sizeof(float));
    wire_put_array(message, examples->targets.weights, rows, sizeof(float));
    wire_put_array(message, examples->slots, width, sizeof(int));
    wire_put_array(message, examples->slot_values, examples->slot_count, sizeof(float));
    wire_put_array(message, examples->slot_shares, examples->slot_count, sizeof(float));
    wire_put_array(message, examples->positions, rows * width, sizeof(float));
    wire_put_array(message, examples->pixels, rows * width, 1);
    return wire_end(message, error);
}

static bool labels_in_range(const struct targets *targets) {
    for (size_t row = 0; targets->labels && row < targets->rows; row++)
        if (targets->labels[row] < LABEL_UNSEEN || targets->labels[row] >= targets->classes)
            return false;
    return true;
}

static bool positions_in_range(const struct examples *examples) {
    const size_t features = shape_size(examples->shape);
    size_t slot_count = 0;
    for (size_t feature = 0; feature < features; feature++) {
        if (examples->slots[feature] < 1)
            return false;
        slot_count += (size_t)examples->slots[feature];
    }
    const float *position = examples->positions;
    for (size_t row = 0; row < examples->rows; row++)
        for (size_t feature = 0; feature < features; feature++, position++)
            if (!(*position >= 0 && *position <= (double)examples->slots[feature] - 1))
                return false;
    return slot_count == examples->slot_count;
}

saep_status examples_read(const void *bytes, size_t length, struct examples *examples,
                          saep_error *error) {
    struct wire_reader reader;
    TRY(wire_open(bytes, length, WIRE_EXAMPLES, &reader, error));
    *examples = (struct examples){.key = wire_get(&reader, UINT64_MAX)};
    struct targets *targets = &examples->targets;
    const size_t rows = targets->rows = examples->rows = wire_get(&reader, UINT32_MAX);
    examples->shape = get_shape(&reader);
    const size_t width = shape_size(examples->shape);
    const size_t slot_count = examples->slot_count = wire_get(&reader, SIZE_MAX);
    targets->classes = (int)wire_get(&reader, INT_MAX);
    targets->task = (enum task)wire_get(&reader, TASK_COUNT - 1);
    TRY(wire_check(&reader,
                   rows > 0 && width > 0 && task_allows_classes(targets->task, targets->classes),
                   "shape", error));

    targets->labels = wire_get_array(&reader, rows, sizeof(int32_t), targets->classes > 0);
    targets->values = wire_get_array(&reader, rows, sizeof(float), targets->classes == 0);
    targets->weights = wire_get_array(&reader, rows, sizeof(float), false);
    examples->slots = wire_get_array(&reader, width, sizeof(int), false);
    const bool table = examples->slots != NULL;
    examples->slot_values = wire_get_array(&reader, slot_count, sizeof(float), table);
    examples->slot_shares = wire_get_array(&reader, slot_count, sizeof(float), table);
    examples->positions = wire_get_array(&reader, rows, width * sizeof(float), table);
    examples->pixels = wire_get_array(&reader, rows, width, !table);
    TRY(wire_close(&reader, error));
    TRY(wire_check(&reader, labels_in_range(targets), "labels", error));
    return wire_check(
        &reader, table ? !examples->pixels && positions_in_range(examples) : !examples->positions,
        "inputs", error);
}

/* ---- Networks. Their input is the examples', so only layers travel. ---- */

static void put_layers(struct buffer *message, const struct network *network) {
    wire_put(message, (uint64_t)network->layer_count);
    for (int i = 0; i < network->layer_count; i++) {
        const struct layer *layer = &network->layers[i];
        wire_put(message, layer->kind);
        wire_put(message, layer->activation);
        wire_put(message, (uint64_t)layer->units);
        wire_put(message, (uint64_t)layer->source_count);
        wire_put_array(message, layer->sources, (size_t)layer->source_count, sizeof(int));
        wire_put(message, layer->origin);
        wire_put(message, (uint64_t)layer->round);
        wire_put_array(message, layer->weights, layer->weight_count, sizeof(float));
        wire_put_array(message, layer->biases, layer->bias_count, sizeof(float));
    }
}

static saep_status get_plan(struct wire_reader *reader, struct network *network,
                            saep_error *error) {
    struct layer_plan plan;
    plan.kind = (enum layer_kind)wire_get(reader, LAYER_KIND_COUNT - 1);
    plan.activation = (enum activation)wire_get(reader, ACTIVATION_COUNT - 1);
    plan.units = wire_get_int(reader);
    plan.source_count = (int)wire_get(reader, INT_MAX);
    plan.sources = wire_get_array(reader, (size_t)plan.source_count, sizeof(int), true);
    TRY(wire_check(reader, plan.sources != NULL, "layer", error));
    const saep_status status = network_append(network, plan, error);
    return status == SAEP_OK || status == SAEP_NO_MEMORY
               ? status
               : wire_check(reader, false, "layer", error);
}

static saep_status get_layer(struct wire_reader *reader, struct network *network, bool trained,
                             saep_error *error) {
    TRY(get_plan(reader, network, error));
    struct layer *layer = &network->layers[network->layer_count - 1];
    layer->origin = wire_get(reader, UINT64_MAX);
    layer->round = wire_get_int(reader);
    const float *weights = wire_get_array(reader, layer->weight_count, sizeof(float), trained);
    const float *biases = wire_get_array(reader, layer->bias_count, sizeof(float), weights != NULL);
    TRY(wire_check(reader,
                   all_finite(weights, layer->weight_count) &&
                       all_finite(biases, layer->bias_count) &&
                       !(trained && layer->kind == LAYER_NORM),
                   "weights", error));
    if (!weights)
        return SAEP_OK;
    TRY(layer_allocate(layer, error));
    memcpy(layer->weights, weights, layer->weight_count * sizeof(float));
    if (biases)
        memcpy(layer->biases, biases, layer->bias_count * sizeof(float));
    return SAEP_OK;
}

/* The caller frees `network`, also on failure. */
static saep_status get_layers(struct wire_reader *reader, const struct examples *examples,
                              bool trained, struct network *network, saep_error *error) {
    const int count = (int)wire_get(reader, INT_MAX);
    TRY(wire_check(reader, count > 0, "number of layers", error));
    TRY(network_create(examples->shape, examples->slots, network, error));
    for (int i = 0; i < count; i++)
        TRY(get_layer(reader, network, trained, error));
    const size_t outputs = shape_size(network->layers[count - 1].shape);
    return wire_check(reader, outputs == (size_t)targets_outputs(&examples->targets), "last layer",
                      error);
}

/* ---- Jobs ---- */

static size_t output_count(const struct job *job, struct rows rows) {
    return rows.count * (size_t)targets_outputs(&job->examples->targets);
}

static void put_rows(struct buffer *message, struct rows rows) {
    wire_put(message, rows.count);
    wire_put_array(message, rows.items, rows.count, sizeof *rows.items);
}

saep_status job_write(const struct job *job, enum backend_kind backend, double seconds,
                      struct buffer *message, saep_error *error) {
    wire_begin(message, WIRE_JOB);
    wire_put(message, job->examples->key);
    wire_put(message, job->key);
    wire_put(message, job->seed);
    wire_put(message, backend);
    wire_put_real(message, seconds);
    wire_put_real(message, job->share);
    wire_put_array(message, &job->recipe, 1, sizeof job->recipe);
    put_rows(message, job->train);
    put_rows(message, job->held);
    wire_put_array(message, job->offsets, output_count(job, job->train), sizeof(float));
    put_layers(message, &job->network);
    return wire_end(message, error);
}

static saep_status get_rows(struct wire_reader *reader, const struct examples *examples,
                            bool for_training, struct rows *rows, saep_error *error) {
    rows->count = wire_get(reader, UINT32_MAX);
    rows->items = (uint32_t *)wire_get_array(reader, rows->count, sizeof *rows->items, true);
    const int32_t *labels = for_training ? examples->targets.labels : NULL;
    bool sound = !for_training || rows->count > 0;
    for (size_t i = 0; sound && rows->items && i < rows->count; i++)
        sound = rows->items[i] < examples->rows && !(labels && labels[rows->items[i]] < 0);
    return wire_check(reader, sound, "rows", error);
}

static saep_status get_job(struct wire_reader *reader, struct received_job *received,
                           saep_error *error) {
    struct job *job = &received->job;
    if (wire_get(reader, UINT64_MAX) != job->examples->key)
        return FAIL(error, SAEP_BAD_DATA, "this job reads other data than the worker holds");
    const uint64_t key = wire_get(reader, UINT64_MAX);
    job->seed = wire_get(reader, UINT64_MAX);
    received->backend = (enum backend_kind)wire_get(reader, BACKEND_COUNT - 1);
    received->seconds = wire_get_real(reader);
    job->share = (float)wire_get_real(reader);
    const void *recipe = wire_get_array(reader, 1, sizeof job->recipe, true);
    if (!recipe || !isfinite(received->seconds) || received->seconds < 0)
        return wire_check(reader, false, "recipe", error);
    memcpy(&job->recipe, recipe, sizeof job->recipe);
    TRY(get_rows(reader, job->examples, true, &job->train, error));
    TRY(get_rows(reader, job->examples, false, &job->held, error));
    job->offsets = wire_get_array(reader, output_count(job, job->train), sizeof(float), false);
    TRY(get_layers(reader, job->examples, false, &job->network, error));
    TRY(wire_close(reader, error));
    job_seal(job);
    return wire_check(reader, job->key == key, "key", error);
}

/* Reads from a copy in `*storage`, because the caller's bytes may have any alignment. */
static saep_status open_copy(const void *bytes, size_t length, enum wire_kind kind, void **storage,
                             struct wire_reader *reader, saep_error *error) {
    if (bytes && length && !(*storage = memory_copy(bytes, length, 1)))
        return FAIL_MEMORY(error);
    return wire_open(*storage, length, kind, reader, error);
}

saep_status job_read(const void *bytes, size_t length, const struct examples *examples,
                     struct received_job *received, saep_error *error) {
    *received = (struct received_job){.job.examples = examples};
    struct wire_reader reader;
    saep_status status = open_copy(bytes, length, WIRE_JOB, &received->storage, &reader, error);
    if (status == SAEP_OK)
        status = get_job(&reader, received, error);
    if (status != SAEP_OK)
        received_job_free(received);
    return status;
}

void received_job_free(struct received_job *received) {
    network_free(&received->job.network);
    free(received->storage);
    *received = (struct received_job){0};
}

/* ---- Results ---- */

saep_status result_write(const struct job_result *result, struct buffer *message,
                         saep_error *error) {
    wire_begin(message, WIRE_RESULT);
    wire_put(message, result->key);
    wire_put(message, result->diverged);
    wire_put(message, result->hurried);
    wire_put(message, (uint64_t)result->best_step);
    wire_put_real(message, result->seconds);
    if (!result->diverged) {
        wire_put_array(message, result->outputs, result->output_count, sizeof(float));
        put_layers(message, &result->network);
    }
    return wire_end(message, error);
}

static saep_status get_result(struct wire_reader *reader, const struct job *job,
                              struct job_result *result, saep_error *error) {
    result->key = wire_get(reader, UINT64_MAX);
    if (result->key != job->key)
        return FAIL(error, SAEP_BAD_DATA, "this result belongs to another job");
    result->diverged = wire_get(reader, 1);
    result->hurried = wire_get(reader, 1);
    result->best_step = wire_get_int(reader);
    result->seconds = wire_get_real(reader);
    TRY(wire_check(reader, isfinite(result->seconds) && result->seconds >= 0, "time", error));
    if (result->diverged)
        return wire_close(reader, error);

    const size_t count = result->output_count = output_count(job, job->held);
    const float *outputs = wire_get_array(reader, count, sizeof(float), true);
    TRY(wire_check(reader, all_finite(outputs, count), "outputs", error));
    if (!(result->outputs = NEW_FLOATS(count)))
        return FAIL_MEMORY(error);
    if (outputs)
        memcpy(result->outputs, outputs, count * sizeof(float));
    TRY(get_layers(reader, job->examples, true, &result->network, error));
    return wire_close(reader, error);
}

saep_status result_read(const void *bytes, size_t length, const struct job *job,
                        struct job_result **result, saep_error *error) {
    if (!(*result = NEW(struct job_result, 1)))
        return FAIL_MEMORY(error);
    (*result)->references = 1;
    void *storage = NULL;
    struct wire_reader reader;
    saep_status status = open_copy(bytes, length, WIRE_RESULT, &storage, &reader, error);
    if (status == SAEP_OK)
        status = get_result(&reader, job, *result, error);
    free(storage);
    if (status != SAEP_OK) {
        job_result_release(*result);
        *result = NULL;
    }
    return status;
}
