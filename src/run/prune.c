/* Applies a pruner to a finished ensemble, and keeps the account: steps, curve and metrics. */
#include "run/prune.h"

#include "base/json.h"
#include "base/memory.h"
#include "base/random.h"
#include "model/model.h"
#include "task/metrics_json.h"

#include <math.h>
#include <string.h>

/* The best ensemble of one size that the pruner passed through. */
struct point {
    bool reached;
    struct outcome selection, test;
    size_t steps; /* that led to it */
};

struct account {
    const struct pruning *pruning;
    struct selector_settings settings;
    struct selector *selector, *tester; /* `tester` holds the test rows, if any */
    struct ensemble everyone, scratch;
    double *scores;
    struct point *curve; /* by size */
    json_t *steps;
};

const char *score_kind_name(enum score_kind kind) {
    static const char *const NAMES[] = {"logits", "probabilities", "labels"};
    return NAMES[kind];
}

/* ---- Setting up ---- */

static bool has_equal_weights(const struct model *model) {
    for (int i = 1; model && i < model->member_count; i++)
        if (model->members[i].weight != model->members[0].weight)
            return false;
    return true;
}

static saep_status settle(const struct pruning *pruning, struct selector_settings *settings,
                          saep_error *error) {
    const saep_options *options = pruning->options;
    const int count = pruning->selection.count;
    *settings = options_selector_settings(options);
    settings->scores = pruning->scores;
    settings->finished = true;
    settings->keep = (int)option_number(options, "keep");
    if (!option_was_set(options, "weights"))
        settings->learned_weights = !has_equal_weights(pruning->model);
    if (!option_was_set(options, "prune-on") && pruning->scores == SCORES_LABELS)
        settings->prune_on = MEASURE_ERROR;
    if (!option_was_set(options, "objective") && pruning->scores == SCORES_LABELS)
        settings->objective = MEASURE_ERROR;
    if (settings->keep > count)
        return FAIL(error, SAEP_BAD_USAGE, "--keep is %d, but the ensemble has only %d member%s",
                    settings->keep, count, count == 1 ? "" : "s");
    return SAEP_OK;
}

static saep_status enrol(const struct evidence *evidence, const struct selector_settings *settings,
                         struct selector **selector, saep_error *error) {
    TRY(selector_create(&evidence->targets, settings, selector, error));
    for (int i = 0, id; i < evidence->count; i++)
        TRY(selector_add(*selector, evidence->members[i], &id, error));
    return SAEP_OK;
}

static saep_status account_open(struct account *account, saep_error *error) {
    const struct pruning *pruning = account->pruning;
    const int count = pruning->selection.count;
    TRY(settle(pruning, &account->settings, error));
    TRY(enrol(&pruning->selection, &account->settings, &account->selector, error));
    if (pruning->test.count)
        TRY(enrol(&pruning->test, &account->settings, &account->tester, error));
    TRY(ensemble_create(count, &account->everyone, error));
    TRY(ensemble_create(count, &account->scratch, error));
    account->everyone.size = count;
    for (int i = 0; i < count; i++) {
        account->everyone.ids[i] = i;
        account->everyone.weights[i] =
            pruning->model ? pruning->model->members[i].weight : 1.0 / count;
    }
    account->scores = NEW(double, (size_t)count);
    account->curve = NEW(struct point, (size_t)count + 1);
    account->steps = json_array();
    return account->scores && account->curve && account->steps ? SAEP_OK : FAIL_MEMORY(error);
}

static void account_close(struct account *account) {
    selector_free(account->selector);
    selector_free(account->tester);
    ensemble_free(&account->everyone);
    ensemble_free(&account->scratch);
    free(account->scores);
    free(account->curve);
    json_decref(account->steps);
}

/* ---- The account ---- */

static json_t *list_ids(const struct ensemble *ensemble) {
    json_t *list = json_array();
    for (int i = 0; i < ensemble->size; i++)
        list = array_with(list, json_integer(ensemble->ids[i]));
    return list;
}

static json_t *list_reals(const double *reals, int count) {
    json_t *list = json_array();
    for (int i = 0; i < count; i++)
        list = array_with(list, json_real(reals[i]));
    return list;
}

static json_t *index_or_null(int index) {
    return index < 0 ? json_null() : json_integer(index);
}

/* Takes `step` over, and completes it with the scores of the members. */
static saep_status add_step(struct account *account, json_t *step, const struct ensemble *members,
                            const double *scores, saep_error *error) {
    const bool failed = json_array_append_new(account->steps, step) != 0 ||
                        json_object_set_new(step, "members", list_ids(members)) != 0 ||
                        json_object_set_new(step, "scores", list_reals(scores, members->size)) != 0;
    return failed ? FAIL_MEMORY(error) : SAEP_OK;
}

