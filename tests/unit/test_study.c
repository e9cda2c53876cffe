/* The study as a state machine. tests/cli/test_compare.py checks its results. */
#include "base/random.h"
#include "data/table/names.h"
#include "study/results.h"
#include "train/backend.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { ROWS = 60, PIXELS = 16, FOLDS = 3, ROUNDS = 4 };

struct fixture {
    uint8_t pixels[ROWS * PIXELS];
    int32_t labels[ROWS];
    struct schema schema;
    struct dataset dataset;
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
                                      .folds = FOLDS,
                                      .folds_at_once = folds_at_once};
    assert_int_equal(list_parse(methods, &settings.methods, NULL), SAEP_OK);
    const struct study_source source = {"stripes", &fixture->schema, &fixture->dataset};
    struct study *study = NULL;
    assert_int_equal(
        study_create(NULL, &source, 1, &settings, &(struct option_list){0}, &study, NULL), SAEP_OK);
    words_free(&settings.methods);
    return study;
}

/* Every job is said to have taken an hour, beside which selection is nothing. */
static saep_status tell(void *study, size_t index, struct job_result *result, saep_error *error) {
    (void)error;
    result->seconds = 3600;
    study_tell(study, index, result);
    job_result_release(result);
    return SAEP_OK;
}

static saep_status step(struct study *study) {
    struct job_batch batch = {.finished = tell, .context = study};
    batch.count = study_jobs(study, &batch.jobs);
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
        const struct job *const *jobs = NULL;
        assert_int_equal(study_jobs(study, &jobs), 2 * at_once);
        assert_false(study_was_told(study, 0));
        assert_int_equal(study_advance(study, NULL, NULL), SAEP_BAD_USAGE);

        double reached = 0;
        for (saep_status status = SAEP_MORE; status != SAEP_OK;) {
            double from = 0, to = 0;
            study_progress(study, &from, &to);
            assert_float_equal(from, reached, 1e-6);
            assert_int_equal(study_results(study)->data_count, 0);
            reached = to;
            status = step(study);
            assert_in_range(status, SAEP_OK, SAEP_MORE);
        }
        assert_float_equal(reached, 1, 1e-6);
        assert_int_equal(study_jobs(study, &jobs), 0);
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
