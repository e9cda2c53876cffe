/* The study as a feed of jobs. tests/cli/test_compare.py checks its results. */
#include "base/random.h"
#include "study/forecast.h"
#include "study/study.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

enum { ROWS = 60, PIXELS = 16, FOLDS = 3, ROUNDS = 4, METHODS = 3 };

struct fixture {
    uint8_t pixels[ROWS * PIXELS];
    int32_t labels[ROWS];
    struct schema schema;
    struct dataset dataset;
    struct study_source source;
};

static struct study *start(struct fixture *fixture, const char *space, int folds_at_once) {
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
    struct study_settings settings = {.search = {.space = space,
                                                 .selector = {.alpha = 0.5, .tolerance = 1},
                                                 .rounds = ROUNDS,
                                                 .steps = 80,
                                                 .width = strcmp(space, "cnn") ? 4 : 16,
                                                 .select_on_training = true,
                                                 .optimizer = CHOICE_AUTOMATIC,
                                                 .activation = CHOICE_AUTOMATIC,
                                                 .precision = CHOICE_AUTOMATIC},
                                      .methods = "adanet,prs,pie.w",
                                      .folds = FOLDS,
                                      .folds_at_once = folds_at_once};
    fixture->source = (struct study_source){"stripes", &fixture->schema, &fixture->dataset};
    struct study *study = NULL;
    assert_int_equal(study_create(&settings, &study, NULL), SAEP_OK);
    assert_int_equal(study_start(study, NULL, &fixture->source, 1, NULL), SAEP_OK);
    return study;
}

/* Every job is said to have taken an hour, beside which selection is nothing. */
static void train(const struct feed *feed, struct run *run, const struct job *job) {
    struct job_result *result = NULL;
    const struct job_batch batch = batch_into(&job, 1, &result);
    assert_int_equal(cpu_run_jobs(run, &batch, NULL), SAEP_OK);
    result->seconds = 3600;
    feed->finish(feed->context, job, result);
    feed_settle(feed, run);
}

static size_t train_all(const struct feed *feed) {
    size_t count = 0;
    for (const struct job *job; (job = feed->take(feed->context)); count++)
        train(feed, NULL, job);
    return count;
}

/* Frees the study. */
static void assert_ended_as_alone(struct study *study) {
    struct fixture fixture;
    struct study *alone = start(&fixture, "mlp", 1);
    const struct feed feed = study_feed(alone, NULL);
    train_all(&feed);
    assert_int_equal(study_status(study, NULL), SAEP_OK);
    assert_int_equal(study_results(study)->data_count, 1);
    assert_int_equal(study_results(study)->jobs_distinct, study_results(alone)->jobs_distinct);
    for (int method = 0; method < METHODS; method++)
        for (int quantity = 0; quantity < QUANTITY_COUNT; quantity++)
            if (quantity != QUANTITY_SECONDS)
                assert_memory_equal(
                    results_trial(study_results(study), 0, method)->values[quantity],
                    results_trial(study_results(alone), 0, method)->values[quantity],
                    FOLDS * sizeof(double));
    study_free(alone);
    study_free(study);
}

static void no_fold_waits_for_another_folds_job(void **state) {
    (void)state;
    struct fixture fixture;
    struct study *study = start(&fixture, "mlp", 0);
    const struct feed feed = study_feed(study, NULL);
    const struct job *slow = feed.take(feed.context);
    const size_t meanwhile = train_all(&feed);
    assert_int_equal(study_results(study)->jobs_asked, (FOLDS - 1) * METHODS * 2 * ROUNDS);
    assert_int_equal(study_results(study)->jobs_distinct, meanwhile - 1);
    assert_int_equal(study_results(study)->data_count, 0);
    assert_true(feed.reads(feed.context, slow->examples->key));
    const uint64_t key = slow->examples->key;
    train(&feed, NULL, slow);
    train_all(&feed);
    assert_false(feed.reads(feed.context, key));
    assert_ended_as_alone(study);
}

static void each_method_is_charged_for_all_its_candidates(void **state) {
    (void)state;
    struct fixture fixture;
    struct study *study = start(&fixture, "mlp", 0);
    const struct feed feed = study_feed(study, NULL);
    const size_t trained = train_all(&feed);
    const struct results *results = study_results(study);
    for (int method = 0; method < METHODS; method++)
        for (int fold = 0; fold < FOLDS; fold++)
            assert_int_equal(results_trial(results, 0, method)->values[QUANTITY_SECONDS][fold] /
                                 3600,
                             2 * ROUNDS);
    assert_int_equal(results->jobs_asked, METHODS * FOLDS * 2 * ROUNDS);
    assert_int_equal(results->jobs_distinct, trained);
    assert_true(trained < results->jobs_asked);
    study_free(study);
}

struct dispatching {
    bool extends;
    int calls;
    size_t first_count;
};

