#include "search/distil/teacher.h"

#include "base/memory.h"
#include "base/random.h"
#include "data/features/perturb.h"
#include "search/distil/importance.h"

#include <string.h>

/* The share of a teacher's work that measures importance; the rest labels rows. */
static const double PROBING_SHARE = 0.2;
/* A row's own label keeps this share of its targets. */
static const float LABEL_SHARE = 0.2F;
static const double CELL_COST = 2500; /* of making a copy and encoding it, in step_cost's units */
enum { MOST_COPIES = 100000, MOST_COPIES_OF_A_ROW = 40, MOST_CELLS = 1 << 23 };

saep_status teacher_create(const struct search *search, const struct ensemble *ensemble,
                           double work, struct teacher **teacher, saep_error *error) {
    const struct held_rows *held = &search->context.problem->held;
    struct teacher *made = *teacher = NEW(struct teacher, 1);
    if (!made)
        return FAIL_MEMORY(error);
    *made = (struct teacher){
        .view = member_of(search, ensemble, 0)->design.view,
        .outputs = NEW_FLOATS(held->targets.rows * (size_t)output_count(&search->context)),
        .sets = NEW(struct transfer_set, (size_t)held->split_count + 1),
        .work = work};
    if (!made->outputs || !made->sets)
        return FAIL_MEMORY(error);
    made->set_count = held->split_count + 1;
    TRY(ensemble_create(ensemble->size, &made->ensemble, error));
    ensemble_copy(&made->ensemble, ensemble);
    selector_combine(search->selection.selector, ensemble, made->outputs);
    return SAEP_OK;
}

static void set_free(struct transfer_set *set) {
    dataset_free(&set->dataset);
    rows_free(&set->train);
    *set = (struct transfer_set){0};
}

void teacher_free(struct teacher *teacher) {
    if (!teacher)
        return;
    for (int i = 0; i < teacher->set_count; i++)
        set_free(&teacher->sets[i]);
    free(teacher->sets);
    free(teacher->outputs);
    ensemble_free(&teacher->ensemble);
    free(teacher);
}

struct teaching {
    const struct search *search;
    struct run *run;
    struct ensemble ensemble;
    int split;
    double work;
};

/* For all rows, a member is the network that learned from them, or else those of its folds. */
static saep_status predict(const void *context, const struct examples *examples, struct rows rows,
                           float *outputs, saep_error *error) {
    const struct teaching *teaching = context;
    const struct search *search = teaching->search;
    const size_t count = rows.count * (size_t)output_count(&search->context);
    OWNED float *own = NEW_FLOATS(count);
    if (!own)
        return FAIL_MEMORY(error);
    memset(outputs, 0, count * sizeof *outputs);
    for (int place = 0; place < teaching->ensemble.size; place++) {
        const struct candidate *member = &search->context.candidates[teaching->ensemble.ids[place]];
        const bool all = teaching->split == ALL_ROWS;
        const int parts = all && !member->refit ? search->context.problem->held.split_count : 1;
        const float weight = member->sharpness * (float)(teaching->ensemble.weights[place] / parts);
        for (int part = 0; part < parts; part++) {
            const struct job_result *result = all && member->refit
                                                  ? member->refit
                                                  : member->results[all ? part : teaching->split];
            TRY(family_of(search)->predict(teaching->run, result, search->budget.precision,
                                           examples, rows, own, error));
            for (size_t i = 0; i < count; i++)
                outputs[i] += weight * own[i];
        }
    }
    return SAEP_OK;
}

/* How many rows the members can predict in each split, and again with all folds, for a share of the
 * work, if each row also costs `per_row`. */
static double affordable_rows(const struct teaching *teaching, double share, double per_row) {
    for (int place = 0; place < teaching->ensemble.size; place++)
        per_row += member_of(teaching->search, &teaching->ensemble, place)->row_cost;
    return share * teaching->work /
           (2 * teaching->search->context.problem->held.split_count * per_row);
}

