/* From a space's proposals to jobs, within the budgets. */
#include "search/state.h"

#include "base/memory.h"
#include "base/random.h"
#include "net/forest.h"
#include "search/designs.h"
#include "search/distil/distil.h"
#include "search/distil/student.h"
#include "search/frontier.h"
#include "search/transfer/trunk.h"

#include <math.h>

/* Of a taught candidate's targets; the rest is the labels. */
static const float TEACHER_SHARE = 0.6F;

/* Wide data gets more than the usual size: this many times the least that it needs. */
static const double LEAST_USUAL = 5;

static bool shrink(const struct search *search, struct design *design) {
    return search->context.space->shrink && search->context.space->shrink(&search->context, design);
}

/* Settles the design at its present size, and measures it. */
static saep_status size_up(const struct search *search, struct candidate *candidate, bool *settled,
                           saep_error *error) {
    TRY(family_of(search)->settle(&search->context, candidate, settled, error));
    return family_of(search)->measure(&search->context, &search->budget, candidate, error);
}

/* Shrinks it until it keeps to its share of the budgets, or is as small as it gets. */
static saep_status fit_candidate(const struct search *search, struct candidate *candidate,
                                 bool *fits, saep_error *error) {
    const double share = candidate->design.size_share ? candidate->design.size_share : 1;
    for (;;) {
        bool settled;
        TRY(size_up(search, candidate, &settled, error));
        const struct spending alone = candidate->size;
        *fits = search->distils || budget_allows(&search->budget, alone, 1);
        if ((settled && (search->distils || budget_allows(&search->budget, alone, share))) ||
            !shrink(search, &candidate->design))
            return SAEP_OK;
    }
}

static saep_status propose(const struct search *search, const struct context *context,
                           struct design **designs, int *count, saep_error *error) {
    const int room = round_room(search);
    *designs = NEW(struct design, (size_t)room);
    if (!*designs)
        return FAIL_MEMORY(error);
    *count = search->context.space->propose(context, *designs, room);
    for (int i = 0; i < *count; i++)
        if (!(*designs)[i].view)
            (*designs)[i].view = context->problem->views;
    return SAEP_OK;
}

saep_status plan_budget(struct search *search, enum precision precision, saep_error *error) {
    search->budget = budget_start(&search->settings, precision);
    if (search->distils) {
        struct spending least;
        TRY(student_least(search, &least, error));
        return budget_admit(&search->budget, &search->settings, least, error);
    }
    struct context opening = search->context;
    opening.round = opening.candidate_count = 0;
    struct design *designs;
    int count;
    TRY(propose(search, &opening, &designs, &count, error));
    const struct design first = designs[0];
    free(designs);
    struct spending least = {.bytes = INFINITY};
    for (int view = 0; view < opening.problem->view_count; view++) {
        struct candidate smallest = {.design = first};
        smallest.design.view = &opening.problem->views[view];
        if (first.reading)
            smallest.design.reading = smallest.design.view->trunk->readings;
        for (bool smaller = true; smaller;)
            smaller = shrink(search, &smallest.design);
        bool settled;
        TRY(size_up(search, &smallest, &settled, error));
        if (spending_bytes(smallest.size) < spending_bytes(least))
            least = smallest.size;
    }
    if (search->keeps_to_usual)
        search->budget.room.bytes =
            MAX(opening.space->usual_bytes(&opening), LEAST_USUAL * spending_bytes(least));
    return budget_admit(&search->budget, &search->settings, least, error);
}

static saep_status add_candidate(struct search *search, const struct design *design,
                                 saep_error *error) {
    struct candidate candidate = {*design, search->context.round, .sharpness = 1};
    bool fits;
    /* Two candidates in three, so that the others can still give an honest figure. The first on
     * each view are untaught, or the teaching would choose between the views. The round moves the
     * pattern on, so that it falls on both families. */
    const struct problem *problem = search->context.problem;
    const int place = search->context.candidate_count - (problem->view_count - 1);
    candidate.taught = problem->targets.soft && place > 0 && (place + search->context.round) % 3;
    candidate.design.recipe.soft_share = candidate.taught ? TEACHER_SHARE : 0;
    candidate.taught |= design->base_count > 0;
    TRY(fit_candidate(search, &candidate, &fits, error));
    return fits ? candidate_append(search, &candidate, error) : SAEP_OK;
}