static saep_status run_elsewhere(saep_jobs *jobs, size_t index, saep_error *error) {
    void *data, *job, *result;
    size_t lengths[3];
    saep_worker *worker;
    assert_true(saep_jobs_need_data(jobs, saep_jobs_data_key(jobs, index)));
    TRY(saep_jobs_data(jobs, index, &data, &lengths[0], error));
    TRY(saep_jobs_take(jobs, index, 1, &job, &lengths[1], error));
    assert_int_equal(saep_worker_borrow((char *)data + 1, lengths[0], &worker, NULL),
                     SAEP_BAD_USAGE);
    TRY(saep_worker_borrow(data, lengths[0], &worker, error));
    TRY(saep_worker_run(worker, job, lengths[1], 1, NULL, NULL, &result, &lengths[2], error));
    const saep_status status = saep_jobs_finish(jobs, index, result, lengths[2], error);
    saep_worker_free(worker);
    saep_free(data);
    saep_free(job);
    saep_free(result);
    return status;
}

static saep_status dispatch(saep_jobs *jobs, void *user, saep_error *error) {
    struct dispatching *dispatching = user;
    if (!dispatching->calls++)
        dispatching->first_count = saep_jobs_count(jobs);
    for (size_t next = 0, coming = 0; next < saep_jobs_count(jobs) || coming;) {
        if (next < saep_jobs_count(jobs))
            TRY(run_elsewhere(jobs, next++, error));
        if (dispatching->extends)
            TRY(saep_jobs_extend(jobs, 1, &coming, error));
    }
    void *bytes;
    size_t length;
    assert_int_equal(saep_jobs_take(jobs, 0, 1, &bytes, &length, NULL),
                     dispatching->extends ? SAEP_BAD_USAGE : SAEP_OK);
    saep_free(bytes);
    return SAEP_OK;
}

static void run_study(struct runner_settings settings, int threads, int folds_at_once) {
    struct fixture fixture;
    struct study *study = start(&fixture, "mlp", folds_at_once);
    struct runner *runner;
    assert_int_equal(runner_create(&settings, &runner, NULL), SAEP_OK);
    while (study_status(study, NULL) == SAEP_MORE) {
        SCOPED_HANDLE(run_end) struct run *run = NULL;
        assert_int_equal(run_start(&(struct run_settings){.threads = threads}, &run, NULL),
                         SAEP_OK);
        const struct feed feed = study_feed(study, run);
        assert_int_equal(feed_run(&feed, runner, run, NULL), SAEP_OK);
    }
    assert_int_equal(runner_counts(runner).trained, study_results(study)->jobs_distinct);
    runner_free(runner);
    assert_ended_as_alone(study);
}

static void threads_and_dispatchers_change_nothing(void **state) {
    (void)state;
    for (int threads = 1; threads <= 4; threads += 3)
        for (int at_once = 2; at_once <= FOLDS; at_once++) {
            struct dispatching in_batches = {0}, extending = {.extends = true};
            run_study((struct runner_settings){0}, threads, at_once);
            run_study((struct runner_settings){.dispatcher = dispatch, &in_batches}, threads,
                      at_once);
            run_study((struct runner_settings){.dispatcher = dispatch, &extending}, threads,
                      at_once);
            assert_int_equal(in_batches.first_count, 2 * at_once);
            assert_int_equal(in_batches.calls, at_once == FOLDS ? ROUNDS : 2 * ROUNDS);
            assert_int_equal(extending.calls, 1);
        }
}

static int note_fraction(const saep_event *event, void *fraction) {
    if (event->kind == SAEP_EVENT_PROGRESS)
        *(double *)fraction = event->fraction;
    return 0;
}

/* Later rounds of convolutions cost several times as much as the first. */
static void the_bar_allows_for_deeper_candidates(void **state) {
    (void)state;
    struct fixture fixture;
    struct study *study = start(&fixture, "cnn", 1);
    double shown = -1, first_round = 0, all = 0;
    SCOPED_HANDLE(run_end) struct run *run = NULL;
    assert_int_equal(
        run_start(&(struct run_settings){1, note_fraction, .user = &shown}, &run, NULL), SAEP_OK);
    const struct feed feed = study_feed(study, run);
    double shown_then = 0;
    int count = 0;
    for (const struct job *job; (job = feed.take(feed.context));) {
        all += job_cost(job);
        train(&feed, run, job);
        if (++count != 2)
            continue;
        usleep(60000); /* reports that follow another too soon are dropped */
        assert_false(run_cancelled(run));
        first_round = all;
        shown_then = shown;
    }
    assert_true(first_round / all < 0.7 / (FOLDS * ROUNDS));
    assert_float_equal(shown_then / (first_round / all), 1, 0.25);
    usleep(60000);
    assert_false(run_cancelled(run));
    assert_float_equal(shown, 1, 1e-6);
    study_free(study);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_fold_waits_for_another_folds_job),
        cmocka_unit_test(each_method_is_charged_for_all_its_candidates),
        cmocka_unit_test(threads_and_dispatchers_change_nothing),
        cmocka_unit_test(the_bar_allows_for_deeper_candidates),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
