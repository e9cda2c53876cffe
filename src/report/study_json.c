#include "model/history_json.h"
#include "report/reports.h"
#include "study/ranking.h"

static json_t *trial_json(const struct results *results, int data, int index) {
    const struct study_set *set = &results->data[data];
    const struct method *method = &results->methods.items[index];
    const struct trial *trial = results_trial(results, data, index);
    json_t *entry = json_pack("{ss ss so sb}", "data", set->name, "method", method->name, "alpha",
                              number_or_null(method->alpha), "ranked", method->ranked);
    for (int quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
        json_t *list = json_array();
        for (int fold = 0; fold < results->folds; fold++) {
            const double value = trial->values[quantity][fold];
            list = array_with(list, quantity_kind(quantity)->whole ? json_integer((json_int_t)value)
                                                                   : number_or_null(value));
        }
        entry = object_with(entry, quantity_key(quantity, set->schema.task), list);
    }
    json_t *rounds = json_array(), *depths = json_array();
    for (int fold = 0; fold < results->folds; fold++) {
        const struct kept_members *kept = &trial->kept[fold];
        rounds = array_with(rounds, array_of_integers(kept->rounds, (size_t)kept->count));
        depths = array_with(depths, array_of_integers(kept->depths, (size_t)kept->count));
    }
    return object_with(object_with(entry, "kept", rounds), "depths", depths);
}

static json_t *p_values_json(const struct results *results, int method, enum quantity quantity,
                             bool corrected) {
    json_t *list = json_array();
    for (int data = 0; data < results->data_count; data++) {
        const struct paired_test test = test_against_baseline(results, data, method, quantity);
        list = array_with(list, number_or_null(corrected ? test.corrected_p : test.p));
    }
    return list;
}

static json_t *ranking_json(const struct results *results, const struct ranking *ranking) {
    json_t *averages = json_object(), *sums = json_object();
    json_t *tallies[RULE_COUNT] = {json_object(), json_object()};
    json_t *p_values[] = {json_object(), json_object()};
    for (int i = 0; i < ranking->count; i++) {
        const struct method_rank *rank = &ranking->methods[i];
        const char *name = results->methods.items[rank->method].name;
        averages = object_with(averages, name, json_real(rank->average));
        sums = object_with(sums, name, json_real(rank->sum));
        if (rank->method == results->methods.baseline)
            continue;
        for (int rule = 0; rule < RULE_COUNT; rule++)
            tallies[rule] = object_with(tallies[rule], name,
                                        array_of_integers(rank->tallies[rule], VERDICT_COUNT));
        for (int corrected = 0; corrected < 2; corrected++)
            p_values[corrected] =
                object_with(p_values[corrected], name,
                            p_values_json(results, rank->method, ranking->quantity, corrected));
    }
    const struct friedman *test = &ranking->friedman;
    json_t *entry = json_pack("{so so}", "average_rank", averages, "aggregated_rank", sums);
    entry = object_with(entry, "friedman_chi_square", number_or_null(test->chi_square));
    entry = object_with(entry, "friedman_p", number_or_null(test->p));
    entry = object_with(entry, "iman_davenport_f", number_or_null(test->f));
    entry = object_with(entry, "iman_davenport_p", number_or_null(test->f_p));
    entry = object_with(entry, "critical_difference", number_or_null(test->critical_difference));
    entry = object_with(entry, "win_tie_loss", tallies[RULE_T_TEST]);
    entry = object_with(entry, "win_tie_loss_paper", tallies[RULE_PAPER]);
    entry = object_with(entry, "t_test_p", p_values[0]);
    return object_with(entry, "corrected_t_test_p", p_values[1]);
}

static json_t *statistics_json(const struct results *results) {
    json_t *statistics = json_object();
    for (int quantity = 0; quantity < RANKED_QUANTITIES; quantity++) {
        SCOPED(ranking_free) struct ranking ranking;
        const bool ranked = ranking_create(results, quantity, &ranking, NULL) == SAEP_OK;
        statistics = object_with(statistics, quantity_kind(quantity)->key,
                                 ranked ? ranking_json(results, &ranking) : NULL);
    }
    return statistics;
}

json_t *study_json(const struct results *results) {
    json_t *entries = json_array(), *sets = json_array();
    for (int data = 0; data < results->data_count; data++) {
        const struct study_set *set = &results->data[data];
        sets = array_with(sets, json_pack("{ss sI sb ss sI}", "name", set->name, "rows",
                                          (json_int_t)set->rows, "regression",
                                          !task_most_classes(set->schema.task), "loss",
                                          quantity_key(QUANTITY_LOSS, set->schema.task), "seed",
                                          (json_int_t)set->seed));
        for (int method = 0; method < results->methods.count; method++)
            entries = array_with(entries, trial_json(results, data, method));
    }
    json_t *jobs =
        json_pack("{sI sI sI sI}", "asked", (json_int_t)results->jobs_asked, "distinct",
                  (json_int_t)results->jobs_distinct, "trained", (json_int_t)results->jobs_trained,
                  "reused", (json_int_t)results->jobs_reused);
    return json_pack("{so sb si ss so so so so}", "data_sets", sets, "complete",
                     results->data_count == results->planned_count, "folds", results->folds,
                     "baseline", results->methods.items[results->methods.baseline].name, "options",
                     option_list_to_json(&results->options), "jobs", jobs, "results", entries,
                     "statistics", statistics_json(results));
}
