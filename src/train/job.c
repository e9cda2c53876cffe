#include "train/job.h"

#include "base/memory.h"
#include "base/random.h"
#include "net/forest.h"
#include "net/layer.h"

static uint64_t hash_layer(uint64_t key, const struct layer *layer) {
    const int32_t plan[] = {layer->kind, layer->activation, layer->units, layer->round};
    key = hash_bytes(key, plan, sizeof plan);
    key = hash_bytes(key, layer->sources, (size_t)layer->source_count * sizeof(int));
    if (!window_equal(layer->window, layer_type(layer)->usual_window))
        key = hash_bytes(key, &layer->window, sizeof layer->window);
    if (!layer->weights)
        return key;
    key = hash_bytes(hash_mix(key, layer->origin), layer->weights,
                     layer->weight_count * sizeof(float));
    if (layer->words)
        key = hash_bytes(key, layer->words, layer_words(layer) * sizeof *layer->words);
    return hash_bytes(key, layer->biases, layer->bias_count * sizeof(float));
}

void job_seal(struct job *job) {
    uint64_t key = hash_mix(hash_mix(NUMERIC_VERSION, job->examples->key), job->seed);
    for (int i = 0; i < job->network.layer_count; i++)
        key = hash_layer(key, &job->network.layers[i]);
    key = hash_bytes(key, &job->recipe, sizeof job->recipe);
    key = hash_bytes(key, job->train.items, job->train.count * sizeof(uint32_t));
    key = hash_bytes(key, job->held.items, job->held.count * sizeof(uint32_t));
    if (job->offsets) {
        key = hash_bytes(key, job->offsets, job_outputs(job, job->train) * sizeof(float));
        key = hash_bytes(key, &job->share, sizeof job->share);
    }
    job->key = key;
}

/* A linear head on features of the signal, and perhaps of its spectrum. */
static bool suits_ridge(const struct job *job) {
    const struct network *network = &job->network;
    const int last = network->layer_count - 1;
    const struct layer *head = &network->layers[last];
    return job->examples->floats && !network->slots && !job->examples->targets.part_count &&
           (last == 1 || (last == 2 && network->layers->kind == LAYER_SPECTRUM)) &&
           head->kind == LAYER_DENSE && head->source_count == 1 && head->sources[0] == last - 1 &&
           layer_type(head - 1)->coded && head[-1].sources[0] == NETWORK_INPUT;
}

/* Gradient descent cannot train a forest, and boosting trains nothing else. */
static bool suits_trainer(const struct job *job) {
    const struct network *network = &job->network;
    const int last = network->layer_count - 1;
    const struct layer *head = &network->layers[last];
    if (job->recipe.trainer != TRAINER_GRADIENTS)
        return job->recipe.trainer == TRAINER_RIDGE ? suits_ridge(job)
                                                    : job->examples->floats != NULL;
    for (int i = 0; i < last; i++) {
        const bool grown = job_grows_trees(job) && i == last - 1;
        const struct layer *layer = &network->layers[i];
        if ((job_grows_trees(job) || layer->trees) && grown != (layer->trees && !layer->weights))
            return false;
        if (!grown && !layer->weights && (job_grows_trees(job) || !layer_type(layer)->backward))
            return false;
    }
    if (!job_grows_trees(job))
        return true;
    const int units = forest_units(&job->examples->targets);
    return last > 0 && head->kind == LAYER_DENSE && head->sources[0] == last - 1 &&
           head[-1].units == units &&
           units <= (job->examples->directions ? 1 : MOST_FOREST_UNITS) &&
           head->weight_count ==
               (size_t)(units + (last > 1 ? head->units : 0)) * (size_t)head->units &&
           (last == 1 || (head->source_count == 2 && head->sources[1] == last - 2));
}

/* Only fine-tuning starts from a head with weights, and it has neither batch norm nor early stops.
 */
static bool suits_tuning(const struct job *job) {
    const struct network *network = &job->network;
    const struct tuning_recipe *tuning = &job->recipe.tuning;
    const int last = network->layer_count - 1;
    int unread = 0;
    for (int i = 0; i < last; i++) {
        const struct layer *layer = &network->layers[i];
        unread += !layer->last_reader;
        if (tuning->from && ((layer_is_trained(network, i) || i >= tuning->from) &&
                             (!layer_type(layer)->backward || layer_type(layer)->fold)))
            return false;
    }
    if (!tuning->from)
        return !network->layers[last].weights && tuning->mimicry == 0;
    return job_descends(job) && job->examples->pixels && !job->recipe.checks &&
           tuning->from < last &&
           (tuning->mimicry > 0 ? unread == 1 && !network->layers[last - 1].last_reader : !unread);
}

