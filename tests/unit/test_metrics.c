#include "base/random.h"
#include "task/task.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { ROWS = 4000 };

static void expect(const struct metrics *metrics, enum metric metric, double value) {
    assert_true(metrics->applies[metric] && fabs(metrics->values[metric] - value) < 1e-6);
}

static void classes_by_hand(void **state) {
    (void)state;
    const int32_t labels[] = {0, 1, 1, 0, LABEL_UNSEEN};
    const float probabilities[] = {0.8F, 0.2F, 0.5F, 0.5F, 0.1F, 0.9F, 0.5F, 0.5F, 1, 0};
    const struct targets targets = {.rows = 5, .classes = 2, .labels = labels};
    const size_t confusion[] = {2, 0, 1, 1};
    struct metrics metrics;
    assert_int_equal(metrics_measure(&targets, probabilities, true, &metrics, NULL), SAEP_OK);
    assert_int_equal(metrics.rows, 5);
    expect(&metrics, METRIC_ACCURACY, 0.6);
    expect(&metrics, METRIC_LOG_LOSS, -log(0.8 * 0.5 * 0.9 * 0.5 * 1e-7) / 5);
    expect(&metrics, METRIC_AUC, 5.5 / 6);
    assert_memory_equal(metrics.confusion, confusion, sizeof confusion);
    metrics_free(&metrics);

    const struct targets one_class = {.rows = 2, .classes = 2, .labels = labels + 1};
    assert_int_equal(metrics_baseline(&one_class, &metrics, NULL), SAEP_OK);
    expect(&metrics, METRIC_ACCURACY, 1);
    assert_true(isnan(metrics.values[METRIC_AUC]));
    metrics_free(&metrics);
}

static void values_by_hand(void **state) {
    (void)state;
    const float values[] = {1, 2, 5}, weights[] = {1, 2, 1}, predictions[] = {2, 2, 3};
    const struct targets targets = {
        .rows = 3, .values = values, .weights = weights, .task = TASK_REGRESSION};
    struct metrics metrics;
    assert_int_equal(metrics_measure(&targets, predictions, true, &metrics, NULL), SAEP_OK);
    expect(&metrics, METRIC_RMSE, sqrt(5.0 / 4));
    expect(&metrics, METRIC_MAE, 0.75);
    expect(&metrics, METRIC_R2, 1 - 5.0 / 9);
    for (size_t i = 0; i < RESIDUAL_BINS; i++)
        assert_int_equal(metrics.residuals[i], i == 4 || i == 10 || i == 13);
    metrics_free(&metrics);
    assert_int_equal(metrics_baseline(&targets, &metrics, NULL), SAEP_OK);
    expect(&metrics, METRIC_R2, 0);
    metrics_free(&metrics);
}

static void auc_counts_weighted_pairs(void **state) {
    (void)state;
    enum { FEW = 150 };
    int32_t labels[FEW];
    float scores[FEW][3], weights[FEW];
    struct random random = {1, 0};
    for (int row = 0; row < FEW; row++) {
        labels[row] = (int32_t)random_below(&random, 3);
        weights[row] = (float)random_below(&random, 4);
        for (int c = 0; c < 3; c++)
            scores[row][c] = (float)(random_below(&random, 6) + 2 * (c == labels[row])) / 8;
    }
    double mean = 0;
    for (int c = 0; c < 3; c++) {
        double won = 0, pairs = 0;
        for (int a = 0; a < FEW; a++)
            for (int b = 0; b < FEW; b++) {
                const double pair = labels[a] == c && labels[b] != c ? weights[a] * weights[b] : 0;
                won += pair * (scores[a][c] == scores[b][c] ? 0.5 : scores[a][c] > scores[b][c]);
                pairs += pair;
            }
        mean += won / pairs / 3;
    }
    struct metrics metrics;
    const struct targets targets = {FEW, 3, labels, NULL, weights, .task = TASK_MULTICLASS};
    assert_int_equal(metrics_measure(&targets, (const float *)scores, false, &metrics, NULL),
                     SAEP_OK);
    expect(&metrics, METRIC_AUC, mean);
    metrics_free(&metrics);
}

static void calibration_undoes_a_known_distortion(void **state) {
    (void)state;
    static int32_t labels[ROWS];
    static float logits[2 * ROWS], values[ROWS], outputs[ROWS];
    struct random random = {2, 0};
    for (size_t row = 0; row < ROWS; row++) {
        const double odds = 2 * random_normal(&random);
        labels[row] = random_uniform(&random) < 1 / (1 + exp(-odds));
        logits[2 * row + 1] = (float)(4 * odds);
        outputs[row] = (float)odds;
        values[row] = (float)(1.5 * odds + 3 + 0.1 * random_normal(&random));
    }
    struct targets targets = {.rows = ROWS, .classes = 2, .labels = labels};
    assert_float_equal(calibration_fit(&targets, logits).scale, 0.25, 0.02);
    const struct calibration line = calibration_fit(
        &(struct targets){.rows = ROWS, .values = values, .task = TASK_REGRESSION}, outputs);
    assert_float_equal(line.scale, 1.5, 0.01);
    assert_float_equal(line.shift, 3, 0.03);

    targets.rows = 30;
    for (size_t row = 0; row < targets.rows; row++)
        labels[row] = logits[2 * row + 1] > 0;
    const double all_right = calibration_fit(&targets, logits).scale;
    assert_true(all_right > 1 && all_right < 1.5);

    float pair[] = {1000, 1002};
    logits_to_probabilities(pair, 1, 2, 0.5);
    assert_float_equal(pair[1], 1 / (1 + exp(-1)), 1e-6);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(classes_by_hand),
                                       cmocka_unit_test(values_by_hand),
                                       cmocka_unit_test(auc_counts_weighted_pairs),
                                       cmocka_unit_test(calibration_undoes_a_known_distortion)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
