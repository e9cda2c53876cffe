/* Expected values are SciPy's. tests/cli/test_compare.py asks SciPy itself about whole studies. */
#include "base/status.h"
#include "study/distributions.h"
#include "study/ranking.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void assert_close(double found, double expected) {
    if (!(fabs(found - expected) <= 1e-9 * fabs(expected)))
        fail_msg("%.17g is not %.17g", found, expected);
}

static void tails(void **state) {
    (void)state;
    assert_close(tail_chi_square(0.3, 1), 0.583882420770365);
    assert_close(tail_chi_square(5, 2), 0.0820849986238988);
    assert_close(tail_chi_square(14.067, 7), 0.050002444680797654);
    assert_close(tail_chi_square(200, 7), 1.147781224014262e-39);
    assert_close(tail_chi_square(40, 55), 0.9358280028715458);
    assert_close(tail_fisher(1e-4, 1, 4), 0.9925001562458985);
    assert_close(tail_fisher(1, 1, 1), 0.5);
    assert_close(tail_fisher(7.7, 1, 4), 0.050079769152214175);
    assert_close(tail_fisher(1e8, 1, 4), 5.999999600000023e-16);
    assert_close(tail_fisher(2.1, 7, 77), 0.053366180702163715);
    assert_close(tail_fisher(0.6, 7, 77), 0.7540716437389559);
    assert_close(tail_fisher(1.05, 23, 9000), 0.3957730046320911);
    assert_close(normal_range_quantile(2, 0.05), 2.771807648699355);
    assert_close(normal_range_quantile(8, 0.05), 4.286309409349043);
    assert_close(normal_range_quantile(24, 0.05), 5.143851577247147);
}

static void paired_tests(void **state) {
    (void)state;
    const double a[] = {0.91, 0.93, 0.9, 0.95, 0.92}, b[] = {0.9, 0.93, 0.88, 0.92, 0.91};
    assert_close(paired_p(a, b, 5, 0), 0.05160595781117446);
    assert_close(paired_p(b, a, 5, 0), 0.05160595781117446);
    assert_close(paired_p(a, a, 5, 0), 1);
    assert_close(paired_p((double[]){7, 7, 7}, (double[]){4, 4, 4}, 3, 0), 0);
}

static void means_equal_to_nine_decimals_share_a_rank(void **state) {
    (void)state;
    double ranks[5];
    rank_values((double[]){0.1 + 0.2, 0.5, 0.3, 0.300000002, -1}, 5, ranks);
    assert_memory_equal(ranks, ((double[]){2.5, 5, 2.5, 4, 1}), sizeof ranks);
}

static void friedman_tests(void **state) {
    (void)state;
    const struct friedman tied =
        friedman_test((double[]){1, 2.5, 2.5, 4, 2, 1, 3, 4, 2, 2, 2, 4}, 3, 4);
    assert_close(tied.chi_square, 7.32);
    assert_close(tied.p, 0.06236833987892673);
    assert_close(tied.f, 2 * 7.32 / (9 - 7.32));

    const struct friedman single = friedman_test((double[]){1, 2, 3}, 1, 3);
    assert_close(single.p, 0.36787944117144245);
    assert_true(isnan(single.f_p));
    assert_close(single.critical_difference, 3.314493155398122);

    const struct friedman level = friedman_test((double[]){1.5, 1.5, 1.5, 1.5}, 2, 2);
    assert_true(level.p == 1 && level.f_p == 1);
    assert_true(friedman_test((double[]){1, 2, 1, 2}, 2, 2).f_p == 0);
}

static void wins_are_the_baselines(void **state) {
    (void)state;
    static const struct {
        double rival[3];
        enum verdict by_test, by_paper; /* where higher is better */
    } cases[] = {
        {{5, 7, 9}, VERDICT_TIE, VERDICT_TIE},  {{6, 8, 10}, VERDICT_LOSS, VERDICT_LOSS},
        {{4, 6, 8}, VERDICT_WIN, VERDICT_WIN},  {{8, 8, 8}, VERDICT_TIE, VERDICT_LOSS},
        {{1, 7, 10}, VERDICT_TIE, VERDICT_WIN}, {{4, 7, 13}, VERDICT_TIE, VERDICT_TIE},
    };
    double base[] = {5, 7, 9};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        double rival[] = {cases[i].rival[0], cases[i].rival[1], cases[i].rival[2]};
        struct trial trials[] = {{.values = {base, base}}, {.values = {rival, rival}}};
        const struct results results = {.methods.count = 2, .folds = 3, .trials = trials};
        const struct paired_test test = test_against_baseline(&results, 0, 1, QUANTITY_ACCURACY);
        assert_int_equal(test.verdicts[RULE_T_TEST], cases[i].by_test);
        assert_int_equal(test.verdicts[RULE_PAPER], cases[i].by_paper);
        assert_int_equal(test_against_baseline(&results, 0, 1, QUANTITY_SIZE).verdicts[RULE_T_TEST],
                         VERDICT_LOSS - cases[i].by_test);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tails),
        cmocka_unit_test(paired_tests),
        cmocka_unit_test(means_equal_to_nine_decimals_share_a_rank),
        cmocka_unit_test(friedman_tests),
        cmocka_unit_test(wins_are_the_baselines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
