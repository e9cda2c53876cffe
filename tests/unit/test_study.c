/* The study as a state machine. tests/cli/test_compare.py checks its results. */
#include "base/random.h"
#include "study/study.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { ROWS = 60, PIXELS = 16, FOLDS = 3, ROUNDS = 4 };

struct fixture {
    uint8_t pixels[ROWS * PIXELS];
    int32_t labels[ROWS];
    struct schema schema;
    struct dataset dataset;
    struct study_source source;
};

static struct study *start(struct fixture *fixture, const char *methods, int folds_at_once) {
    static char *classes[] = {"a", "b"};
    static struct input input = {.name = "pixels", .kind = INPUT_IMAGE};
    struct random random = {1, 0};
    for (int i = 0; i < ROWS * PIXELS; i++) {
        fixture->labels[i / PIXELS] = i / PIXELS % 2;
        fixture->pixels[i] = (uint8_t)(random_below(&random, 200) + 50 * (i / PIXELS % 2 == i % 2));
    }
    fixture->schema = (struct schema){.classes = classes,
                                      .class_count = 2,
                                      .inputs = &input,
                                      .input_count = 1,
                                      .image = {4, 4, 1}};
    fixture->dataset =
        (struct dataset){.rows = ROWS,
                         .pixels = fixture->pixels,
                         .targets = {.rows = ROWS, .classes = 2, .labels = fixture->labels}};
    struct study_settings settings = {.search = {.space = "mlp",
                                                 .selector = {.alpha = 0.5, .tolerance = 1},
                                                 .rounds = ROUNDS,
                                                 .steps = 80,
                                                 .width = 4,
                                                 .select_on_training = true,
                                                 .optimizer = CHOICE_AUTOMATIC,
                                                 .activation = CHOICE_AUTOMATIC,
                                                 .precision = CHOICE_AUTOMATIC},
                                      .methods = methods,
                                      .folds = FOLDS,
                                      .folds_at_once = folds_at_once};
    fixture->source = (struct study_source){"stripes", &fixture->schema, &fixture->dataset};
    struct study *study = NULL;
    assert_int_equal(study_create(&settings, &study, NULL), SAEP_OK);
    assert_int_equal(study_start(study, NULL, &fixture->source, 1, NULL), SAEP_OK);
    return study;
}

/* Every job is said to have taken an hour, beside which selection is nothing. */
static saep_status finish(void *context, size_t index, struct job_result *result,
                          saep_error *error) {
    const struct job_batch *batch = context;
    result->seconds = 3600;
    return batch->finished(batch->context, index, result, error);
}

static saep_status step(struct study *study) {
    struct job_batch own = study_jobs(study);
    const struct job_batch batch = {
        .jobs = own.jobs, .count = own.count, .finished = finish, .context = &own};
    for (size_t i = 0; i < batch.count; i++)
        for (size_t other = 0; other < i; other++)
            assert_int_not_equal(batch.jobs[i]->key, batch.jobs[other]->key);
    assert_int_equal(cpu_run_jobs(NULL, &batch, NULL), SAEP_OK);
    return study_advance(study, NULL, NULL);
}

static void methods_share_a_batch_that_spans_the_folds_in_flight(void **state) {
    (void)state;
    for (int at_once = 1; at_once <= FOLDS; at_once++) {
        struct fixture fixture;
        struct study *study = start(&fixture, "adanet,prs,pie.w", at_once);
        assert_int_equal(study_jobs(study).count, 2 * at_once);
        assert_int_equal(study_advance(study, NULL, NULL), SAEP_BAD_USAGE);

        /* What the jobs leave of the bar is for testing the folds: a tenth of each. */
        double reached = 0, left = 0;
        for (saep_status status = SAEP_MORE; status != SAEP_OK;) {
            double from = 0, to = 0;
            study_progress(study, &from, &to);
            assert_true(from > reached - 1e-9 && to > from);
            assert_int_equal(study_results(study)->data_count, 0);
            left += from - reached;
            reached = to;
            status = step(study);
            assert_in_range(status, SAEP_OK, SAEP_MORE);
        }
        assert_true(reached < 0.99);
        assert_float_equal(left + 1 - reached, 0.1, 1e-6);
        assert_int_equal(study_jobs(study).count, 0);
        assert_int_equal(study_results(study)->data_count, 1);
        study_free(study);
    }
}

static void each_method_is_charged_for_all_its_candidates(void **state) {
    (void)state;
    struct fixture fixture;
    struct study *study = start(&fixture, "adanet,prs,pie.w", 0);
    while (step(study) == SAEP_MORE) {
    }
    const struct results *results = study_results(study);
    for (int method = 0; method < 3; method++)
        for (int fold = 0; fold < FOLDS; fold++)
            assert_int_equal(results_trial(results, 0, method)->values[QUANTITY_SECONDS][fold] /
                                 3600,
                             2 * ROUNDS);
    assert_int_equal(results->jobs_asked, 3 * FOLDS * 2 * ROUNDS);
    assert_true(results->jobs_distinct < results->jobs_asked);
    study_free(study);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(methods_share_a_batch_that_spans_the_folds_in_flight),
        cmocka_unit_test(each_method_is_charged_for_all_its_candidates),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
