#include "study/ranking.h"

#include "base/memory.h"

/* Times a value, it makes lower better. */
static int direction(enum quantity quantity) {
    return quantity_kind(quantity)->higher_is_better ? -1 : 1;
}

struct paired_test test_against_baseline(const struct results *results, int data, int method,
                                         enum quantity quantity) {
    const double *base = results_trial(results, data, results->methods.baseline)->values[quantity];
    const double *rival = results_trial(results, data, method)->values[quantity];
    const struct moments a = moments_of(base, results->folds),
                         b = moments_of(rival, results->folds);
    const int order = direction(quantity) * compare_rounded(a.mean, b.mean);
    const enum verdict by_mean = order < 0 ? VERDICT_WIN : order > 0 ? VERDICT_LOSS : VERDICT_TIE;

    struct paired_test test = {
        .p = paired_p(base, rival, results->folds, 0),
        .corrected_p = paired_p(base, rival, results->folds, 1.0 / (results->folds - 1))};
    test.verdicts[RULE_T_TEST] = test.p < SIGNIFICANCE ? by_mean : VERDICT_TIE;
    test.verdicts[RULE_PAPER] =
        compare_rounded(a.deviation, b.deviation) == order ? by_mean : test.verdicts[RULE_T_TEST];
    return test;
}

static void rank_data_set(const struct results *results, int data, struct ranking *ranking,
                          double *means) {
    for (int i = 0; i < ranking->count; i++) {
        const struct trial *trial = results_trial(results, data, ranking->methods[i].method);
        means[i] = direction(ranking->quantity) *
                   moments_of(trial->values[ranking->quantity], results->folds).mean;
    }
    double *ranks = ranking->ranks + (size_t)data * (size_t)ranking->count;
    rank_values(means, ranking->count, ranks);
    for (int i = 0; i < ranking->count; i++) {
        struct method_rank *rank = &ranking->methods[i];
        const struct paired_test test =
            test_against_baseline(results, data, rank->method, ranking->quantity);
        rank->sum += ranks[i];
        rank->average = rank->sum / results->data_count;
        for (int rule = 0; rule < RULE_COUNT; rule++)
            rank->tallies[rule][test.verdicts[rule]]++;
    }
}

saep_status ranking_create(const struct results *results, enum quantity quantity,
                           struct ranking *ranking, saep_error *error) {
    const size_t room = (size_t)results->methods.count, cells = room * (size_t)results->data_count;
    *ranking = (struct ranking){.quantity = quantity,
                                .methods = NEW(struct method_rank, room),
                                .ranks = NEW(double, cells)};
    OWNED double *means = NEW(double, room);
    if (!ranking->methods || !ranking->ranks || !means)
        return FAIL_MEMORY(error);
    for (int method = 0; method < results->methods.count; method++)
        if (results->methods.items[method].ranked)
            ranking->methods[ranking->count++].method = method;
    for (int data = 0; data < results->data_count; data++)
        rank_data_set(results, data, ranking, means);
    ranking->friedman = friedman_test(ranking->ranks, results->data_count, ranking->count);
    return SAEP_OK;
}

void ranking_free(struct ranking *ranking) {
    free(ranking->methods);
    free(ranking->ranks);
    *ranking = (struct ranking){0};
}
