/* Sparse rows become a column for each index, or one column of their entries. */
#include "base/random.h"
#include "io/tables/sparse.h"
#include "table_checks.h"

#include <stdio.h>

static const char *cell(const struct raw *raw, size_t column, size_t row) {
    static char spare[SPELLING_SIZE];
    return column_text(&raw->table->columns[column], row, spare);
}

/* The first row has the indexes from 1 to `indexes`. */
static const char *libsvm_file(const char *name, int indexes, const char *more_rows) {
    struct buffer text = {0};
    buffer_text(&text, "1");
    for (int i = 1; i <= indexes; i++)
        buffer_print(&text, " %d:1", i);
    buffer_print(&text, "\n%s", more_rows);
    const char *path = scratch_text(name, text.bytes);
    buffer_free(&text);
    return path;
}

static void libsvm_is_one_column_past_the_limit(void **state) {
    (void)state;
    const struct read_settings settings = {0};
    const char *rows = "0 9:1e-3 2:-2.50 5:0 9:+4 7:nan 3:1e99 # note\n1\n";
    struct raw raw;
    assert_int_equal(
        load_path(libsvm_file("a", WIDEST_DENSE, rows), &settings, NULL, &raw, NULL, NULL), 0);
    assert_int_equal(raw.table->column_count, WIDEST_DENSE + 1);
    assert_string_equal(cell(&raw, 8, 1), "4");
    raw_free(&raw);

    assert_int_equal(
        load_path(libsvm_file("a", WIDEST_DENSE + 1, rows), &settings, NULL, &raw, NULL, NULL), 0);
    const struct column *column = raw.table->columns;
    assert_int_equal(raw.table->column_count, 2);
    assert_string_equal(column->name, "features");
    assert_true(column->sparse && column->as_text && column->verbatim);
    assert_string_equal(cell(&raw, 0, 1), "2:-2.5 9:4");
    assert_string_equal(cell(&raw, 0, 2), "");
    assert_string_equal(cell(&raw, 1, 2), "1");
    raw_free(&raw);

    EXPECT(account_of_file(libsvm_file("a", WIDEST_DENSE + 1, "0 16777216:1\n"), &settings), "",
           "line 2: the index 16777216 is past the limit");
    EXPECT(account_of_file(libsvm_file("a", WIDEST_DENSE + 1, "0 1:1\n0 1:1\n0 5:x\n"), &settings),
           "", "line 4 ('0 5:x')");
}

static void a_narrow_test_part_follows_the_training_part(void **state) {
    (void)state;
    libsvm_file("set/train.svm", WIDEST_DENSE + 1, "0 1:2\n");
    scratch_text("set/test.svm", "0 30:0.25 99999999:1\n");
    struct raw first, test;
    assert_int_equal(
        load_path(scratch_path("set"), &(struct read_settings){0}, NULL, &first, &test, NULL), 0);
    assert_true(test.table->columns[0].sparse);
    assert_string_equal(cell(&test, 0, 0), "30:0.25");
    raw_free(&first);
    raw_free(&test);
}

static void a_model_with_an_input_for_each_index_keeps_them(void **state) {
    (void)state;
    enum { INPUTS = WIDEST_DENSE + 50 };
    static char names[INPUTS][SPELLING_SIZE];
    static struct input inputs[INPUTS];
    for (int i = 0; i < INPUTS; i++) {
        (void)snprintf(names[i], SPELLING_SIZE, "feature_%d", i + 1);
        inputs[i] = (struct input){names[i], .kind = INPUT_NUMBER};
    }
    const struct schema schema = {.inputs = inputs, .input_count = INPUTS};
    struct raw raw;
    assert_int_equal(load_path(libsvm_file("a", INPUTS, "0 2090:0.5\n"),
                               &(struct read_settings){.schema = &schema}, NULL, &raw, NULL, NULL),
                     SAEP_OK);
    assert_string_equal(raw.table->columns[2089].name, "feature_2090");
    assert_string_equal(cell(&raw, 2089, 1), "0.5");
    raw_free(&raw);
}

static void a_matrix_sums_repeats(void **state) {
    (void)state;
    const int64_t starts[] = {0, 6, 6, 8};
    const int32_t indexes[] = {2, 0, 2, 1, 1, 3, 3, 0};
    const double values[] = {0.25, 1200, 0.5, 1, -1, NAN, 1e-30, -0.001};
    struct sparse_matrix matrix = {starts, indexes, values, 3, SPARSE_INDEX_LIMIT};
    struct raw raw;
    assert_int_equal(load_sparse(&matrix, &raw, NULL), SAEP_OK);
    assert_string_equal(cell(&raw, 0, 0), "0:1200 2:0.75");
    assert_string_equal(cell(&raw, 0, 1), "");
    assert_string_equal(cell(&raw, 0, 2), "0:-0.001 3:1e-30");
    raw_free(&raw);
    matrix.columns = 4;
    assert_int_equal(load_sparse(&matrix, &raw, NULL), SAEP_OK);
    assert_string_equal(raw.table->columns[2].name, "column_3");
    assert_string_equal(cell(&raw, 2, 0), "0.75");
    assert_string_equal(cell(&raw, 2, 1), "0");
    assert_string_equal(cell(&raw, 3, 0), "");
    raw_free(&raw);
}

static void a_broken_matrix_names_its_row(void **state) {
    (void)state;
    const int32_t indexes[] = {0, 5, -1};
    const double values[] = {1, 1, 1};
    const struct {
        int64_t starts[3];
        size_t columns;
        const char *said;
    } cases[] = {{{0, 2, 1}, 9, "row 1 of the sparse matrix has the entries from 2 up to 1"},
                 {{0, 1, 2}, 5, "row 1 of the sparse matrix has the index 5"},
                 {{0, 2, 3}, 9999, "has the index -1"},
                 {{0, 0, 0}, 0, "no columns"},
                 {{0, 1, 2}, SPARSE_INDEX_LIMIT + 1, "past the limit"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        saep_data *data;
        saep_error error;
        assert_int_not_equal(saep_data_from_sparse(cases[i].starts, indexes, values, 2,
                                                   cases[i].columns, &data, &error),
                             SAEP_OK);
        assert_null(data);
        assert_non_null(strstr(error.message, cases[i].said));
    }
}

static void every_float_comes_back(void **state) {
    (void)state;
    SCOPED(sparse_row_free) struct sparse_row row = {0};
    SCOPED(column_free) struct column column = {0};
    sparse_declare(&column);
    for (uint64_t turn = 0; turn < 50000; turn++) {
        const uint32_t bits = (uint32_t)hash_mix(1, turn);
        float value;
        memcpy(&value, &bits, sizeof value);
        if (!isfinite(value))
            continue;
        assert_true(sparse_row_add(&row, 7, value) &&
                    sparse_row_store(&row, REPEATS_ADD_UP, &column));
        char spare[SPELLING_SIZE];
        const char *text = column_text(&column, column.rows - 1, spare);
        assert_true((float)strtod(text + strlen("7:"), NULL) == value);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(libsvm_is_one_column_past_the_limit),
        cmocka_unit_test(a_narrow_test_part_follows_the_training_part),
        cmocka_unit_test(a_model_with_an_input_for_each_index_keeps_them),
        cmocka_unit_test(a_matrix_sums_repeats),
        cmocka_unit_test(a_broken_matrix_names_its_row),
        cmocka_unit_test(every_float_comes_back)};
    return cmocka_run_group_tests(tests, NULL, scratch_remove);
}
