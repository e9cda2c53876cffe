/* What columns and targets are taken for, and how new rows meet a schema. */
#include "base/random.h"
#include "table_checks.h"

#include <stdio.h>

/* `format` makes a row from its number (1$), a scattered number (2$) and its class (3$). */
static const struct account *of_rows(const char *header, const char *format, int rows,
                                     const struct read_settings *settings) {
    struct buffer text = {0};
    buffer_print(&text, "%s\n", header);
    for (int row = 0; row < rows; row++) {
        const int values[] = {row, 100 + row * 7919 % 100003,
                              (int)(hash_mix(3, (uint64_t)row) % 2)};
        for (const char *at = format; *at; at++) {
            if (at[1] == '$')
                buffer_print(&text, "%d", values[*at++ - '1']);
            else
                buffer_add(&text, at, 1);
        }
        buffer_text(&text, "\n");
    }
    const struct account *account = account_of_text(text.bytes, settings);
    buffer_free(&text);
    return account;
}

static void only_useless_columns_are_left_out(void **state) {
    (void)state;
    const struct account *account = of_rows("row_no,order_id,code,weight,day,same,none,y",
                                            "1$,90000000002$,c2$,2$,1$,k,,3$", 40, NULL);
    EXPECT(account, "", "numbers (2): weight, day\n");
    EXPECT(account, "", "in every row (2): order_id, code\n");
    EXPECT(account, "", "row counters (1): row_no\n");
    EXPECT(account, "", "constant (1): same\n");
    EXPECT(account, "", "empty (1): none\n");
    EXPECT(of_rows("only,y", "1$,3$", 40, NULL), "only: number 0 1 2", NULL);
    EXPECT(account_of_text("shop_id,y\n7,a\n7,b\n8,a\n", NULL), "shop_id: number 7 7 8", NULL);
    EXPECT(account_of_text("x,y\n1,a\n1,b\n", NULL), "", "no column is left");
    EXPECT(account_of_text("n,x,y\na,1,a\nb,2,b\nc,3,a\nTotal,6,z\n", NULL), "x: number 1 2 3\n",
           "row of totals");
}

static void slips_do_not_change_a_kind(void **state) {
    (void)state;
    EXPECT(account_of_text("x,y\n1,a\n2,b\nabout 3,a\n4,b\n", NULL), "x: number 1 2 - 4",
           "1 value that is not a number, such as 'about 3'");
    EXPECT(account_of_text("x,y\n1,a\n-inf,b\n1e39,a\n4,b\n", NULL), "x: number 1 - - 4",
           "2 values infinite");
    EXPECT(account_of_text("x,y\n02,a\n3+,b\n02,a\n3+,b\n", NULL), "x: category 02 3+ 02", NULL);
    EXPECT(account_of_text("x,y\nRosé,a\nRose,b\n", NULL), "", "'Rose' and 'Rosé' in x count");
    EXPECT(of_rows("x,z,y", "2$ mm,2$,3$", 20, NULL), "", "have a unit, as in '100 mm'");
}

static void levels_are_the_frequent_values(void **state) {
    (void)state;
    EXPECT(account_of_text("x,y\na,1\naa,11\nA,1\na,11\n", NULL), "y: classes 1 11 1 11", NULL);
    struct buffer text = {0};
    buffer_text(&text, "x,y\n");
    for (int value = 0; value < 6000; value++) /* 1000 come twice, 904 three times, 4096 four */
        for (int row = 0; row < 2 + (value >= 1000) + (value >= 1904); row++)
            buffer_print(&text, "v%d,%d\n", value, row % 2);
    struct raw raw;
    struct schema schema;
    struct dataset dataset;
    assert_int_equal(load_path(scratch_text("t", text.bytes), WITH(), NULL, &raw, NULL, NULL), 0);
    assert_int_equal(raw_infer(&raw, &WITH()->roles, NULL, &schema, &dataset, NULL), SAEP_OK);
    assert_int_equal(schema.inputs[0].level_count, 5000);
    assert_string_equal(schema.inputs[0].levels[0], "v1000");
    dataset_free(&dataset);
    schema_free(&schema);
    assert_int_equal(
        raw_infer(&raw, &WITH(.roles.max_bytes = 65536)->roles, NULL, &schema, &dataset, NULL),
        SAEP_OK);
    assert_in_range(schema.inputs[0].level_count, 1000, 1200);
    assert_string_equal(schema.inputs[0].levels[0], "v1904");
    dataset_free(&dataset);
    schema_free(&schema);
    raw_free(&raw);
    buffer_free(&text);
}

