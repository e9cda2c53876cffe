/* The sizes and depths at which a backbone is tried.
 * docs/reference/spaces.md gives the reasons for the numbers. */
#include "base/memory.h"
#include "base/random.h"
#include "data/projection.h"
#include "search/spaces/builder.h"
#include "search/transfer/trimming.h"
#include "search/transfer/trunk.h"
#include "search/transfer/work.h"

enum { SURVEYED = 64, MOST_SURVEYED = 512, SURVEYED_PIXELS = 64 * 128 * 128 };
enum { LEAST_CACHED = 200, MOST_CACHE_FLOATS = 1 << 28 };
/* Before it is slimmed, a trunk is at most this many times as large as the budgets. */
static const double DEEP_EXCESS = 12, SHALLOW_EXCESS = 3, DETECTOR_EXCESS = 1.2;
static const double CACHE_SHARE = 0.15;

void trunk_free(struct trunk *trunk) {
    if (!trunk)
        return;
    network_free(&trunk->network);
    network_free(&trunk->teacher);
    split_free(&trunk->sample);
    dataset_free(&trunk->storage);
    free(trunk);
}

static saep_status encode(const struct trimming *trimming, struct shape shape,
                          struct encoded *encoded, saep_error *error) {
    const struct problem *problem = trimming->problem;
    TRY(schema_copy(problem->schema, &encoded->own_schema, error));
    encoded->own_schema.image = shape;
    TRY(dataset_project(trimming->run, &problem->dataset, problem->schema, &encoded->own_schema,
                        &encoded->own_dataset, error));
    return encoded_create(
        trimming->run,
        &(struct encoding_source){&encoded->own_schema, .dataset = &encoded->own_dataset}, encoded,
        error);
}

/* Pictures that the first split learns from. Small ones have few points, so more are taken. */
static saep_status survey(const struct trimming *trimming, const struct examples *pictures,
                          struct slimming *slimming, saep_error *error) {
    const struct rows train = trimming->problem->held.splits->train;
    const double area = (double)pictures->shape.height * pictures->shape.width;
    const double wanted = CLAMP(SURVEYED_PIXELS / area, SURVEYED, MOST_SURVEYED) *
                          CLAMP(sqrt(trimming->effort), 0.25, 2);
    SCOPED(rows_free) struct rows rows = {0};
    TRY(rows_spread(train, (size_t)wanted, &rows, error));
    return slimming_survey(trimming->run, slimming, pictures, rows,
                           hash_text(trimming->settings->seed, "survey"), error);
}

static saep_status grow_trunk(const struct trimming *trimming, const struct examples *pictures,
                              struct trunk *trunk, saep_error *error) {
    SCOPED(slimming_free) struct slimming slimming;
    SCOPED(network_free) struct network body = {0};
    TRY(slimming_start(&trunk->teacher, &slimming, error));
    /* What hardly stirs on normal pictures must not be made to look large. */
    for (int i = 0; trimming->detects && i < trunk->teacher.layer_count; i++)
        slimming.layers[i].group.scalable = false;
    TRY(survey(trimming, pictures, &slimming, error));
    TRY(trimming_slim(trimming, &slimming, &trunk->loss, error));
    TRY(slimming_rebuild(trimming->run, &slimming, &body, error));
    const int last = trunk->teacher.layer_count - 1,
              size = trunk->teacher.layers[last].shape.channels;
    for (int i = 0; i < size; i++)
        trunk->teacher_variance += slimming.layers[last].covariances[i * (size + 1)];
    TRY(trunk_outline(&body, body.layer_count - 2, trimming->detects, trunk, error));
    struct layer estimate = body.layers[body.layer_count - 1];
    estimate.sources = (int[]){0};
    trunk->estimate = trunk->network.layer_count;
    return network_append_copy(&trunk->network, &estimate, &trunk->taps[trunk->tap_count - 1].map,
                               error);
}

static saep_status add_view(const struct trimming *trimming, struct shape shape, int last,
                            saep_error *error) {
    struct problem *problem = trimming->problem;
    struct view *view = &problem->views[problem->view_count++];
    TRY(view_start((struct encoding_plan){0}, problem->held.split_count, view, error));
    /* Heads are quickly trained again on all rows, which serves better than keeping the folds'. */
    view->shared = problem->held.split_count == 1 && !trimming->detects;
    struct trunk *trunk = view->trunk = NEW(struct trunk, 1);
    TRY(trunk ? encode(trimming, shape, &view->whole, error) : FAIL_MEMORY(error));
    TRY(backbone_reshape(&trimming->settings->backbone->network, shape, last, true, &trunk->teacher,
                         error));
    TRY(grow_trunk(trimming, &view->whole.examples, trunk, error));
    const double affordable = CACHE_SHARE * trimming->effort *
                              transfer_work(problem->train.count, false) /
                              network_row_cost(&trunk->network);
    const double most =
        MIN(affordable, (double)MOST_CACHE_FLOATS / (double)network_output_size(&trunk->network));
    return trunk_cache(trimming->run, problem, &view->whole.examples,
                       (size_t)MAX(most, LEAST_CACHED), trimming->budget.precision, trunk, error);
}

saep_status trunk_views_create(struct run *run, struct problem *problem,
                               const struct search_settings *settings, saep_error *error) {
    struct trimming trimming = {run,
                                problem,
                                settings,
                                budget_start(settings, settings_precision(settings)),
                                problem->schema->task == TASK_ANOMALY,
                                transfer_effort(settings)};
    TRY(budget_admit(&trimming.budget, settings, (struct spending){0}, error));
    const bool several =
        problem->held.split_count > 1 && trimming.effort >= QUICK_EFFORT && !trimming.detects;
    struct shape shapes[2];
    int depths[3];
    TRY(trimming_shape(&trimming, 1, &shapes[0], error));
    TRY(trimming_shape(&trimming, 0.5, &shapes[1], error));
    TRY(trimming_depth(&trimming, shapes[0], trimming.detects ? DETECTOR_EXCESS : DEEP_EXCESS,
                       &depths[0], error));
    TRY(trimming_depth(&trimming, shapes[1], DEEP_EXCESS, &depths[1], error));
    TRY(trimming_depth(&trimming, shapes[1], SHALLOW_EXCESS, &depths[2], error));
    run_stage(run, "running the backbone", 0, 0, 0);
    TRY(add_view(&trimming, shapes[0], depths[0], error));
    if (several && shape_size(shapes[1]) < shape_size(shapes[0]))
        TRY(add_view(&trimming, shapes[1], depths[1], error));
    return several && depths[2] < depths[1] ? add_view(&trimming, shapes[1], depths[2], error)
                                            : SAEP_OK;
}
