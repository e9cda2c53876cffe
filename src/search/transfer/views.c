/* The sizes and depths at which a backbone is tried, and how each is brought within the budgets.
 * docs/reference/spaces.md gives the reasons for the numbers. */
#include "base/memory.h"
#include "base/random.h"
#include "data/images/pictures.h"
#include "data/projection.h"
#include "net/cost.h"
#include "search/spaces/builder.h"
#include "search/transfer/trunk.h"
#include "search/transfer/work.h"
#include "train/slimming/slimming.h"

enum { LEAST_SIDE = 32, SURVEYED = 64, MOST_SURVEYED = 512, SURVEYED_PIXELS = 64 * 128 * 128 };
enum { LEAST_CACHED = 200, MOST_CACHE_FLOATS = 1 << 28 };
/* Slimming takes a trunk to at most this many times its share of the budgets. */
static const double DEEP_EXCESS = 12, SHALLOW_EXCESS = 3, DETECTOR_EXCESS = 1.2;
static const double COMPACT_LOSS = 0.001; /* of what the features say */
static const double CACHE_SHARE = 0.15, DETECTOR_SHARE = 0.35;

struct fitting {
    struct run *run;
    struct problem *problem;
    const struct search_settings *settings;
    struct budget budget;
    bool detects;
    double effort;
};

/* How many times a trunk is as large as each budget allows. */
struct excess {
    double bytes, work, ram;
};

void trunk_free(struct trunk *trunk) {
    if (!trunk)
        return;
    network_free(&trunk->network);
    network_free(&trunk->teacher);
    split_free(&trunk->sample);
    dataset_free(&trunk->storage);
    free(trunk);
}

/* With a head. A detector is left a share of the budgets instead. */
static saep_status measure(const struct fitting *fitting, const struct network *body, int last,
                           struct excess *excess, saep_error *error) {
    struct trunk trunk = {0};
    struct encoded encoded = {.own_schema = *fitting->problem->schema};
    encoded.own_schema.image = body->input;
    const struct budget *budget = &fitting->budget;
    const struct sizing sizing = {budget, fitting->problem, fitting->settings, &encoded};
    struct design design = {.depth = 1};
    memset(design.name, 'x', sizeof design.name / 2);
    struct spending size = {0};
    struct builder head = {.status = trunk_outline(body, last, fitting->detects, &trunk, error),
                           .error = error};
    if (head.status == SAEP_OK)
        head.status = network_create(trunk.readings->examples.shape, NULL, &head.network, error);
    build_on(&head, NETWORK_INPUT, LAYER_DENSE, targets_outputs(&fitting->problem->targets),
             ACTIVATION_NONE);
    const saep_status status =
        head.status == SAEP_OK
            ? reading_size(&sizing, trunk.readings, &head.network, &design, &size, error)
            : head.status;
    network_free(&head.network);
    network_free(&trunk.network);
    const double share = fitting->detects ? 1 - DETECTOR_SHARE : 1;
    const double latency = size.base_latency + latency_microseconds(&budget->costs, size.latency);
    *excess = (struct excess){
        spending_bytes(size) / budget->room.bytes / share,
        MAX(latency / budget->room.latency, size.footprint.operations / budget->room.operations) /
            share,
        (double)footprint_ram(size.footprint) / budget->room.ram};
    return status;
}

/* The backbone down to its last map, for pictures of this shape. Grey ones stand for all colours.
 */
static saep_status reshape(const struct network *backbone, struct shape shape, int last,
                           bool weighted, struct network *network, saep_error *error) {
    TRY(network_create(shape, NULL, network, error));
    for (int i = 0; i <= last; i++) {
        const struct layer *from = &backbone->layers[i];
        TRY(network_append(network, layer_plan_of(from), error));
        struct layer *layer = &network->layers[i];
        layer->origin = from->origin;
        if (weighted)
            TRY(from->weights ? layer_copy_parameters(layer, from, error)
                              : layer_allocate(layer, error));
        for (size_t k = layer->weight_count; weighted && k < from->weight_count; k++)
            layer->weights[k % layer->weight_count] += from->weights[k];
    }
    return SAEP_OK;
}

static int last_map(const struct network *backbone) {
    int last = backbone->layer_count - 1;
    while (backbone->layers[last].kind != LAYER_GLOBAL_MEAN)
        last--;
    return *backbone->layers[last].sources;
}

