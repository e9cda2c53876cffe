#include "model/history_json.h"
#include "study/ranking.h"

#include <math.h>

static json_t *real_or_null(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *members_json(const struct trial *trial, int folds, bool depths) {
    json_t *per_fold = json_array();
    for (int fold = 0; fold < folds; fold++) {
        const struct kept_member *kept = trial->kept[fold];
        json_t *list = json_array();
        for (int i = 0; i < (int)trial->values[QUANTITY_SIZE][fold]; i++)
            list = array_with(list, json_integer(depths ? kept[i].depth : kept[i].round));
        per_fold = array_with(per_fold, list);
    }
    return per_fold;
}

static json_t *trial_json(const struct results *results, int data, int index) {
    const struct method *method = &results->methods.items[index];
    const struct trial *trial = results_trial(results, data, index);
    json_t *entry = object_with(json_object(), "data", json_string(results->data[data].name));
    entry = object_with(entry, "method", json_string(method->name));
    entry = object_with(entry, "alpha", real_or_null(method->alpha));
    entry = object_with(entry, "ranked", json_boolean(method->ranked));
    for (int quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
        const struct quantity_kind *kind = quantity_kind(quantity);
        json_t *list = json_array();
        for (int fold = 0; fold < results->folds; fold++) {
            const double value = trial->values[quantity][fold];
            list = array_with(list,
                              kind->whole ? json_integer((json_int_t)value) : real_or_null(value));
        }
        entry = object_with(
            entry, results->data[data].regression ? kind->regression_key : kind->key, list);
    }
    entry = object_with(entry, "kept", members_json(trial, results->folds, false));
    return object_with(entry, "depths", members_json(trial, results->folds, true));
}

/* The entries that compare each method with the baseline. */
static json_t *with_duels(json_t *entry, const struct results *results,
                          const struct ranking *ranking) {
    json_t *tallies[RULE_COUNT] = {json_object(), json_object()}, *p_values = json_object();
    for (int i = 0; i < ranking->count; i++) {
        const struct standing *standing = &ranking->standings[i];
        if (standing->method == results->methods.baseline)
            continue;
        const char *name = results->methods.items[standing->method].name;
        for (int rule = 0; rule < RULE_COUNT; rule++) {
            json_t *counts = json_array();
            for (int verdict = 0; verdict < VERDICT_COUNT; verdict++)
                counts = array_with(counts, json_integer(standing->tallies[rule][verdict]));
            tallies[rule] = object_with(tallies[rule], name, counts);
        }
        json_t *list = json_array();
        for (int data = 0; data < results->data_count; data++) {
            const struct duel duel =
                results_duel(results, data, standing->method, ranking->quantity);
            list = array_with(list, real_or_null(duel.p));
        }
        p_values = object_with(p_values, name, list);
    }
    entry = object_with(entry, "win_tie_loss", tallies[RULE_T_TEST]);
    entry = object_with(entry, "win_tie_loss_paper", tallies[RULE_PAPER]);
    return object_with(entry, "t_test_p", p_values);
}

static json_t *ranking_json(const struct results *results, const struct ranking *ranking) {
    json_t *averages = json_object(), *sums = json_object();
    for (int i = 0; i < ranking->count; i++) {
        const struct standing *standing = &ranking->standings[i];
        const char *name = results->methods.items[standing->method].name;
        averages = object_with(averages, name, json_real(standing->rank_sum / results->data_count));
        sums = object_with(sums, name, json_real(standing->rank_sum));
    }
    const struct friedman *test = &ranking->friedman;
    json_t *entry = object_with(json_object(), "average_rank", averages);
    entry = object_with(entry, "aggregated_rank", sums);
    entry = object_with(entry, "friedman_chi_square", real_or_null(test->chi_square));
    entry = object_with(entry, "friedman_p", real_or_null(test->p));
    entry = object_with(entry, "iman_davenport_f", real_or_null(test->f));
    entry = object_with(entry, "iman_davenport_p", real_or_null(test->f_p));
    entry = object_with(entry, "critical_difference", real_or_null(test->critical_difference));
    return with_duels(entry, results, ranking);
}

static json_t *statistics_json(const struct results *results) {
    json_t *statistics = json_object();
    for (int quantity = 0; quantity < RANKED_QUANTITIES; quantity++) {
        struct ranking ranking;
        const bool ranked = ranking_create(results, quantity, &ranking, NULL) == SAEP_OK;
        statistics = object_with(statistics, quantity_kind(quantity)->key,
                                 ranked ? ranking_json(results, &ranking) : NULL);
        ranking_free(&ranking);
    }
    return statistics;
}

saep_status results_json(const struct results *results, json_t **json, saep_error *error) {
    json_t *entries = json_array(), *data_sets = json_array();
    for (int data = 0; data < results->data_count; data++) {
        const struct data_summary *summary = &results->data[data];
        json_t *entry = object_with(json_object(), "name", json_string(summary->name));
        entry = object_with(entry, "rows", json_integer((json_int_t)summary->rows));
        data_sets = array_with(data_sets,
                               object_with(entry, "regression", json_boolean(summary->regression)));
        for (int method = 0; method < results->methods.count; method++)
            entries = array_with(entries, trial_json(results, data, method));
    }
    json_t *jobs =
        object_with(json_object(), "asked", json_integer((json_int_t)results->jobs_asked));
    jobs = object_with(jobs, "distinct", json_integer((json_int_t)results->jobs_distinct));
    jobs = object_with(jobs, "trained", json_integer((json_int_t)results->jobs_trained));
    jobs = object_with(jobs, "reused", json_integer((json_int_t)results->jobs_reused));

    const struct method *baseline = &results->methods.items[results->methods.baseline];
    json_t *root = object_with(json_object(), "data_sets", data_sets);
    root =
        object_with(root, "complete", json_boolean(results->data_count == results->planned_count));
    root = object_with(root, "folds", json_integer(results->folds));
    root = object_with(root, "baseline", json_string(baseline->name));
    root = object_with(root, "options", option_list_to_json(&results->options));
    root = object_with(root, "jobs", jobs);
    root = object_with(root, "results", entries);
    *json = object_with(root, "statistics", statistics_json(results));
    return *json ? SAEP_OK : FAIL_MEMORY(error);
}