void orders_free(struct search *search) {
    for (size_t i = 0; i < search->order_count; i++) {
        job_free(&search->orders[i].job);
        free(search->orders[i].offsets);
        job_result_release(search->orders[i].result);
        job_result_release(search->orders[i].unfinished);
    }
    free(search->orders);
    free(search->jobs);
    search->orders = NULL;
    search->jobs = NULL;
    search->order_count = 0;
    search->jobs_cost = 0;
}

static saep_status reserve_orders(struct search *search, size_t count, saep_error *error) {
    search->orders = NEW(struct order, count);
    search->jobs = NEW(const struct job *, count);
    return search->orders && search->jobs ? SAEP_OK : FAIL_MEMORY(error);
}

/* The seed depends on nothing that pruning changes, so that searches can share their candidates. */
static struct order *start_order(struct search *search, int index, int split) {
    const struct candidate *candidate = &search->context.candidates[index];
    uint64_t seed = hash_mix(search->settings.seed, (uint64_t)candidate->round);
    seed = hash_mix(hash_text(seed, candidate->design.name), (uint64_t)candidate->design.variant);
    struct order *order = &search->orders[search->order_count];
    *order = (struct order){{design_examples(&candidate->design, split),
                             .recipe = candidate->design.recipe,
                             .seed = hash_mix(seed, (uint64_t)split)},
                            index,
                            .split = split};
    order->job.recipe.for_int8 = search->budget.precision == PRECISION_INT8 &&
                                 !order->job.recipe.tuning.from &&
                                 (split == ALL_ROWS || !order->job.recipe.checks);
    order->job.keeps_unfinished = search->settings.keeps_unfinished &&
                                  search->phase == PHASE_ROUNDS && order->job.examples->pixels &&
                                  !order->job.recipe.checks;
    const struct split rows = design_split(search->context.problem, &candidate->design, split);
    order->job.train =
        candidate->teacher ? view_of_split(candidate->design.view, split)->train : rows.train;
    order->job.held = rows.held;
    search->jobs[search->order_count++] = &order->job;
    search->jobs_cost += candidate->cost;
    return order;
}

static saep_status training_outputs(const struct search *search, struct run *run,
                                    struct candidate *member, int split, const float **outputs,
                                    saep_error *error) {
    const struct problem *problem = search->context.problem;
    const struct rows rows = problem->held.splits[split].train;
    *outputs = member->outputs;
    if (!problem->holds_out && problem->rows == problem->train.count)
        return SAEP_OK;
    if (!member->train_outputs)
        member->train_outputs = NEW(float *, (size_t)problem->held.split_count);
    if (!member->train_outputs)
        return FAIL_MEMORY(error);
    float **cached = &member->train_outputs[split];
    const bool missing = !*cached;
    if (missing)
        *cached = NEW_FLOATS(rows.count * (size_t)output_count(&search->context));
    if (!*cached)
        return FAIL_MEMORY(error);
    *outputs = *cached;
    return missing
               ? family_of(search)->predict(run, member->results[split], PRECISION_F32,
                                            &view_of_split(member->design.view, split)->examples,
                                            rows, *cached, error)
               : SAEP_OK;
}