static void day_and_month_are_not_guessed_silently(void **state) {
    (void)state;
    const char *unsure = "d,y\n01/02/2024,a\n03/04/2024,b\n";
    const char *european = "d,y\n01/02/2024,a\n13/04/2024,b\n";
    EXPECT(account_of_text(unsure, NULL), "d: date 2024-01-02", "cannot be told apart");
    EXPECT(account_of_text(unsure, WITH(.roles.date_order = DATES_DAY_FIRST)), "2024-02-01", NULL);
    EXPECT(account_of_text(european, NULL), "d: date 2024-02-01 2024-04-13", NULL);
    EXPECT(account_of_prediction(european, "d\n05/06/2024\n", NULL), "2024-06-05", NULL);
    EXPECT(account_of_prediction(european, "d\n05/06/2024\n12/31/2024\n", NULL),
           "2024-06-05 2024-12-31", "give --date-order");
}

static void targets_choose_the_task(void **state) {
    (void)state;
    const char *grades = "x,y\n1,10\n2,9\n3,10\n4,-1\n5,9\n6,10.0\n";
    EXPECT(account_of_text(grades, NULL), "classes 10 9 10 -1 9 10", "-1 (1), 9 (2), 10 (3); if");
    EXPECT(account_of_text(grades, WITH(.roles.task_given = true, .roles.task = TASK_REGRESSION)),
           "values 10 9", NULL);
    EXPECT(account_of_text(grades, WITH(.roles.task_given = true, .roles.task = TASK_BINARY)), "",
           "needs two classes");
    EXPECT(account_of_text(grades, WITH(.roles.classes = "9,-1")), "2 4 5\ny: classes 9 -1 9",
           NULL);
    EXPECT(account_of_text(grades, WITH(.roles.classes = "9,8")), "", "no row has the class '8'");
    EXPECT(of_rows("x,y", "3$,2$", 200, NULL), "values 100 8019", "task: regression; if");
    EXPECT(account_of_text("x,y\n1,.5\n2,\n3,1.5\n4,inf\n5,2\n", NULL),
           "1 3 5\ny: values 0.5 1.5 2", "skipped 1 row without a target");
    EXPECT(account_of_text("x,y\n1,a\n2,NA\n3,b\n", WITH(.drop_unlabelled = true)),
           "1 3\ny: classes a b", "skipped 1 row without a target");
    EXPECT(account_of_text("x,y\n1,a\n2,a\n", NULL), "", "only one class, 'a'");
    EXPECT(of_rows("x,y", "3$,c1$", MAX_CLASSES + 1, NULL), "", "limit of 10,000 classes");
}

static void wrong_names_get_near_ones(void **state) {
    (void)state;
    const char *text = "age,Churned,y\n1,a,c\n2,b,d\n";
    EXPECT(account_of_text(text, &(struct read_settings){.roles.target = "churnd"}), "",
           "did you mean Churned?");
    EXPECT(account_of_text(text, &(struct read_settings){0}), "", "are age, Churned, y");
    EXPECT(account_of_text(text, WITH(.roles.ignore = "age,agee")), "", "--ignore 'agee'");
    EXPECT(account_of_text(text, WITH(.roles.ignore = "CHURNED")), "age: number 1 2\ny:", NULL);
}

static void roles_reach_the_data_set(void **state) {
    (void)state;
    const char *text = "x,w,g,t,y\n1,2,p,1700000001,a\n2,.5,q,1700000002,b\n3,1,p,1700000000,a\n";
    EXPECT(account_of_text(text, WITH(.roles.weight_column = "w", .roles.group_column = "g",
                                      .roles.time_column = "t", .roles.ignore = "t")),
           "x: number 1 2 3\ny: classes a*2#0@1700000001 b*0.5#1@1700000002 a*1#0@1700000000",
           NULL);
    EXPECT(account_of_text(text, WITH(.roles.weight_column = "g")), "", "row 1: the weight is 'p'");
    EXPECT(account_of_text(text, WITH(.roles.time_column = "g")), "", "a date or a number");
}

static void leaks_earn_a_warning(void **state) {
    (void)state;
    EXPECT(of_rows("x,copy,y", "2$,is3$,3$", 60, NULL), "", "leak: copy gives");
    EXPECT(of_rows("x,score,y", "2$,3$.2$,3$", 60, NULL), "", "leak: score gives");
    EXPECT(of_rows("x,cents,y", "3$,2$00,2$", 60, NULL), "", "leak: cents gives");
    EXPECT(of_rows("x,y", "2$,3$", 60, NULL), "", NULL);
}

static const char training[] = "Size (mm),Öl,flag,y\n1.5,1,true,a\n2,x,false,b\n";

