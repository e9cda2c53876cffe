/* From a search's ensemble to a model within the budgets. */
#include "search/estimate.h"

#include "base/memory.h"
#include "task/metrics_json.h"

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

static saep_status tell(struct model *model, const char *key, json_t *value, saep_error *error) {
    return json_object_set_new(model->history, key, value) == 0 ? SAEP_OK : FAIL_MEMORY(error);
}

static void calibrate(const struct search *search, struct model *model, float *outputs) {
    const struct problem *problem = search->context.problem;
    selector_combine(search->selection.selector, &search->selection.ensemble, outputs);
    const struct calibration calibration =
        search_calibration(search, &problem->held.targets, outputs);
    model->scale = (float)(calibration.scale * problem->spread);
    model->shift = (float)(calibration.shift * problem->spread + problem->centre);
    prediction_range(problem, member_at(search, 0)->design.view, &model->low, &model->high);
}

static saep_status tell_quality(const struct search *search, struct model *model,
                                saep_error *error) {
    const struct problem *problem = search->context.problem;
    const bool unseen = problem->holds_out || problem->rows > problem->train.count;
    struct metrics metrics = {0}, baseline = {0}, later = {0};
    saep_status status = estimate_held_out(search, &metrics, &baseline, error);
    if (status == SAEP_OK)
        status = tell(model, unseen ? "held_out" : "training", metrics_to_json(&metrics), error);
    if (status == SAEP_OK)
        status = tell(model, "baseline", metrics_to_json(&baseline), error);
    if (status == SAEP_OK && search->later_outputs)
        status = estimate_later(search, &later, error);
    if (status == SAEP_OK && later.rows)
        status = tell(model, "later", metrics_to_json(&later), error);
    metrics_free(&metrics);
    metrics_free(&baseline);
    metrics_free(&later);
    return status;
}

static saep_status tell_pairs(struct search *search, struct model *model, double *pairs,
                              saep_error *error) {
    TRY(selector_disagreement(search->selection.selector, &search->selection.ensemble,
                              &model->disagreement, pairs, error));
    json_t *matrix = json_array();
    int failed = 0;
    for (int i = 0; i < model->member_count; i++) {
        json_t *row = json_array();
        for (int k = 0; k < model->member_count; k++)
            failed |= json_array_append_new(row, json_real(*pairs++));
        failed |= json_array_append_new(matrix, row);
    }
    TRY(tell(model, "pairs", matrix, error));
    return failed ? FAIL_MEMORY(error) : SAEP_OK;
}

static saep_status write_history(struct search *search, struct model *model, saep_error *error) {
    const size_t rows = search->context.problem->held.targets.rows,
                 size = (size_t)model->member_count;
    float *outputs = NEW_FLOATS(rows * (size_t)output_count(&search->context));
    double *pairs = NEW(double, size *size);
    model->history = json_object();
    saep_status status = outputs && pairs && model->history ? SAEP_OK : FAIL_MEMORY(error);
    if (status == SAEP_OK && search->options)
        status = tell(model, "options", json_deep_copy(search->options), error);
    if (status == SAEP_OK)
        status = tell(model, "rounds", json_deep_copy(search->rounds), error);
    if (status == SAEP_OK)
        calibrate(search, model, outputs);
    if (status == SAEP_OK)
        status = tell_quality(search, model, error);
    if (status == SAEP_OK)
        status = tell_pairs(search, model, pairs, error);
    free(outputs);
    free(pairs);
    return status;
}

/* Drops the least useful part that is left; false once there is none. */
static bool shorten_history(json_t *history) {
    static const char *const PARTS[][2] = {
        {"baseline", "confusion"}, {"baseline", "residuals"}, {"later", "confusion"},
        {"later", "residuals"},    {"training", "confusion"}, {"training", "residuals"},
        {"rounds", "reason"},      {"pairs", NULL},           {"held_out", "confusion"},
        {"held_out", "residuals"}, {"rounds", NULL},          {"options", NULL},
        {"baseline", NULL},        {"training", NULL},        {"later", NULL},
        {"held_out", NULL}};
    for (size_t i = 0; i < COUNT_OF(PARTS); i++) {
        json_t *part = json_object_get(history, PARTS[i][0]);
        bool dropped = PARTS[i][1] ? json_object_del(part, PARTS[i][1]) == 0
                                   : json_object_del(history, PARTS[i][0]) == 0;
        for (size_t k = 0; PARTS[i][1] && k < json_array_size(part); k++)
            dropped |= json_object_del(json_array_get(part, k), PARTS[i][1]) == 0;
        if (dropped)
            return true;
    }
    return false;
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
    for (size_t bytes; limit;) {
        TRY(model_file_bytes(model, &bytes, error));
        if (bytes <= limit)
            break;
        if (!shorten_history(model->history))
            return FAIL(error, SAEP_OVER_LIMIT, "the model takes %zu bytes, over --max-bytes",
                        bytes);
    }
    return network_round(&model->network, model->precision, error);
}

static saep_status assemble(struct search *search, struct model *model, saep_error *error) {
    const struct problem *problem = search->context.problem;
    model->rows = problem->rows;
    TRY(schema_copy(problem->schema, &model->schema, error));
    const struct view *view = member_at(search, 0)->design.view;
    TRY(features_copy(&view_of_split(view, model_split(search))->encoding.features,
                      &model->features, error));
    TRY(model_start_network(model, error));
    TRY(gather_members(search, model, error));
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