/* The newcomer will weigh as much as an average member. */
static saep_status aim_at_ensemble(const struct search *search, struct run *run,
                                   struct order *order, saep_error *error) {
    const size_t count = order->job.train.count * (size_t)output_count(&search->context);
    order->job.share = 1 / (float)(search->selection.ensemble.size + 1);
    order->job.offsets = order->offsets = NEW_FLOATS(count);
    if (!order->offsets)
        return FAIL_MEMORY(error);
    for (int place = 0; place < search->selection.ensemble.size; place++) {
        const float weight =
            (float)search->selection.ensemble.weights[place] * (1 - order->job.share);
        const float *outputs;
        TRY(training_outputs(search, run, member_of(search, &search->selection.ensemble, place),
                             order->split, &outputs, error));
        for (size_t i = 0; i < count; i++)
            order->offsets[i] += weight * outputs[i];
    }
    return SAEP_OK;
}

static saep_status order_candidates(struct search *search, struct run *run, saep_error *error) {
    const struct context *context = &search->context;
    const struct problem *problem = context->problem;
    const int count = context->candidate_count - search->first_new;
    TRY(reserve_orders(search, (size_t)count * (size_t)problem->held.split_count, error));
    for (int index = search->first_new; index < context->candidate_count; index++)
        for (int split = 0; split < problem->held.split_count; split++) {
            struct order *order = start_order(search, index, split);
            TRY(family_of(search)->prepare(context, &context->candidates[index], split, &order->job,
                                           error));
            if (search->settings.train_against_ensemble && search->selection.ensemble.size > 0 &&
                job_descends(&order->job))
                TRY(aim_at_ensemble(search, run, order, error));
            job_seal(&order->job);
        }
    return SAEP_OK;
}

saep_status plan_round(struct search *search, struct run *run, saep_error *error) {
    OWNED struct design *designs = NULL;
    int count;
    search->first_new = search->context.candidate_count;
    TRY(propose(search, &search->context, &designs, &count, error));
    if (search->settings.designs) {
        /* The other pruners add one member a round. */
        const int room =
            selector_chooses_afresh(search->selection.selector) ? round_room(search) : 1;
        TRY(designs_read(search, designs, room, &count, error));
        search->designs_read += count;
    }
    for (int i = 0; i < count; i++)
        TRY(add_candidate(search, &designs[i], error));
    return order_candidates(search, run, error);
}

saep_status plan_students(struct search *search, struct run *run, saep_error *error) {
    search->first_new = search->context.candidate_count;
    TRY(distil_propose(search, run, error));
    return order_candidates(search, run, error);
}

/* Fold networks have seen every row between them; one network alone has not. A teacher need not fit
 * the budgets. */
static bool refit_pays(const struct search *search, const struct ensemble *ensemble, bool teaches) {
    const struct problem *problem = search->context.problem;
    const struct candidate *candidates = search->context.candidates;
    if (!problem->holds_out || search->context.space->reads_members ||
        search->settings.train_against_ensemble)
        return false;
    if (!view_is_shared(candidates[ensemble->ids[0]].design.view))
        return true;
    if (problem->held.split_count == 1)
        return search->context.space->refits && !problem->holds_out_little;
    struct spending all_folds = {0};
    for (int place = 0; place < ensemble->size; place++)
        for (int split = 0; split < problem->held.split_count; split++)
            all_folds = spend(all_folds, candidates[ensemble->ids[place]].size);
    all_folds.members = 0;
    return !teaches && !budget_allows(&search->budget, all_folds, 1);
}

/* With no rows to look at, stopping where the folds were best would leave the weights at a high
 * rate's mercy. So the schedule is run whole, and shortened to the same sum of rates. */
static void stretch_recipe(const struct search *search, const struct candidate *member,
                           struct job *job) {
    struct recipe *recipe = &job->recipe;
    const double more = (double)job->train.count / (double)training_rows(&search->context);
    const double unused = 1 - member->best_at;
    recipe->steps = (int32_t)CLAMP(recipe->steps * more * (1 - unused * unused), 1, INT32_MAX);
    recipe->checks = 0;
}