static saep_status add_point(struct account *account, const struct ensemble *ensemble,
                             saep_error *error) {
    struct run *run = account->pruning->run;
    struct point point = {.reached = true, .steps = json_array_size(account->steps)};
    struct point *place = &account->curve[ensemble->size];
    TRY(selector_assess(account->selector, run, ensemble, &point.selection, error));
    run_advance(run, 1);
    if (place->reached && place->selection.loss <= point.selection.loss * (1 + 5e-7))
        return SAEP_OK;
    if (account->tester)
        TRY(selector_assess(account->tester, run, ensemble, &point.test, error));
    *place = point;
    return SAEP_OK;
}

/* ---- Pruning ---- */

static bool fits(void *context, const int *ids, int count) {
    const struct pruning *pruning = ((const struct account *)context)->pruning;
    const double most = option_number(pruning->options, "max-members");
    const struct constraint *more = &pruning->constraint;
    return (most == 0 || count <= most) && (!more->fits || more->fits(more->context, ids, count));
}

static saep_status remove_one(struct account *account, struct ensemble *ensemble, bool force,
                              struct prune_step *step, saep_error *error) {
    const uint64_t seed = hash_text(0, saep_options_get(account->pruning->options, "seed"));
    step->scores = account->scores;
    return selector_prune(account->selector, account->pruning->run, ensemble,
                          hash_mix(seed, (uint64_t)ensemble->size), force, step, error);
}

static saep_status prune_by_removal(struct account *account, struct ensemble *kept,
                                    saep_error *error) {
    struct ensemble *other = &account->scratch;
    const int keep = account->settings.keep;
    struct prune_step step = {0};
    double objective;
    run_stage(account->pruning->run, "pruning", 0, 1, (uint64_t)account->everyone.size);
    ensemble_copy(kept, &account->everyone);
    TRY(selector_weigh(account->selector, account->pruning->run, kept, &objective, error));
    TRY(add_point(account, kept, error));
    while (kept->size > MAX(keep, 1) && step.victim >= 0) {
        ensemble_copy(other, kept);
        TRY(remove_one(account, kept, keep || !fits(account, kept->ids, kept->size), &step, error));
        const int pruned = step.victim < 0 ? -1 : other->ids[step.victim];
        TRY(add_step(account,
                     json_pack("{so ss}", "pruned", index_or_null(pruned), "reason", step.reason),
                     other, account->scores, error));
        TRY(add_point(account, kept, error));
    }
    /* The rest of the curve shows what a smaller --keep would cost. */
    ensemble_copy(other, kept);
    while (other->size > 1 && strcmp(account->settings.pruner, "none") != 0) {
        TRY(remove_one(account, other, true, &step, error));
        TRY(add_point(account, other, error));
    }
    return SAEP_OK;
}

static saep_status see_growth(void *context, const struct ensemble *ensemble, int added,
                              const double *scores, saep_error *error) {
    struct account *account = context;
    if (added >= 0 || json_array_size(account->steps) == 0)
        TRY(add_step(account, json_pack("{sn so}", "pruned", "added", index_or_null(added)),
                     &account->everyone, scores, error));
    return add_point(account, ensemble, error);
}

static saep_status prune_by_choice(struct account *account, struct ensemble *kept,
                                   saep_error *error) {
    const struct pruning *pruning = account->pruning;
    const bool limited = pruning->constraint.fits || option_number(pruning->options, "max-members");
    run_stage(pruning->run, "choosing members", 0, 1, 0);
    selector_watch(account->selector, (struct watcher){see_growth, account});
    TRY(selector_choose(account->selector, pruning->run,
                        (struct constraint){limited ? fits : NULL, account}, kept, account->scores,
                        error));
    if (kept->size == 0)
        return SAEP_OK;
    /* Steps past the chosen ensemble were only for the curve. */
    struct point *point = &account->curve[kept->size];
    while (point->reached && !account->settings.learned_weights && !limited &&
           json_array_size(account->steps) > point->steps)
        (void)json_array_remove(account->steps, json_array_size(account->steps) - 1);
    point->reached = false;
    return add_point(account, kept, error);
}

static saep_status check_limits(struct account *account, const struct ensemble *kept,
                                saep_error *error) {
    if (kept->size >= MAX(account->settings.keep, 1) && fits(account, kept->ids, kept->size))
        return SAEP_OK;
    if (account->settings.keep)
        return FAIL(error, SAEP_OVER_LIMIT,
                    "%s found no %d members within the budget; lower --keep, or raise the budget",
                    account->settings.pruner, account->settings.keep);
    return FAIL(error, SAEP_OVER_LIMIT,
                "the last member that %s left is over the budget; raise that, or use --pruner "
                "greedy, which takes only what fits",
                account->settings.pruner);
}

/* ---- The report ---- */