static void new_rows_meet_the_schema(void **state) {
    (void)state;
    const char *both = "Size (mm): number 3 -\nÖl: category 1 x\nflag: category true false\n";
    EXPECT(account_of_prediction(training, "more,FLAG,öl, size (MM) \nq,TRUE,1.0,3\nq,False,x,\n",
                                 NULL),
           both, NULL);
    EXPECT(account_of_prediction(training, "3,1,true\n,x,false\n", NULL), both, NULL);
    EXPECT(account_of_prediction(training,
                                 "Size (mm),Öl,flag\n1,new,true\n,,\n2,new,true\n,,\n,,\n", NULL),
           "number 1 - 2\nÖl: category - - -\n", "2 rows with a category that is unseen");
    EXPECT(account_of_prediction(training, "Size (mm),Öl,flags\n1,x,true\n", NULL), "",
           "missing input 'flag': no such column; did you mean flags?");
    EXPECT(account_of_prediction(training, "id,Size (mm),Öl,flag\n007,1.50,x,true\nNA,NA,x,true\n",
                                 &(struct read_settings){.roles.keep_columns = "id,Size (mm)"}),
           "[007][NA][1.50][NA]Size (mm): number 1.5 -", NULL);
}

static void other_rows_never_change_a_number_silently(void **state) {
    (void)state;
    const char *mixed = "x\tz\ty\n1,5\t0.5\ta\n2\t2\tb\n";
    const char *const same[] = {"x\tz\n1,234\t1.234\n", "x\tz\n1,234\t1.234\n1\t0.5\n",
                                "x\tz\n1,234\t1.234\n0,5\t1\n",
                                "@attribute x real\n@attribute z real\n@data\n1.234,1.234\n"};
    for (size_t i = 0; i < COUNT_OF(same); i++) {
        const struct account *account = account_of_prediction(mixed, same[i], NULL);
        EXPECT(account, "x: number 1.234", NULL);
        EXPECT(account, "z: number 1.234", NULL);
    }
    /* A cell is read as in training, whatever the other rows show. */
    EXPECT(account_of_prediction(mixed, "x\tz\n1,234\t1\n0.5\t1\n", NULL), "x: number 1.234 0.5",
           "'1,234' was read with a decimal comma; give --decimal");
}

static void unseen_classes_are_errors_only_in_evaluation(void **state) {
    (void)state;
    const char *text = "Size (mm),Öl,flag,y\n1,x,true,b\n2,x,true,c\n3,x,true,\n";
    EXPECT(account_of_evaluation(training, text, FOR_EVALUATION), "y: classes b ?\n",
           "counted as errors 1 row");
    EXPECT(account_of_evaluation(training, text, FOR_TRAINING), "y: classes b\n", "unseen");
    EXPECT(account_of_evaluation(training, "Size (mm),Öl,flag\n1,x,true\n", FOR_EVALUATION), "",
           "missing target 'y'");
}

static void joined_rows_follow_each_other(void **state) {
    (void)state;
    const float first[] = {1, 2}, second[] = {3};
    const struct dataset a = {2, (const float *[]){first},
                              .targets = {2, .values = first, .weights = first}};
    const struct dataset b = {1, (const float *[]){second}, .targets = {1, .values = second}};
    struct dataset joined;
    assert_int_equal(dataset_join(&a, &b, &(struct schema){.input_count = 1}, &joined, NULL), 0);
    assert_memory_equal(joined.columns[0], ((float[]){1, 2, 3}), 3 * sizeof(float));
    assert_memory_equal(joined.targets.values, ((float[]){1, 2, 3}), 3 * sizeof(float));
    assert_memory_equal(joined.targets.weights, ((float[]){1, 2, 1}), 3 * sizeof(float));
    dataset_free(&joined);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_useless_columns_are_left_out),
        cmocka_unit_test(slips_do_not_change_a_kind),
        cmocka_unit_test(levels_are_the_frequent_values),
        cmocka_unit_test(day_and_month_are_not_guessed_silently),
        cmocka_unit_test(targets_choose_the_task),
        cmocka_unit_test(wrong_names_get_near_ones),
        cmocka_unit_test(roles_reach_the_data_set),
        cmocka_unit_test(leaks_earn_a_warning),
        cmocka_unit_test(new_rows_meet_the_schema),
        cmocka_unit_test(other_rows_never_change_a_number_silently),
        cmocka_unit_test(unseen_classes_are_errors_only_in_evaluation),
        cmocka_unit_test(joined_rows_follow_each_other)};
    return cmocka_run_group_tests(tests, NULL, scratch_remove);
}