/* More rows bear more trees. Under a budget it may be no larger than it was measured. */
static void stretch_forest(const struct search *search, const struct candidate *member,
                           struct job *job) {
    struct recipe *recipe = &job->recipe;
    const double more = (double)job->train.count / (double)training_rows(&search->context);
    const struct search_settings *settings = &search->settings;
    recipe->steps = (int32_t)MAX(1, recipe->steps * member->best_at * more);
    recipe->checks = 0;
    if (!member->results || (!settings->max_bytes && !settings_bound_work(settings)))
        return;
    const struct network *grown = &member->results[0]->network;
    const struct layer *forest = &grown->layers[grown->layer_count - 2];
    recipe->steps = MIN(recipe->steps, forest->trees);
    recipe->trees.all_leaves = (int32_t)layer_leaves(forest);
}

static saep_status order_again(struct search *search, int index, int split, saep_error *error) {
    const struct candidate *member = &search->context.candidates[index];
    struct job *job = &start_order(search, index, split)->job;
    if (!member->teacher && job->recipe.trainer == TRAINER_GRADIENTS)
        (design_is_forest(&member->design) ? stretch_forest : stretch_recipe)(search, member, job);
    if (!search->settings.steps && (member->teacher ? search->distils : job->recipe.tuning.from))
        job->recipe.steps = (int32_t)MIN(INT32_MAX, FINAL_LENGTH * job->recipe.steps);
    if (split != ALL_ROWS) /* the caller's teacher may know the later rows */
        job->recipe.soft_share = 0;
    TRY(family_of(search)->prepare(&search->context, member, split, job, error));
    job_seal(job);
    return SAEP_OK;
}

/* The members, or a student's teachers. The weightiest stands for all on the later rows. A residual
 * forest is tied to its bases as they were, so it is not trained again. */
static saep_status order_members(struct search *search, const struct ensemble *chosen,
                                 saep_error *error) {
    const struct problem *problem = search->context.problem;
    const struct teacher *teacher = search->context.candidates[chosen->ids[0]].teacher;
    const struct ensemble *ensemble = teacher ? &teacher->ensemble : chosen;
    const int refits = refit_pays(search, ensemble, teacher) ? ensemble->size : 0;
    const int checks = search->context.space->reads_members ? 0 : problem->later.split_count;
    TRY(reserve_orders(search, (size_t)refits + (size_t)checks, error));
    for (int place = 0; place < refits; place++)
        if (!member_of(search, ensemble, place)->design.base_count &&
            !member_of(search, ensemble, place)->design.once)
            TRY(order_again(search, ensemble->ids[place], ALL_ROWS, error));
    const int weightiest = ensemble->ids[ensemble_weightiest(ensemble)];
    const struct design *design = &search->context.candidates[weightiest].design;
    for (int i = 0; i < checks; i++)
        TRY(order_again(search, design->base_count ? design->bases->candidate : weightiest,
                        problem->held.split_count + i, error));
    return SAEP_OK;
}

static saep_status order_student(struct search *search, struct run *run, int index,
                                 saep_error *error) {
    struct candidate *student = &search->context.candidates[index];
    const struct problem *problem = search->context.problem;
    if (!student->teacher || !problem->holds_out ||
        (problem->held.split_count == 1 && !search->context.space->refits) ||
        (!view_is_shared(student->teacher->view) &&
         !all_refitted(search, &student->teacher->ensemble)))
        return SAEP_OK;
    bool fits;
    TRY(student_extend(search, run, student, &fits, error));
    if (!fits)
        return SAEP_OK;
    TRY(reserve_orders(search, 1, error));
    return order_again(search, index, ALL_ROWS, error);
}

saep_status plan_refit(struct search *search, struct run *run, saep_error *error) {
    SCOPED(frontier_free) struct frontier frontier;
    TRY(frontier_create(search, &search->selection, &search->targets, &frontier, error));
    if (frontier.count == 0)
        return FAIL(error, SAEP_BAD_DATA,
                    "every candidate within the budgets diverged; try a lower --rate");
    return search->phase == PHASE_REFIT
               ? order_members(search, frontier_choice(&frontier), error)
               : order_student(search, run, frontier_choice(&frontier)->ids[0], error);
}