static saep_status measure(const struct account *account, bool on_test,
                           const struct ensemble *ensemble, json_t **metrics, saep_error *error) {
    const struct pruning *pruning = account->pruning;
    const struct targets *targets = on_test ? &pruning->test.targets : &pruning->selection.targets;
    struct selector *selector = on_test ? account->tester : account->selector;
    double disagreement;
    TRY(run_check(pruning->run, error));
    TRY(selector_disagreement(selector, ensemble, &disagreement, NULL, error));
    float *outputs = NEW_FLOATS(targets->rows * (size_t)targets_outputs(targets));
    if (!outputs)
        return FAIL_MEMORY(error);
    selector_combine(selector, ensemble, outputs);
    if (targets->classes && pruning->scores == SCORES_LOGITS)
        logits_to_probabilities(outputs, targets->rows, targets->classes, 1);
    for (size_t row = 0; !targets->classes && pruning->model && row < targets->rows; row++)
        outputs[row] = CLAMP(outputs[row], pruning->model->low, pruning->model->high);
    const saep_status status = metrics_report(targets, outputs, metrics, error);
    free(outputs);
    TRY(status);
    if (json_object_set_new(*metrics, "size", json_integer(ensemble->size)) != 0 ||
        json_object_set_new(*metrics, "disagreement", json_real(disagreement)) != 0)
        return FAIL_MEMORY(error);
    return SAEP_OK;
}

static saep_status add_metrics(const struct account *account, bool on_test,
                               const struct ensemble *kept, json_t *object, saep_error *error) {
    for (int after = 0; after < 2; after++) {
        json_t *metrics = NULL;
        saep_status status =
            measure(account, on_test, after ? kept : &account->everyone, &metrics, error);
        if (status == SAEP_OK && json_object_set(object, after ? "after" : "before", metrics) != 0)
            status = FAIL_MEMORY(error);
        json_decref(metrics);
        TRY(status);
    }
    return SAEP_OK;
}

/* `rate` is NULL in regression. */
static json_t *with_outcome(json_t *item, const char *loss, const char *rate,
                            struct outcome outcome) {
    item = object_with(item, loss, isfinite(outcome.loss) ? json_real(outcome.loss) : json_null());
    return rate ? object_with(item, rate, json_real(outcome.error)) : item;
}

static json_t *curve_of(const struct account *account, int kept) {
    const bool classes = account->pruning->selection.targets.classes > 0;
    json_t *curve = json_array();
    for (int size = 1; size <= account->everyone.size; size++) {
        const struct point *point = &account->curve[size];
        if (!point->reached)
            continue;
        json_t *item = json_pack("{si sb}", "size", size, "kept", size == kept);
        item = with_outcome(item, "loss", classes ? "error" : NULL, point->selection);
        if (account->tester)
            item = with_outcome(item, "test_loss", classes ? "test_error" : NULL, point->test);
        curve = array_with(curve, item);
    }
    return curve;
}

static saep_status write_report(const struct account *account, const struct ensemble *kept,
                                json_t **report, saep_error *error) {
    const struct pruning *pruning = account->pruning;
    const struct schema *schema = pruning->schema;
    *report = json_pack("{ss ss ss so so sO so s[]}", "pruner", account->settings.pruner, "scores",
                        schema->class_count ? score_kind_name(pruning->scores) : "values",
                        "score_meaning", selector_score_meaning(account->selector), "kept",
                        list_ids(kept), "weights", list_reals(kept->weights, kept->size), "steps",
                        account->steps, "curve", curve_of(account, kept->size), "classes");
    if (!*report)
        return FAIL_MEMORY(error);
    for (int i = 0; i < schema->class_count; i++)
        if (json_array_append_new(json_object_get(*report, "classes"),
                                  json_string(schema->classes[i])) != 0)
            return FAIL_MEMORY(error);
    run_stage(pruning->run, "measuring", 0, 1, 0);
    TRY(add_metrics(account, false, kept, *report, error));
    if (!account->tester) {
        run_say(pruning->run, SAEP_EVENT_WARNING,
                "the members were chosen on these same rows, so the figures after pruning are "
                "optimistic; give --test for honest ones");
        return SAEP_OK;
    }
    if (json_object_set_new(*report, "test", json_object()) != 0)
        return FAIL_MEMORY(error);
    return add_metrics(account, true, kept, json_object_get(*report, "test"), error);
}

saep_status pruning_run(const struct pruning *pruning, struct ensemble *kept, json_t **report,
                        saep_error *error) {
    struct account account = {.pruning = pruning};
    *report = NULL;
    saep_status status = ensemble_create(pruning->selection.count, kept, error);
    if (status == SAEP_OK)
        status = account_open(&account, error);
    if (status == SAEP_OK)
        status = selector_removes(account.selector) ? prune_by_removal(&account, kept, error)
                                                    : prune_by_choice(&account, kept, error);
    if (status == SAEP_OK)
        status = check_limits(&account, kept, error);
    if (status == SAEP_OK)
        status = write_report(&account, kept, report, error);
    account_close(&account);
    if (status != SAEP_OK) {
        json_decref(*report);
        *report = NULL;
    }
    return status;
}