static saep_status measure_whole(const struct fitting *fitting, struct shape shape, int last,
                                 struct excess *excess, saep_error *error) {
    SCOPED(network_free) struct network network = {0};
    TRY(reshape(&fitting->settings->backbone->network, shape, last, false, &network, error));
    return measure(fitting, &network, last, excess, error);
}

/* Half of too much work is saved by fewer pixels, and the rest by fewer layers and channels. Of too
 * much RAM, channels can save about half. */
static saep_status choose_shape(const struct fitting *fitting, double share, struct shape *shape,
                                saep_error *error) {
    struct excess excess;
    *shape = fitting->problem->schema->image;
    TRY(measure_whole(fitting, *shape, last_map(&fitting->settings->backbone->network), &excess,
                      error));
    const double area = (double)shape->height * shape->width;
    share /= MAX(1, MAX(sqrt(excess.work), excess.ram / 2));
    if (share < 1 && !fitting->settings->keeps_image_size)
        *shape = picture_shape_of_area(
            *shape, CLAMP(share * area, MIN(area, LEAST_SIDE * LEAST_SIDE), area));
    return SAEP_OK;
}

static saep_status choose_depth(const struct fitting *fitting, struct shape shape, double most,
                                int *last, saep_error *error) {
    const struct network *backbone = &fitting->settings->backbone->network;
    for (*last = last_map(backbone); *last > 1; --*last) {
        struct excess excess;
        if (!network_ends_block(backbone, *last))
            continue;
        TRY(measure_whole(fitting, shape, *last, &excess, error));
        if (excess.bytes <= most && excess.work <= MAX(1, most / 2))
            break;
    }
    return SAEP_OK;
}

/* Until the budgets are met; and for a compact model, for as long as next to nothing is lost. */
static saep_status slim(const struct fitting *fitting, const struct slimming *slimming,
                        double *lost, saep_error *error) {
    const struct search_settings *settings = fitting->settings;
    const bool compacts = settings->compact && !settings->max_bytes && !fitting->detects;
    const struct cost cost = network_cost(slimming->network);
    for (double loss = 0; loss >= 0;) {
        *lost += loss;
        SCOPED(network_free) struct network plan = {0};
        struct excess excess;
        TRY(slimming_plan(slimming, &plan, NULL, error));
        TRY(measure(fitting, &plan, plan.layer_count - 1, &excess, error));
        const bool fits = excess.bytes <= 1 && excess.work <= 1 && excess.ram <= 1;
        if (fits && (!compacts || *lost >= COMPACT_LOSS))
            break;
        loss = slimming_step(
            slimming, (struct slimming_prices){(fits || excess.bytes > 1) / cost.weights,
                                               (excess.work > 1) / cost.products, excess.ram > 1});
        TRY(run_check(fitting->run, error));
    }
    return SAEP_OK;
}

static saep_status encode(const struct fitting *fitting, struct shape shape,
                          struct encoded *encoded, saep_error *error) {
    const struct problem *problem = fitting->problem;
    TRY(schema_copy(problem->schema, &encoded->own_schema, error));
    encoded->own_schema.image = shape;
    TRY(dataset_project(fitting->run, &problem->dataset, problem->schema, &encoded->own_schema,
                        &encoded->own_dataset, error));
    return encoded_create(
        fitting->run,
        &(struct encoding_source){&encoded->own_schema, .dataset = &encoded->own_dataset}, encoded,
        error);
}

/* Pictures that the first split learns from. Small ones have few points, so more are taken. */
static saep_status survey(const struct fitting *fitting, const struct examples *pictures,
                          struct slimming *slimming, saep_error *error) {
    const struct rows train = fitting->problem->held.splits->train;
    const double area = (double)pictures->shape.height * pictures->shape.width;
    const double wanted = CLAMP(SURVEYED_PIXELS / area, SURVEYED, MOST_SURVEYED) *
                          CLAMP(sqrt(fitting->effort), 0.25, 2);
    SCOPED(rows_free) struct rows rows = {0};
    TRY(rows_all(MIN(train.count, (size_t)wanted), &rows, error));
    for (size_t i = 0; i < rows.count; i++)
        rows.items[i] = train.items[i * train.count / rows.count];
    return slimming_survey(fitting->run, slimming, pictures, rows,
                           hash_text(fitting->settings->seed, "survey"), error);
}

