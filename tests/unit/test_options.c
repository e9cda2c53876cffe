#include "kernels/bf16.h"
#include "options/settings.h"
#include "options/table.h"
#include "train/recipe.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static int create(void **state) {
    return saep_options_create((saep_options **)state, NULL);
}

static int release(void **state) {
    saep_options_free(*state);
    return 0;
}

static void set(saep_options *options, const char *name, const char *value) {
    saep_error error = {0};
    if (saep_options_set(options, name, value, &error) != SAEP_OK)
        fail_msg("%s", error.message);
}

static void the_table_agrees_with_itself(void **state) {
    for (size_t i = 0; i < option_count; i++) {
        const struct option *option = &option_table[i];
        assert_ptr_equal(option_find(option->name), option);
        assert_true(option->type == OPTION_SWITCH || option->value || option->choices);
        set(*state, option->name, option->fallback);
    }
    for (size_t i = 0; preset_at(i); i++)
        for (const struct preset_value *entry = preset_at(i)->values; entry->option; entry++) {
            set(*state, entry->option, entry->value);
            assert_string_equal(saep_options_get(*state, entry->option), entry->value);
        }
}

static void an_option_wins_over_its_preset_in_any_order(void **state) {
    set(*state, "rounds", "2");
    set(*state, "preset", "paper");
    set(*state, "batch", "16");
    assert_string_equal(saep_options_get(*state, "rounds"), "2");
    assert_string_equal(saep_options_get(*state, "batch"), "16");
    assert_string_equal(saep_options_get(*state, "steps"), "5000");
    set(*state, "rounds", NULL);
    assert_string_equal(saep_options_get(*state, "rounds"), "7");
    assert_null(saep_options_get(*state, "max-bytes"));
    assert_null(saep_options_get(*state, "no-such-option"));
}

static void equal_values_have_one_spelling(void **state) {
    static const char *const cases[][3] = {
        {"max-bytes", "64k", "65536"},
        {"max_bytes", "1M", "1048576"},
        {"max-bytes", "1.5 KiB", "1536"},
        {"max-bytes", "900B", "900"},
        {"steps", "5e3", "5000"},
        {"alpha", ".250", "0.25"},
        {"alpha", "-0", "0"},
        {"compact", "False", "false"},
        {"alpha", "0.30000000000000004", "0.30000000000000004"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        set(*state, cases[i][0], cases[i][1]);
        assert_string_equal(saep_options_get(*state, cases[i][0]), cases[i][2]);
    }
}

static void a_refusal_names_the_fix_and_changes_nothing(void **state) {
    static const char *const cases[][3] = {
        {"runds", "3", "did you mean --rounds?"},
        {"lr", "0.1", "did you mean --rate?"},
        {"pruner", "gredy", "did you mean greedy?"},
        {"weights", "x", "uniform or learned"},
        {"rounds", "0", "at least 1"},
        {"rounds", "2.5", "a whole number"},
        {"alpha", "1.5", "at most 1"},
        {"alpha", "nan", "a number"},
        {"alpha", "0x1", "a number"},
        {"alpha", "0,5", "a number"},
        {"rate", "0", "above 0"},
        {"steps", "1e400", "at most"},
        {"max-bytes", "64q", "64k"},
        {"compact", "maybe", "true or false"},
        {"target", "", "needs a value"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        saep_error error;
        assert_int_equal(saep_options_set(*state, cases[i][0], cases[i][1], &error),
                         SAEP_BAD_USAGE);
        if (!strstr(error.message, cases[i][2]))
            fail_msg("%s", error.message);
        assert_false(option_was_set(*state, cases[i][0]));
    }
}

static void choices_fill_the_right_enumerations(void **state) {
    static const char *const given[][2] = {
        {"optimizer", "rmsprop"},      {"activation", "sigmoid"}, {"precision", "int8"},
        {"task", "regression"},        {"decimal", "comma"},      {"header", "no"},
        {"date-order", "month-first"}, {"objective", "error"},    {"image-size", "8x12"},
    };
    struct search_settings search;
    assert_int_equal(options_search_settings(*state, &search, NULL), SAEP_OK);
    assert_int_equal(search.optimizer, CHOICE_AUTOMATIC);
    assert_int_equal(search.activation, CHOICE_AUTOMATIC);
    assert_int_equal(search.precision, CHOICE_AUTOMATIC);

    for (size_t i = 0; i < COUNT_OF(given); i++)
        set(*state, given[i][0], given[i][1]);
    assert_int_equal(options_search_settings(*state, &search, NULL), SAEP_OK);
    assert_int_equal(search.optimizer, OPTIMIZER_RMSPROP);
    assert_int_equal(search.activation, ACTIVATION_SIGMOID);
    assert_int_equal(search.precision, PRECISION_INT8);
    assert_int_equal(search.selector.objective, MEASURE_ERROR);
    struct read_settings reading;
    assert_int_equal(options_read_settings(*state, NULL, &reading, NULL), SAEP_OK);
    assert_int_equal(reading.roles.task, TASK_REGRESSION);
    assert_int_equal(reading.decimal, DECIMAL_COMMA);
    assert_int_equal(reading.header, HEADER_NO);
    assert_int_equal(reading.roles.date_order, DATES_MONTH_FIRST);
    assert_int_equal(reading.image.width, 12);
}

static void a_device_is_asked_for_bf16_whatever_the_processor(void **state) {
    struct search_settings search;
    set(*state, "device", "cuda");
    assert_int_equal(options_search_settings(*state, &search, NULL), SAEP_OK);
    assert_int_equal(search.bf16, BF16_OFF);
    set(*state, "bf16", "true");
    assert_int_equal(options_search_settings(*state, &search, NULL), SAEP_OK);
    assert_int_equal(search.bf16, BF16_DEVICE);
}

static void the_history_holds_what_decides_the_result(void **state) {
    static const char *const given[][2] = {
        {"preset", "paper"}, {"rounds", "7"},   {"max-bytes", "1k"},     {"threads", "3"},
        {"checkpoint", "c"}, {"test", "t.csv"}, {"validation", "v.csv"},
    };
    for (size_t i = 0; i < COUNT_OF(given); i++)
        set(*state, given[i][0], given[i][1]);
    struct search_settings search;
    struct option_list history = {0};
    assert_int_equal(options_search_settings(*state, &search, NULL), SAEP_OK);
    assert_false(search.select_on_training);
    assert_int_equal(options_record(*state, OF_FIT, &history, NULL), SAEP_OK);
    static const char *const expected[][2] = {{"select-on", "held-out"},
                                              {"preset", "paper"},
                                              {"max-bytes", "1024"},
                                              {"pruner", "pie"},
                                              {"seed", "0"}};
    assert_int_equal(history.count, COUNT_OF(expected));
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_string_equal(option_list_find(&history, expected[i][0]), expected[i][1]);
    option_list_free(&history);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, create, release)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_table_agrees_with_itself),
        TEST(an_option_wins_over_its_preset_in_any_order),
        TEST(equal_values_have_one_spelling),
        TEST(a_refusal_names_the_fix_and_changes_nothing),
        TEST(choices_fill_the_right_enumerations),
        TEST(a_device_is_asked_for_bf16_whatever_the_processor),
        TEST(the_history_holds_what_decides_the_result),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