static saep_status label(const struct teaching *teaching, const struct encoded *encoded,
                         struct rows held, struct transfer_set *set, saep_error *error) {
    const struct problem *problem = teaching->search->context.problem;
    const size_t width = (size_t)output_count(&teaching->search->context);
    SCOPED(encoded_free) struct encoded copies = {0};
    OWNED float *outputs = NEW_FLOATS(set->train.count * width);
    float *soft = dataset_allocate(&set->dataset, set->dataset.rows * width, sizeof *soft);
    set->held_outputs = dataset_allocate(&set->dataset, held.count * width, sizeof(float));
    const struct encoding_source source = {problem->schema, &set->dataset, set->train,
                                           .features = &encoded->encoding.features};
    if (!outputs || !soft || !set->held_outputs)
        return FAIL_MEMORY(error);
    TRY(encoded_create(teaching->run, &source, &copies, error));
    TRY(predict(teaching, &copies.examples, set->train, outputs, error));
    if (held.count)
        TRY(predict(teaching, &encoded->examples, held, set->held_outputs, error));
    outputs_to_predictions(&problem->targets, (struct calibration){1, 0}, -INFINITY, INFINITY,
                           outputs, set->train.count);
    for (size_t i = 0; i < set->train.count; i++) {
        const size_t row = set->train.items[i];
        memcpy(soft + row * width, outputs + i * width, width * sizeof *soft);
        if (row < problem->dataset.rows)
            soft_targets_blend(&problem->targets, row, LABEL_SHARE, soft + row * width);
    }
    set->dataset.targets.soft = soft;
    return SAEP_OK;
}

/* The weightiest member answers for all. */
static saep_status measure_importance(struct teaching teaching, const struct encoded *encoded,
                                      struct rows rows, struct transfer_set *set,
                                      saep_error *error) {
    const int place = ensemble_weightiest(&teaching.ensemble);
    teaching.ensemble = (struct ensemble){1, &teaching.ensemble.ids[place], (double[]){1}};
    float *gains = dataset_allocate(&set->dataset, encoded->encoding.slot_count, sizeof *gains);
    if (!gains)
        return FAIL_MEMORY(error);
    const struct problem *problem = teaching.search->context.problem;
    set->importance = (struct importance){problem->schema, &encoded->encoding.features, gains,
                                          problem->views->plan.timed ? FEATURE_TREND + 1 : 0};
    const struct oracle oracle = {predict, &teaching, affordable_rows(&teaching, PROBING_SHARE, 0)};
    return importance_measure(encoded, rows, oracle, gains, error);
}

static saep_status prepare(const struct teaching *teaching, const struct view *view,
                           struct transfer_set *set, saep_error *error) {
    const struct search *search = teaching->search;
    const struct problem *problem = search->context.problem;
    const struct split split = problem_split(problem, teaching->split);
    const struct encoded *encoded = view_of_split(view, teaching->split);
    const size_t widest = MAX(problem->schema->input_count, (size_t)output_count(&search->context));
    const double most = (double)MIN(MIN(MOST_COPIES, MOST_CELLS / widest),
                                    MOST_COPIES_OF_A_ROW * split.train.count);
    const double spare = affordable_rows(teaching, 1 - PROBING_SHARE,
                                         CELL_COST * (double)problem->schema->input_count) -
                         (double)split.train.count;
    const size_t copies = problem->dataset.pixels ? 0 : (size_t)CLAMP(spare, 0, most);
    const struct encoding_source source = {problem->schema,
                                           problem_dataset(problem, teaching->split), split.train,
                                           .plan = view->plan};
    const uint64_t key =
        hash_mix(hash_text(search->settings.seed, "copies"), (uint64_t)teaching->split);
    set->dataset = dataset_borrow(source.dataset);
    if (copies)
        TRY(perturb_rows(&source, &encoded->encoding, copies, key, &set->dataset, error));
    TRY(rows_all(split.train.count + copies, &set->train, error));
    for (size_t i = 0; i < set->train.count; i++)
        set->train.items[i] = i < split.train.count
                                  ? split.train.items[i]
                                  : (uint32_t)(problem->dataset.rows + i - split.train.count);
    TRY(label(teaching, encoded, split.held, set, error));
    return problem->dataset.pixels
               ? SAEP_OK
               : measure_importance(*teaching, encoded, split.train, set, error);
}

saep_status teacher_prepare(const struct search *search, struct run *run, struct teacher *teacher,
                            int split, saep_error *error) {
    struct transfer_set *set = &teacher->sets[split - ALL_ROWS];
    if (set->train.count)
        return SAEP_OK;
    const saep_status status =
        prepare(&(struct teaching){search, run, teacher->ensemble, split, teacher->work},
                teacher->view, set, error);
    if (status != SAEP_OK)
        set_free(set);
    return status;
}
