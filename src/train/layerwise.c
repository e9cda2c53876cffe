#include "train/layerwise.h"

#include "base/machine.h"
#include "base/memory.h"
#include "base/random.h"
#include "net/precision.h"
#include "train/outputs.h"

#include <math.h>

static const float LEAST_DEVIATION = 2e-3F; /* of a statistic, where a signal's own is 1 */

static saep_status finish(struct run *run, const struct job *job, struct job_result *result,
                          saep_error *error) {

    const struct network *network = &result->network;
    result->best_step = job->recipe.steps;
    if (!(result->outputs = NEW_FLOATS(result->output_count = job_outputs(job, job->held))))
        return FAIL_MEMORY(error);
    TRY(network_outputs(run, network, job->examples, job->held, result->outputs, error));
    result->diverged = weights_diverged(network) || outputs_diverged(result);
    if (result->diverged)
        job_result_empty(result);
    return SAEP_OK;
}

saep_status layerwise_train(struct run *run, const struct job *job, layerwise_fit fit,
                            struct job_result **result, saep_error *error) {
    const double began = machine_seconds();
    SCOPED_HANDLE(job_result_release) struct job_result *made = job_result_create(job);
    if (!made)
        return FAIL_MEMORY(error);
    TRY(network_create(job->network.input, job->network.slots, &made->network, error));
    TRY(fit(run, job, &made->network, error));
    TRY(finish(run, job, made, error));
    run_advance(run, (uint64_t)job_work(job));
    made->seconds = machine_seconds() - began;
    *result = job_result_retain(made);
    return SAEP_OK;
}

saep_status layerwise_append(const struct job *job, int units, struct network *network,
                             saep_error *error) {
    const struct layer *planned = &job->network.layers[network->layer_count];
    struct layer_plan plan = layer_plan_of(planned);
    plan.units = units ? units : plan.units;
    TRY(network_append(network, plan, error));
    last_layer(network)->round = planned->round;
    last_layer(network)->origin = hash_mix(job->key, (uint64_t)network->layer_count) | 1;
    return layer_allocate(last_layer(network), error);
}

saep_status layerwise_outputs(struct run *run, const struct network *network, int layer,
                              const struct examples *examples, struct rows rows, size_t spare,
                              struct matrix *outputs, saep_error *error) {
    const size_t width = shape_size(network->layers[layer].shape);
    *outputs = (struct matrix){NEW_FLOATS(rows.count * width + spare), rows.count, width};
    if (!outputs->values)
        return FAIL_MEMORY(error);
    SCOPED(network_free) struct network part;
    int head;
    TRY(network_create(network->input, network->slots, &part, error));
    TRY(network_merge(&part, network, layer, &head, error));
    return network_outputs(run, &part, examples, rows, outputs->values, error);
}

void column_spreads(struct matrix matrix, struct spread *spreads) {
    enum { AT_ONCE = 64 };
    for (size_t first = 0; first < matrix.columns; first += AT_ONCE) {
        const size_t count = MIN(AT_ONCE, matrix.columns - first);
        double sums[AT_ONCE] = {0}, squares[AT_ONCE] = {0};
        for (size_t row = 0; row < matrix.rows; row++)
            for (size_t i = 0; i < count; i++) {
                const double value = matrix.values[row * matrix.columns + first + i];
                sums[i] += value;
                squares[i] += value * value;
            }
        for (size_t i = 0; i < count; i++) {
            const double mean = sums[i] / (double)matrix.rows;
            spreads[first + i] = (struct spread){
                (float)mean, (float)sqrt(MAX(0, squares[i] / (double)matrix.rows - mean * mean))};
        }
    }
}

void spreads_raise(struct spread *spreads, size_t count, float share) {
    float mean = 0;
    for (size_t i = 0; i < count; i++)
        mean += spreads[i].deviation / (float)count;
    for (size_t i = 0; i < count; i++)
        spreads[i].deviation += share * MAX(mean, LEAST_DEVIATION);
}

saep_status standardise_quantiles(const struct layer *layer, struct matrix outputs, size_t rows,
                                  saep_error *error) {
    OWNED struct spread *spreads = NEW(struct spread, outputs.columns);
    if (!spreads)
        return FAIL_MEMORY(error);
    column_spreads((struct matrix){outputs.values, rows, outputs.columns}, spreads);
    for (size_t unit = 0; unit < outputs.columns; unit++) {
        layer->biases[2 * unit] = half_round(spreads[unit].mean);
        layer->biases[2 * unit + 1] = half_round(1 / MAX(spreads[unit].deviation, LEAST_DEVIATION));
    }
    for (float *value = outputs.values; outputs.rows-- > 0;)
        for (size_t unit = 0; unit < outputs.columns; unit++, value++)
            *value = (*value - layer->biases[2 * unit]) * layer->biases[2 * unit + 1];
    return SAEP_OK;
}
