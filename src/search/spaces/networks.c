/* Networks as a family of candidates. */
#include "search/family.h"
#include "search/spaces/builder.h"
#include "search/transfer/trunk.h"
#include "train/outputs.h"

static saep_status build(const struct context *context, const struct candidate *candidate,
                         int split, struct network *network, saep_error *error) {
    const struct examples *examples = design_examples(&candidate->design, split);
    struct builder builder = {.split = MAX(0, split), .round = candidate->round, .error = error};
    builder.status = network_create(examples->shape, examples->slots, &builder.network, error);
    context->space->build(context, &candidate->design, &builder);
    *network = builder.network;
    if (builder.status != SAEP_BAD_MODEL)
        return builder.status;
    return FAIL(error, SAEP_OVER_LIMIT, "the network \"%s\" is too large for this data",
                candidate->design.name);
}

static saep_status settle(const struct context *context, struct candidate *candidate, bool *settled,
                          saep_error *error) {
    SCOPED(network_free) struct network network;
    TRY(build(context, candidate, 0, &network, error));
    *settled = context->space->settle(context, &candidate->design, &network);
    const struct recipe *recipe = &candidate->design.recipe;
    if (recipe->trainer != TRAINER_GRADIENTS) {
        candidate->cost = layerwise_work(&network, recipe, training_rows(context));
        candidate->row_cost = job_row_work(&network);
        return SAEP_OK;
    }
    const double step =
        design_is_forest(&candidate->design)
            ? tree_work(recipe, training_rows(context), network.input, output_count(context))
            : step_cost(&network, recipe);
    candidate->cost = step * recipe->steps;
    candidate->row_cost = step / recipe->batch / 3; /* a forest's is known once it is measured */
    return SAEP_OK;
}

static saep_status raise_size(const struct budget *budget, const struct context *context,
                              const struct encoded *encoded, const struct network *network,
                              struct candidate *candidate, saep_error *error) {
    const struct sizing sizing = {budget, context->problem, context->settings, encoded};
    const struct design *design = &candidate->design;
    SCOPED(network_free) struct network saved = {0};
    TRY(design->recipe.tuning.from ? network_trim(network, &saved, error)
                                   : network_without_norms(network, &saved, NULL, error));
    candidate->parameters = network_parameters(&saved);
    if (design_is_forest(design))
        candidate->row_cost = forest_row_cost(&saved);
    return design->reading
               ? reading_size(&sizing, design->reading, &saved, design, &candidate->size, error)
               : size_raise(&sizing, &saved, NULL, design, &candidate->size, error);
}

/* A model has the networks of all rows, or if it is cut short those of the first split. A forest's
 * size is a bound until it is grown. */
static saep_status measure(const struct context *context, const struct budget *budget,
                           struct candidate *candidate, saep_error *error) {
    const struct view *view = candidate->design.view;
    candidate->size = (struct spending){.members = 1};
    if (design_is_forest(&candidate->design) && candidate->results) {
        for (int split = 0; split < context->problem->held.split_count; split++)
            TRY(raise_size(budget, context,
                           view_of_split(view, view_is_shared(view) ? ALL_ROWS : split),
                           &candidate->results[split]->network, candidate, error));
        return SAEP_OK;
    }
    for (int split = view_is_shared(view) ? ALL_ROWS : 0; split >= ALL_ROWS; split--) {
        if (!encoded_exists(view_of_split(view, split)))
            continue;
        SCOPED(network_free) struct network network;
        TRY(build(context, candidate, split, &network, error));
        TRY(raise_size(budget, context, view_of_split(view, split), &network, candidate, error));
    }
    return SAEP_OK;
}

static saep_status prepare(const struct context *context, const struct candidate *candidate,
                           int split, struct job *job, saep_error *error) {
    job->recipe.bf16 = job_descends(job) ? context->settings->bf16 : 0;
    return build(context, candidate, split, &job->network, error);
}

static saep_status predict(struct run *run, const struct job_result *result,
                           enum precision precision, const struct examples *examples,
                           struct rows rows, float *outputs, saep_error *error) {
    SCOPED(network_free) struct network copy;
    TRY(network_trim(&result->network, &copy, error));
    TRY(network_round(&copy, precision, error));
    return network_outputs(run, &copy, examples, rows, outputs, error);
}

static saep_status store(const struct candidate *candidate, const struct job_result *result,
                         struct model *model, int *head, saep_error *error) {
    const struct reading *reading = candidate->design.reading;
    const float scale = candidate->sharpness;
    TRY(reading ? reading_graft(reading, &result->network, &model->network, error)
                : network_merge(&model->network, &result->network, result->network.layer_count - 1,
                                head, error));
    *head = reading ? model->network.layer_count - 1 : *head;
    const struct layer *layer = &model->network.layers[*head];
    for (size_t i = 0; i < layer->weight_count; i++)
        layer->weights[i] *= scale;
    for (size_t i = 0; i < layer->bias_count; i++)
        layer->biases[i] *= scale;
    return SAEP_OK;
}

const struct family NETWORK_FAMILY = {settle, measure, prepare, predict, store};
