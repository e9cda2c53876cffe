/* Networks as a family of candidates. */
#include "search/family.h"
#include "search/spaces/builder.h"
#include "train/outputs.h"

/* The header's numbers grow by a digit here and there as members are added. */
enum { BASE_SLACK = 64, MEMBER_SLACK = 8 };

static saep_status build(const struct context *context, const struct candidate *candidate,
                         int split, struct network *network, saep_error *error) {
    const struct examples *examples = &view_of_split(candidate->design.view, split)->examples;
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

struct size {
    size_t bytes;
    struct footprint footprint;
};

/* The model borrows everything. Without a candidate it has no member. */
static saep_status size_of(const struct budget *budget, const struct context *context,
                           const struct encoded *encoded, const struct network *network,
                           const struct candidate *candidate, struct size *size,
                           saep_error *error) {
    int head = network->layer_count - 1;
    struct member member = {context->settings->rounds, .weight = 1.0 / 3, .heads = &head,
                            .head_count = 1};
    if (candidate) {
        member.depth = candidate->design.depth;
        member.architecture = (char *)candidate->design.name;
    }
    const struct problem *problem = context->problem;
    const struct model model = {*problem_schema(problem, encoded),
                                encoded->encoding.features,
                                *network,
                                &member,
                                candidate != NULL,
                                budget->precision,
                                .rows = problem->rows};
    *size = (struct size){0};
    if (context->settings->integer)
        TRY(footprint_of(&model, &size->footprint, error));
    return model_file_bytes(&model, &size->bytes, error);
}

static saep_status raise_size(const struct budget *budget, const struct context *context,
                              const struct encoded *encoded, const struct network *network,
                              struct candidate *candidate, saep_error *error) {
    const struct network empty = {network->input, .slots = network->slots};
    SCOPED(network_free) struct network saved = {0};
    struct size base, whole;
    TRY(network_without_norms(network, &saved, NULL, error));
    TRY(size_of(budget, context, encoded, &empty, NULL, &base, error));
    TRY(size_of(budget, context, encoded, &saved, candidate, &whole, error));
    struct spending *size = &candidate->size;
    const double base_latency = latency_estimate(&budget->costs, &empty, budget->precision);
    const double encoding = latency_of_statistics(&budget->costs, &encoded->encoding.features) +
                            latency_of_front_end(&budget->costs, context->problem->schema);
    struct latency latency = latency_of(&budget->costs, &saved, budget->precision);
    latency.microseconds -= base_latency;
    candidate->parameters = network_parameters(&saved);
    size->bytes =
        MAX(size->bytes, (double)(whole.bytes - base.bytes) + MEMBER_SLACK * saved.layer_count);
    size->base_bytes = MAX(size->base_bytes, (double)base.bytes + BASE_SLACK);
    size->base_constants = MAX(size->base_constants, base.footprint.constants);
    const double constants =
        MAX(size->footprint.constants, whole.footprint.constants - base.footprint.constants);
    const double operations = MAX(size->footprint.operations, whole.footprint.operations);
    size->footprint = footprint_join(size->footprint, whole.footprint);
    size->footprint.constants = constants;
    size->footprint.operations = operations;
    size->latency = latency.microseconds >= size->latency.microseconds ? latency : size->latency;
    size->base_latency = MAX(size->base_latency, base_latency + encoding);
    if (design_is_forest(&candidate->design))
        candidate->row_cost = forest_row_cost(&saved);
    return SAEP_OK;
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
    return build(context, candidate, split, &job->network, error);
}

static saep_status predict(struct run *run, const struct job_result *result,
                           enum precision precision, const struct examples *examples,
                           struct rows rows, float *outputs, saep_error *error) {
    const struct network *network = &result->network;
    SCOPED(network_free) struct network copy;
    int head;
    TRY(network_create(network->input, network->slots, &copy, error));
    TRY(network_merge(&copy, network, network->layer_count - 1, &head, error));
    TRY(network_round(&copy, precision, error));
    return network_outputs(run, &copy, examples, rows, outputs, error);
}

static saep_status store(const struct job_result *result, float scale, struct model *model,
                         int *head, saep_error *error) {
    TRY(network_merge(&model->network, &result->network, result->network.layer_count - 1, head,
                      error));
    const struct layer *layer = &model->network.layers[*head];
    for (size_t i = 0; i < layer->weight_count; i++)
        layer->weights[i] *= scale;
    for (size_t i = 0; i < layer->bias_count; i++)
        layer->biases[i] *= scale;
    return SAEP_OK;
}

const struct family NETWORK_FAMILY = {settle, measure, prepare, predict, store};