saep_status job_check(const struct job *job, saep_error *error) {
    const struct network *network = &job->network;
    const struct layer *head =
        network->layer_count ? &network->layers[network->layer_count - 1] : NULL;
    if (!head || !suits_tuning(job) || !head->bias_count || job->train.count == 0 ||
        (job->recipe.soft_share > 0 && !job->examples->targets.soft) ||
        shape_size(head->shape) != (size_t)targets_outputs(&job->examples->targets) ||
        !suits_trainer(job))
        return FAIL(error, SAEP_BAD_USAGE, "a job's network does not suit its rows");
    return recipe_check(&job->recipe, error);
}

/* Two operations a product; a step is a forward pass and two backward ones. */
double job_row_work(const struct network *network) {
    return 2 * network_products(network);
}

/* Fitted to timings, in the operations that a network does meanwhile. */
double tree_work(const struct recipe *recipe, size_t rows, struct shape features, int outputs) {
    static const double CELL = 14, ROW = 100, OUTPUT = 300, BIN = 28;
    const struct tree_recipe *trees = &recipe->trees;
    const double planes = outputs == 2 ? 1 : MIN(outputs, MOST_PLANES);
    const double columns = planes * MIN(features.channels + 4, MOST_SEARCHED_COLUMNS);
    const double leaves = MIN(trees->leaves, (double)rows / trees->least_rows);
    double levels = 1;
    for (int left = (int)leaves; left > 1; left /= 2)
        levels++;
    return (double)rows * (CELL * columns * trees->row_share * (1 + levels / 3) + ROW * levels +
                           OUTPUT * outputs) +
           BIN * columns * leaves * trees->bins;
}

/* Fitted to timings, likewise. A pool's features share their convolutions. */
double layerwise_work(const struct network *network, const struct recipe *recipe, size_t rows) {
    static const double SAMPLE = 22, FEATURE = 900, PRUNING = 3.5, SWEEPS = 40;
    if (recipe->trainer == TRAINER_DETECTOR)
        return job_row_work(network) * (SWEEPS * (double)MIN(rows, MOST_DETECTOR_ROWS) +
                                        3.0 * recipe->steps * recipe->batch);
    const double all = (double)CLAMP(rows, (size_t)recipe->ridge.least_rows, MOST_RIDGE_ROWS);
    const double pool = recipe->ridge.pool, size = MIN(all, pool);
    return all * pool * (SAMPLE * network->input.height + FEATURE + PRUNING * size) +
           3 * PRUNING * size * size * size;
}

double job_work(const struct job *job) {
    const struct recipe *recipe = &job->recipe;
    if (recipe->trainer != TRAINER_GRADIENTS)
        return layerwise_work(&job->network, recipe, job->train.count);
    if (job_grows_trees(job))
        return recipe->steps * tree_work(recipe, job->train.count, job->examples->shape,
                                         targets_outputs(&job->examples->targets));
    const double trained = (double)(recipe->stop ? recipe->stop : recipe->steps) * recipe->batch;
    return job_row_work(&job->network) * (3 * trained + (double)job->held.count);
}

struct job_result *job_result_create(const struct job *job) {
    struct job_result *result = NEW(struct job_result, 1);
    if (result)
        *result = (struct job_result){.references = 1, .key = job->key};
    return result;
}

struct job_result *job_result_retain(struct job_result *result) {
    atomic_fetch_add(&result->references, 1);
    return result;
}

void job_result_empty(struct job_result *result) {
    network_free(&result->network);
    free(result->outputs);
    result->outputs = NULL;
    result->output_count = 0;
}

void job_result_release(struct job_result *result) {
    if (!result || atomic_fetch_sub(&result->references, 1) > 1)
        return;
    job_result_empty(result);
    free(result);
}

/* Beyond this a weight does not fit in 16 bits, and no sound training gets there. */
static const float LARGEST_WEIGHT = 6e4F;

static bool all_within(const float *values, size_t count, float limit) {
    bool within = true;
    for (size_t i = 0; i < count; i++)
        within &= fabsf(values[i]) <= limit;
    return within;
}

bool weights_diverged(const struct network *network) {
    for (const struct layer *layer = network->layers;
         layer < network->layers + network->layer_count; layer++)
        if (!all_within(layer->weights, layer->weight_count, LARGEST_WEIGHT) ||
            !all_within(layer->biases, layer->bias_count, LARGEST_WEIGHT))
            return true;
    return false;
}

bool outputs_diverged(const struct job_result *result) {
    return !all_within(result->outputs, result->output_count, LARGEST_WEIGHT * LARGEST_WEIGHT);
}