static saep_status grow_trunk(const struct fitting *fitting, const struct examples *pictures,
                              struct trunk *trunk, saep_error *error) {
    SCOPED(slimming_free) struct slimming slimming;
    SCOPED(network_free) struct network body = {0};
    TRY(slimming_start(&trunk->teacher, &slimming, error));
    /* What hardly stirs on normal pictures must not be made to look large. */
    for (int i = 0; fitting->detects && i < trunk->teacher.layer_count; i++)
        slimming.layers[i].group.scalable = false;
    TRY(survey(fitting, pictures, &slimming, error));
    TRY(slim(fitting, &slimming, &trunk->loss, error));
    TRY(slimming_rebuild(fitting->run, &slimming, &body, error));
    const int last = trunk->teacher.layer_count - 1,
              size = trunk->teacher.layers[last].shape.channels;
    for (int i = 0; i < size; i++)
        trunk->teacher_variance += slimming.layers[last].covariances[i * (size + 1)];
    TRY(trunk_outline(&body, body.layer_count - 2, fitting->detects, trunk, error));
    struct layer estimate = body.layers[body.layer_count - 1];
    estimate.sources = (int[]){0};
    trunk->estimate = trunk->network.layer_count;
    return network_append_copy(&trunk->network, &estimate, &trunk->taps[trunk->tap_count - 1].map,
                               error);
}

static saep_status add_view(const struct fitting *fitting, struct shape shape, int last,
                            saep_error *error) {
    struct problem *problem = fitting->problem;
    struct view *view = &problem->views[problem->view_count++];
    TRY(view_start((struct encoding_plan){0}, problem->held.split_count, view, error));
    /* Heads are quickly trained again on all rows, which serves better than keeping the folds'. */
    view->shared = problem->held.split_count == 1 && !fitting->detects;
    struct trunk *trunk = view->trunk = NEW(struct trunk, 1);
    TRY(trunk ? encode(fitting, shape, &view->whole, error) : FAIL_MEMORY(error));
    TRY(reshape(&fitting->settings->backbone->network, shape, last, true, &trunk->teacher, error));
    TRY(grow_trunk(fitting, &view->whole.examples, trunk, error));
    const double affordable = CACHE_SHARE * fitting->effort *
                              transfer_work(problem->train.count, false) /
                              network_row_cost(&trunk->network);
    const double most =
        MIN(affordable, (double)MOST_CACHE_FLOATS / (double)network_output_size(&trunk->network));
    return trunk_cache(fitting->run, problem, &view->whole.examples,
                       (size_t)MAX(most, LEAST_CACHED), fitting->budget.precision, trunk, error);
}

saep_status trunk_views_create(struct run *run, struct problem *problem,
                               const struct search_settings *settings, saep_error *error) {
    struct fitting fitting = {run,
                              problem,
                              settings,
                              budget_start(settings, settings_precision(settings)),
                              problem->schema->task == TASK_ANOMALY,
                              transfer_effort(settings)};
    TRY(budget_admit(&fitting.budget, settings, (struct spending){0}, error));
    const bool several =
        problem->held.split_count > 1 && fitting.effort >= QUICK_EFFORT && !fitting.detects;
    struct shape shapes[2];
    int depths[3];
    TRY(choose_shape(&fitting, 1, &shapes[0], error));
    TRY(choose_shape(&fitting, 0.5, &shapes[1], error));
    TRY(choose_depth(&fitting, shapes[0], fitting.detects ? DETECTOR_EXCESS : DEEP_EXCESS,
                     &depths[0], error));
    TRY(choose_depth(&fitting, shapes[1], DEEP_EXCESS, &depths[1], error));
    TRY(choose_depth(&fitting, shapes[1], SHALLOW_EXCESS, &depths[2], error));
    run_stage(run, "running the backbone", 0, 0, 0);
    TRY(add_view(&fitting, shapes[0], depths[0], error));
    if (several && shape_size(shapes[1]) < shape_size(shapes[0]))
        TRY(add_view(&fitting, shapes[1], depths[1], error));
    return several && depths[2] < depths[1] ? add_view(&fitting, shapes[1], depths[2], error)
                                            : SAEP_OK;
}
