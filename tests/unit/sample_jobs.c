#include "sample_jobs.h"

#include "base/random.h"

#include <stdlib.h>

enum { TRAINING_ROWS = 16 };

static void require(bool holds) {
    if (!holds)
        abort();
}

static void fill_examples(struct sample *sample, bool pictures) {
    struct random random = {.key = 1};
    for (int i = 0; i < SAMPLE_ROWS * SAMPLE_FEATURES; i++) {
        sample->positions[i] = (float)random_uniform(&random) * (SAMPLE_SLOTS - 2);
        sample->pixels[i] = (uint8_t)random_below(&random, 256);
    }
    for (int i = 0; i < SAMPLE_FEATURES * SAMPLE_SLOTS; i++) {
        sample->slots[i / SAMPLE_SLOTS] = SAMPLE_SLOTS;
        sample->slot_values[i] = (float)(i % SAMPLE_SLOTS) - 1;
        sample->slot_shares[i] = 1.0F / SAMPLE_SLOTS;
    }
    for (int row = 0; row < SAMPLE_ROWS; row++) {
        sample->labels[row] = row % SAMPLE_CLASSES;
        sample->rows[row] = (uint32_t)row;
        sample->offsets[row] = (float)random_normal(&random);
    }
    struct examples *examples = &sample->examples;
    *examples = (struct examples){
        .key = 7 + pictures,
        .rows = SAMPLE_ROWS,
        .shape = {1, 1, SAMPLE_FEATURES},
        .targets = {.rows = SAMPLE_ROWS,
                    .classes = SAMPLE_CLASSES,
                    .labels = sample->labels,
                    .task = TASK_MULTICLASS},
    };
    if (pictures) {
        examples->shape = (struct shape){1, SAMPLE_FEATURES, 1};
        examples->pixels = sample->pixels;
        return;
    }
    examples->floats = sample->positions;
    examples->slots = sample->slots;
    examples->slot_values = sample->slot_values;
    examples->slot_shares = sample->slot_shares;
    examples->slot_count = COUNT_OF(sample->slot_values);
}

static void append(struct network *network, enum layer_kind kind, enum activation activation,
                   int units) {
    const int source = network->layer_count - 1;
    const struct layer_plan plan = {.kind = kind,
                                    .activation = activation,
                                    .units = units,
                                    .source_count = 1,
                                    .sources = &source};
    require(network_append(network, plan, NULL) == SAEP_OK);
}

void sample_create(struct sample *sample, bool pictures) {
    *sample = (struct sample){0};
    fill_examples(sample, pictures);
    for (int i = 0; i < SAMPLE_JOBS; i++) {
        struct job *job = &sample->jobs[i];
        *job = (struct job){
            .examples = &sample->examples,
            .recipe = recipe_plain(OPTIMIZER_ADAM),
            .seed = (uint64_t)i,
            .train = {sample->rows, TRAINING_ROWS},
            .held = {sample->rows + TRAINING_ROWS, SAMPLE_ROWS - TRAINING_ROWS},
            .offsets = i == 1 ? sample->offsets : NULL,
            .share = i == 1 ? 0.5F : 1,
        };
        job->recipe.steps = 5 * (i + 1);
        job->recipe.batch = job->recipe.slice = 8;
        job->recipe.rate = 0.01F;
        struct network *network = &job->network;
        require(network_create(sample->examples.shape, sample->examples.slots, network, NULL) ==
                SAEP_OK);
        append(network, pictures ? LAYER_DENSE : LAYER_EMBED, ACTIVATION_NONE, 2);
        if (i == 1) { /* a frozen layer, whose weights must travel */
            require(layer_allocate(&network->layers[0], NULL) == SAEP_OK);
            network->layers[0].weights[1] = 0.5F;
            network->layers[0].origin = 99;
        }
        append(network, LAYER_DENSE, ACTIVATION_RELU, 4);
        append(network, LAYER_DENSE, ACTIVATION_NONE, SAMPLE_CLASSES);
        job_seal(job);
        sample->list[i] = job;
    }
}

static saep_status keep_result(void *context, size_t index, struct job_result *result,
                               saep_error *error) {
    (void)error;
    struct sample *sample = context;
    require(!sample->results[index]);
    sample->results[index] = result;
    return SAEP_OK;
}

static void drop_results(struct sample *sample) {
    for (int i = 0; i < SAMPLE_JOBS; i++) {
        job_result_release(sample->results[i]);
        sample->results[i] = NULL;
    }
}

struct job_batch sample_batch(struct sample *sample) {
    drop_results(sample);
    return (struct job_batch){
        .jobs = sample->list, .count = SAMPLE_JOBS, .finished = keep_result, .context = sample};
}

void sample_free(struct sample *sample) {
    drop_results(sample);
    for (int i = 0; i < SAMPLE_JOBS; i++)
        network_free(&sample->jobs[i].network);
}
