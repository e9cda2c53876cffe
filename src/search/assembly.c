/* From a search's ensemble to a model within the budgets. */
#include "search/estimate.h"

#include "base/memory.h"

/* The split whose encoding the model has. */
static int model_split(const struct search *search) {
    for (int place = 0; place < search->selection.ensemble.size; place++)
        if (!member_at(search, place)->refit)
            return 0;
    return ALL_ROWS;
}

/* Of a member's networks, those that read the model's encoding. */
static int network_count(const struct search *search, const struct candidate *member) {
    return view_is_shared(member->design.view)
               ? search->context.problem->held.split_count + (member->refit != NULL)
               : 1;
}

/* Best first: the one trained on all rows, then the folds'. */
static const struct job_result *result_of(const struct search *search,
                                          const struct candidate *member, int index) {
    const bool refit =
        member->refit && (view_is_shared(member->design.view) || model_split(search) == ALL_ROWS);
    return refit && index == 0 ? member->refit : member->results[index - refit];
}

/* Every member gets one network; what is left buys more, where each lowers the variance most. */
static void count_heads(const struct search *search, struct model *model) {
    struct spending spending = {0};
    for (int place = 0; place < model->member_count; place++) {
        model->members[place].head_count = 1;
        spending = spend(spending, member_at(search, place)->size);
    }
    for (;;) {
        int best = -1;
        double best_gain = 0;
        spending.members = 0; /* more networks make no more members */
        for (int place = 0; place < model->member_count; place++) {
            const struct candidate *member = member_at(search, place);
            const int heads = model->members[place].head_count;
            const double weight = search->selection.ensemble.weights[place];
            const double gain =
                (weight * weight + 1e-12) / heads / (heads + 1) / member->size.bytes;
            if (heads < network_count(search, member) && gain > best_gain &&
                budget_allows(&search->budget, spend(spending, member->size), 1)) {
                best = place;
                best_gain = gain;
            }
        }
        if (best < 0)
            return;
        model->members[best].head_count++;
        spending = spend(spending, member_at(search, best)->size);
    }
}

static saep_status gather_members(const struct search *search, struct model *model,
                                  saep_error *error) {
    model->members = NEW(struct member, (size_t)search->selection.ensemble.size);
    if (!model->members)
        return FAIL_MEMORY(error);
    model->member_count = search->selection.ensemble.size;
    count_heads(search, model);
    for (int place = 0; place < model->member_count; place++) {
        const struct candidate *candidate = member_at(search, place);
        struct member *member = &model->members[place];
        *member = (struct member){candidate->round,
                                  candidate->design.depth,
                                  text_copy(candidate->design.name),
                                  search->selection.ensemble.weights[place],
                                  NEW(int, (size_t)member->head_count),
                                  member->head_count};
        if (!member->architecture || !member->heads)
            return FAIL_MEMORY(error);
        for (int i = 0; i < member->head_count; i++)
            TRY(family_of(search)->store(result_of(search, candidate, i), candidate->sharpness,
                                         model, &member->heads[i], error));
    }
    return SAEP_OK;
}

static saep_status calibrate(const struct search *search, struct model *model, saep_error *error) {
    const struct problem *problem = search->context.problem;
    float *outputs =
        NEW_FLOATS(problem->held.targets.rows * (size_t)output_count(&search->context));
    if (!outputs)
        return FAIL_MEMORY(error);
    selector_combine(search->selection.selector, &search->selection.ensemble, outputs);
    const struct calibration calibration =
        search_calibration(search, &problem->held.targets, outputs);
    model->scale = (float)(calibration.scale * problem->spread);
    model->shift = (float)(calibration.shift * problem->spread + problem->centre);
    prediction_range(problem, member_at(search, 0)->design.view, &model->low, &model->high);
    free(outputs);
    return SAEP_OK;
}

static saep_status estimate_quality(const struct search *search, struct metrics *quality,
                                    saep_error *error) {
    const struct problem *problem = search->context.problem;
    const bool unseen = problem->holds_out || problem->rows > problem->train.count;
    TRY(estimate_held_out(search, &quality[unseen ? QUALITY_HELD_OUT : QUALITY_TRAINING],
                          &quality[QUALITY_BASELINE], error));
    return search->later_outputs ? estimate_later(search, &quality[QUALITY_LATER], error) : SAEP_OK;
}

static saep_status write_history(struct search *search, struct model *model, saep_error *error) {
    TRY(history_copy(search->history, &model->history, error));
    struct history *history = model->history;
    TRY(estimate_quality(search, history->quality, error));
    history->pair_size = (size_t)model->member_count;
    history->pairs = NEW(double, (history->pair_size * history->pair_size));
    if (!history->pairs)
        return FAIL_MEMORY(error);
    return selector_disagreement(search->selection.selector, &search->selection.ensemble,
                                 &model->disagreement, history->pairs, error);
}

/* Where the precision is ours to choose, bytes left over go to a higher one. */
static saep_status raise_precision(const struct search *search, struct model *model,
                                   saep_error *error) {
    const struct search_settings *settings = &search->settings;
    if (settings->precision != CHOICE_AUTOMATIC || settings->max_latency_us > 0)
        return SAEP_OK;
    for (model->precision = PRECISION_F32; model->precision < search->budget.precision;
         model->precision++) {
        size_t bytes;
        TRY(model_file_bytes(model, &bytes, error));
        if (bytes <= settings->max_bytes)
            break;
    }
    return SAEP_OK;
}

static saep_status meet_budget(const struct search *search, struct model *model,
                               saep_error *error) {
    const size_t limit = search->budget.file_bytes;
    model->precision = search->budget.precision;
    TRY(raise_precision(search, model, error));
    for (size_t bytes, step = 0; limit; step++) {
        TRY(model_file_bytes(model, &bytes, error));
        if (bytes <= limit)
            break;
        if (!history_shorten(model->history, step))
            return FAIL(error, SAEP_OVER_LIMIT, "the model takes %zu bytes, over --max-bytes",
                        bytes);
    }
    return network_round(&model->network, model->precision, error);
}

static saep_status assemble(struct search *search, struct model *model, saep_error *error) {
    const struct problem *problem = search->context.problem;
    model->rows = problem->rows;
    model->skips_other_classes = search->settings.skips_other_classes;
    TRY(schema_copy(problem->schema, &model->schema, error));
    const struct view *view = member_at(search, 0)->design.view;
    TRY(features_copy(&view_of_split(view, model_split(search))->encoding.features,
                      &model->features, error));
    TRY(model_start_network(model, error));
    TRY(gather_members(search, model, error));
    TRY(calibrate(search, model, error));
    TRY(write_history(search, model, error));
    return meet_budget(search, model, error);
}

saep_status search_model(struct search *search, struct model **model, saep_error *error) {
    if (search->selection.ensemble.size == 0)
        return FAIL(error, SAEP_CANCELLED, "interrupted before the first member was trained");
    struct model *made = NEW(struct model, 1);
    if (!made)
        return FAIL_MEMORY(error);
    const saep_status status = assemble(search, made, error);
    if (status == SAEP_OK)
        *model = made;
    else
        model_free(made);
    return status;
}
