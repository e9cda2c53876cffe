/* Dense layers that learn to repeat their input through a narrow code. They give minus that, so the
 * sum which follows them is what they could not repeat. */
#include "base/memory.h"
#include "train/detectors/parts.h"
#include "train/sgd/trainer.h"

static const float FURTHEST = 6; /* deviations, beyond which a few bad rows would lead the fit */

/* The job's dense layers, on the inputs as a table of several targets. */
static saep_status train(const struct detector *detector, struct matrix inputs,
                         struct job_result **result, saep_error *error) {
    const struct layer *planned = &detector->job->network.layers[detector->network->layer_count];
    OWNED struct target_part *parts = NEW(struct target_part, inputs.columns);
    OWNED float *answers = NEW(float, (inputs.rows * inputs.columns));
    SCOPED(rows_free) struct rows rows = {0};
    TRY(parts && answers ? rows_all(inputs.rows, &rows, error) : FAIL_MEMORY(error));
    for (size_t i = 0; i < inputs.rows * inputs.columns; i++)
        answers[i] = -(inputs.values[i] = CLAMP(inputs.values[i], -FURTHEST, FURTHEST));
    const struct examples examples = {
        .rows = inputs.rows,
        .shape = {1, 1, (int)inputs.columns},
        .floats = inputs.values,
        .targets = {inputs.rows, .values = answers, .task = TASK_SEVERAL,
                    .part_count = (int)inputs.columns, .parts = parts, .answers = answers}};
    SCOPED(job_free)
    struct job job = {&examples, .recipe = detector->job->recipe, .seed = detector->job->seed,
                      .train = rows};
    job.recipe.trainer = TRAINER_GRADIENTS;
    TRY(network_create(examples.shape, NULL, &job.network, error));
    for (int source = NETWORK_INPUT;
         planned < last_layer(&detector->job->network) && planned->kind == LAYER_DENSE;
         source++, planned++)
        TRY(network_append(&job.network,
                           (struct layer_plan){LAYER_DENSE, planned->activation, planned->units, 1,
                                               .sources = &source},
                           error));
    TRY(job_check(&job, error));
    return sgd_train(NULL, &job, 0, result, error);
}

saep_status fit_autoencoder(const struct detector *detector, struct matrix inputs,
                            saep_error *error) {
    SCOPED_HANDLE(job_result_release) struct job_result *result = NULL;
    const struct layer *planned = detector->job->network.layers;
    const int first = detector->network->layer_count;
    TRY(train(detector, inputs, &result, error));
    /* One that diverged stays at 0, and leaves the input as it is. */
    for (int i = 0; planned[first + i].kind == LAYER_DENSE &&
                    &planned[first + i] < last_layer(&detector->job->network);
         i++) {
        TRY(layerwise_append(detector->job, 0, detector->network, error));
        const struct layer *to = last_layer(detector->network);
        if (result->diverged)
            continue;
        memcpy(to->weights, result->network.layers[i].weights, to->weight_count * sizeof(float));
        memcpy(to->biases, result->network.layers[i].biases, to->bias_count * sizeof(float));
    }
    return planned[detector->network->layer_count].kind == LAYER_ADD
               ? layerwise_append(detector->job, 0, detector->network, error)
               : FAIL(error, SAEP_BAD_USAGE, "a job's network is no detector");
}
