/* A search for pictures that is cancelled in the middle of a training, through saep.h alone. */
#include <saep.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

enum { ROWS = 64, SIDE = 6, PIXELS = SIDE * SIDE, PROGRESS_MICROSECONDS = 51000 };

static uint8_t pixels[ROWS][PIXELS];
static int32_t labels[ROWS];
static saep_error error;

#define OK(call) assert_int_equal(call, SAEP_OK)

static saep_data *make_pictures(void) {
    static const char *const NAMES[] = {"dark", "light"};
    saep_data *data;
    for (int row = 0; row < ROWS; row++) {
        labels[row] = row % 2;
        for (int i = 0; i < PIXELS; i++)
            pixels[row][i] = (uint8_t)(150 * labels[row] + (row * 31 + i * i * 7) % 100);
    }
    OK(saep_data_from_pixels(*pixels, ROWS, SIDE, SIDE, 1, &data, &error));
    OK(saep_data_set_labels(data, labels, ROWS, NAMES, 2, &error));
    return data;
}

/* Waiting out the time between two reports makes every step report, however fast the machine. */
static int cancel_after_some_steps(const saep_event *event, void *reports_left) {
    int *left = reports_left;
    if (event->kind != SAEP_EVENT_PROGRESS || *left <= 0 || strcmp(event->text, "searching") != 0)
        return 0;
    usleep(PROGRESS_MICROSECONDS);
    return event->fraction > 0 && --*left == 0;
}

struct file {
    void *bytes;
    size_t length;
};

static struct file finish(saep_search *search) {
    saep_status status;
    saep_model *model;
    struct file file;
    while ((status = saep_search_step(search, &error)) == SAEP_MORE) {
    }
    OK(status);
    OK(saep_search_model(search, &model, &error));
    OK(saep_model_to_bytes(model, &file.bytes, &file.length, &error));
    saep_model_free(model);
    saep_search_free(search);
    return file;
}

static void the_network_is_kept_and_the_search_is_not_disturbed(void **state) {
    (void)state;
    static const char *const OPTIONS[][2] = {
        {"rounds", "1"}, {"steps", "20"}, {"width", "4"}, {"threads", "1"}};
    saep_data *data = make_pictures(), *validation = make_pictures();
    saep_options *options;
    saep_search *search;
    saep_model *model;
    char *report;
    int reports_left = 0;
    saep_data_set_validation(data, validation);
    OK(saep_options_create(&options, &error));
    for (size_t i = 0; i < sizeof OPTIONS / sizeof *OPTIONS; i++)
        OK(saep_options_set(options, OPTIONS[i][0], OPTIONS[i][1], &error));
    saep_options_observe(options, cancel_after_some_steps, &reports_left);
    OK(saep_search_create(data, options, &search, &error));
    const struct file undisturbed = finish(search);

    OK(saep_search_create(data, options, &search, &error));
    reports_left = 6;
    assert_int_equal(saep_search_step(search, &error), SAEP_CANCELLED);
    OK(saep_search_model(search, &model, &error));
    OK(saep_search_report(search, model, &report, &error));
    assert_non_null(strstr(report, "stopped at 6"));
    float chances[ROWS][2];
    OK(saep_model_predict_pixels(model, ROWS, *pixels, 1, *chances, &error));
    for (int row = 0; row < ROWS; row++)
        assert_true(chances[row][labels[row]] > 0.5F);

    const struct file resumed = finish(search);
    assert_int_equal(resumed.length, undisturbed.length);
    assert_memory_equal(resumed.bytes, undisturbed.bytes, resumed.length);
    saep_free(resumed.bytes);
    saep_free(undisturbed.bytes);
    saep_free(report);
    saep_model_free(model);
    saep_options_free(options);
    saep_data_free(data);
    saep_data_free(validation);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_network_is_kept_and_the_search_is_not_disturbed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
