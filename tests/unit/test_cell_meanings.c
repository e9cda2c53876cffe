/* What cells come to mean in their columns, from a file to a data set. */
#include "base/random.h"
#include "data/cells/spellings.h"
#include "table_checks.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

struct row {
    struct buffer *text;
    struct random random;
    int number, variant;
};

#define ADD(...) buffer_print(row->text, __VA_ARGS__)

static const struct account *of_rows(const char *header, void (*add)(struct row *), int rows,
                                     int variant) {
    struct buffer text = {0};
    struct row row = {&text, {.key = 5}, 0, variant};
    buffer_print(&text, "%s\n", header);
    for (; row.number < rows; row.number++) {
        add(&row);
        buffer_text(&text, "\n");
    }
    const struct account *account = account_of_text(text.bytes, NULL);
    buffer_free(&text);
    return account;
}

static void add_stamp(struct row *row) {
    ADD("%lld,1000.%06d,%d.25", row->number == 2 ? 0 : 1700000000001LL + row->number * 7 % 500,
        row->number * 7 % 50, 1700000001 + row->number % 50);
}

static void close_values_stay_apart(void **state) {
    (void)state;
    const struct account *account = of_rows("stamp,mass,y", add_stamp, 600, 0);
    EXPECT(account, "stamp: number 1700000000001 1700000000008 ", "");
    EXPECT(account, "y: values 1700000001.25 1700000002.25 ", "");
    EXPECT(account, "mass: number 1000 1000.000007 1000.000014 ", "");
    const char *seconds = "t,y\n2024-03-05 10:00:01,a\n2024-03-05 10:00:02,b\n";
    EXPECT(account_of_prediction(seconds, "t\n2024-03-05 00:00:03\n", NULL),
           "2024-03-05 00:00:03\n", NULL);
    EXPECT(
        account_of_text("k,y\n9100200300400500601,a\n9100200300400500602,b\n9100200300400500601,b\n"
                        "9100200300400500602,a\n9100200300400500601,a\n9100200300400500602,a\n",
                        NULL),
        "k: category 9100200300400500601 9100200300400500602", NULL);
    EXPECT(account_of_text("d,y\n20240311,a\n20240312,b\n", NULL), "d: date 2024-03-11 2024-03-12",
           NULL);
    EXPECT(account_of_text("d,y\n20240311,a\n20240399,b\n", NULL), "d: number 20240311 20240399",
           NULL);
}

static void percentages_take_their_column_s_scale(void **state) {
    (void)state;
    const char *percent = "x\n12%\n";
    EXPECT(account_of_text("x,y\n250%,1%\n0.5,2.5%\n3%,4%\n", NULL),
           "x: number 2.5 0.5 0.03\ny: values 0.01 0.025", NULL);
    EXPECT(account_of_text("x,y\n25%,a\n50,b\n", NULL), "x: number 25 50", NULL);
    EXPECT(account_of_prediction("x,y\n0.1,a\n0.7,b\n", percent, NULL), "number 0.12\n", NULL);
    EXPECT(account_of_prediction("x,y\n300%,a\n700%,b\n", percent, NULL), "number 0.12\n", NULL);
    EXPECT(account_of_prediction("x,y\n10,a\n70,b\n", percent, NULL), "number 12\n", NULL);
}

static void na_is_a_value_among_its_like(void **state) {
    (void)state;
    const char *codes = "c,y\nNA,NA\n,EU\nZA,NA\nBW,EU\nZA,NA\n";
    EXPECT(account_of_text(codes, NULL), "c: category NA - ZA BW ZA\ny: classes NA EU NA EU NA",
           NULL);
    EXPECT(account_of_prediction(codes, "c,z\nNA,1\n,1\nnull,1\n", NULL), "category NA - -", NULL);
    EXPECT(account_of_evaluation(codes, "c,y\nZA,NA\n", FOR_EVALUATION), "classes NA\n", NULL);
    EXPECT(account_of_text("c,y\nNA,OK\nM,NO\nF,NA\nM,OK\nF,NO\n", NULL),
           "c: category - M M F\ny: classes OK NO OK NO", "skipped 1 row");
    EXPECT(
        account_of_text(
            "@attribute c {low,N/A}\n@attribute y {a,null}\n@data\nN/A,a\n?,null\nlow,a\n", NULL),
        "c: category N/A - low\ny: classes a null a", NULL);
}

static void a_level_has_many_spellings(void **state) {
    (void)state;
    EXPECT(account_of_prediction("b,n,y\nTrue,1,a\nFalse,0,b\n", "b,n\n1,FALSE\n0.0,true\nyes,1\n",
                                 NULL),
           "b: category True False True\nn: number 0 1 1", NULL);
    EXPECT(account_of_text("b,y\nTrue,true\n1,0\nfalse,1\nTrue,False\n", NULL),
           "b: category True True false True\ny: classes true 0 true 0", NULL);
    EXPECT(account_of_prediction("z,y\n00501,a\nnone,b\nM,a\n", "z\n501\n501.0\nNone\nm\n", NULL),
           "category 00501 00501 none -", "unseen");
}

static void texts_that_look_alike_are_one_value(void **state) {
    (void)state;
    const char *text = "c,y\nSa\u0303o Paulo,é\nSão Paulo,e\u0301\nSão Paulo,é\nSão\u00a0Paulo,b\n"
                       "Ri\u200bo,ｂ\nRio,b\nRio,b\n\u200b,b\nＮ／Ａ,b\n";
    const struct account *account = account_of_text(text, NULL);
    EXPECT(account, "c: category São Paulo São Paulo São Paulo São Paulo Rio Rio Rio - -\n", NULL);
    EXPECT(account, "y: classes é é é b b b b b b\n", NULL);
    EXPECT(account_of_prediction(text, "\u200bｃ\nSA\u0303O  PAULO\nＲｉｏ\u3000\n", NULL),
           "category São Paulo Rio\n", NULL);
    EXPECT(account_of_evaluation(text, "c,y\nRio,e\u0301\n", FOR_EVALUATION), "classes é\n", NULL);
    EXPECT(account_of_text("x,g,y\n1,José,a\n2,Ann,b\n3,Jose\u0301,a\n",
                           WITH(.roles.group_column = "g")),
           "a#0 b#1 a#0", NULL);
    EXPECT(account_of_text("c,y\n10²,a\n102,b\nカ,a\nガ,b\n", NULL), "category 10² 102 カ ガ",
           NULL);
}

static void case_counts_only_in_codes(void **state) {
    (void)state;
    const char *slips = "c,y\nyes,Äpfel\nYes,äpfel\nYes,äpfel\nNO,cat\nMaybe,Cat\nNo,cat\nNo,cat\n";
    const struct account *account = account_of_text(slips, NULL);
    EXPECT(account, "c: category Yes Yes Yes No Maybe No No\n", NULL);
    EXPECT(account, "y: classes äpfel äpfel äpfel cat cat cat cat\n", "another spelling of 'cat'");
    EXPECT(account_of_evaluation(slips, "c,y\nYES,CAT\n", FOR_EVALUATION), "Yes\ny: classes cat",
           NULL);
    EXPECT(account_of_text(slips, WITH(.roles.classes = "CAT,Äpfel")), "äpfel cat cat cat cat",
           NULL);
    EXPECT(account_of_text(slips, WITH(.roles.categorical = "y")), "Äpfel äpfel äpfel cat Cat",
           "two values");
    EXPECT(account_of_text("c,y\nY,a\ny,b\nY,a\nN,b\nn,a\n", NULL), "category Y Y Y N N", NULL);
    EXPECT(account_of_text("c,x,y\nRed,1,a\nred,2,b\n", NULL), "", "constant (1): c");

    const char *codes = "c,y\nAA,a\nAa,A\naa,b\nAA,B\n";
    EXPECT(account_of_text(codes, NULL), "c: category AA Aa aa AA\ny: classes a A b B",
           "two values");
    EXPECT(account_of_text("c,y\nAaBb,a\nAaBB,b\naabb,a\n", NULL), "AaBb AaBB aabb", "two values");
    EXPECT(account_of_evaluation("x,y\n1,AA\n2,BB\n", "x,y\n1,Aa\n", FOR_EVALUATION), "classes ?",
           "unseen");
}

/* Older models may hold levels that are now merged. */
static void an_exact_spelling_finds_its_own_level(void **state) {
    (void)state;
    char *const levels[] = {"Yes", "e\u0301te\u0301", "yes", "été"};
    struct matcher matcher = {.by_value = true};
    assert_true(matcher_add_all(&matcher, levels, COUNT_OF(levels)));
    for (size_t i = 0; i < COUNT_OF(levels); i++)
        assert_int_equal(matcher_find(&matcher, levels[i]), i);
    assert_int_equal(matcher_find(&matcher, "YES"), 0);
    assert_int_equal(matcher_find(&matcher, "yes\u200b"), 2);
    matcher_free(&matcher);
}

static void add_flagged(struct row *row) {
    static const char *const flags[] = {" p", "", " bep", "*"};
    ADD(row->number == 4 ? ":" : "%d.5%s", row->number, flags[row->number % 4]);
    ADD(",%d %c,%d", row->number % 3, "bcd"[row->number % 2], row -> number / 7 % 2);
}

static void flagged_measurements_are_numbers(void **state) {
    (void)state;
    const struct account *account = of_rows("rate,form,y", add_flagged, 30, 0);
    EXPECT(account, "rate: number 0.5 1.5 2.5 3.5 - 5.5", "such as ':'");
    EXPECT(account, "form: category 0 b 1 c", "");
}

static void rows_of_weight_0_are_absent(void **state) {
    (void)state;
    const struct read_settings *weighted = WITH(.roles.weight_column = "w");
    const struct account *account =
        account_of_text("x,c,w,y\n1,p,1,a\nn/k,odd,0,z\n2,q,2,b\n", weighted);
    EXPECT(account, "x: number 1 2\nc: category p q\ny: classes a*1 b*2\n", NULL);
    EXPECT(account, "", "binary");
    EXPECT(account_of_text("x,w,y\n1,0,a\n2,0,b\n", weighted), "", "every weight is zero");
}

enum { SLIP, PLACEHOLDERS, PARETO, CLAIMS };

static void add_amount(struct row *row) {
    const double normal = random_normal(&row->random), uniform = random_uniform(&row->random);
    const double values[] = {row->number == 9 ? -5000 : normal,
                             row->number % 70 ? 50 + normal : 99999, pow(1 - uniform, -1.5),
                             uniform < 0.95 ? 0 : exp(8 + 2.5 * normal)};
    ADD("%d,%.3f", row->number % 7, values[row->variant]);
}

static void only_absurd_targets_are_left_out(void **state) {
    (void)state;
    EXPECT(of_rows("x,y", add_amount, 700, SLIP), "",
           "1 row whose target 'y' is too far from all others to be true: -5000");
    EXPECT(of_rows("x,y", add_amount, 700, PLACEHOLDERS), "", "left out 10 rows whose target");
    for (int rows = 100; rows < 2000; rows += 300) {
        EXPECT(of_rows("x,y", add_amount, rows, PARETO), "", NULL);
        EXPECT(of_rows("x,y", add_amount, rows, CLAIMS), "", NULL);
    }
    EXPECT(account_of_evaluation("x,y\n1,.5\n2,1\n3,2\n", "x,y\n1,1\n2,9e6\n", FOR_EVALUATION),
           "values 1 9000000", NULL);
}

enum { UNORDERED, WAVE, UNRELATED, FAR_APART };

static void add_code(struct row *row) {
    const uint32_t code = random_below(&row->random, 100);
    const double own = random_normal(&(struct random){.key = code});
    const double effect = row->variant == UNORDERED ? own
                          : row->variant == WAVE    ? sin(code / 5.0)
                                                    : 0;
    ADD("%u,%.2f", row->variant == FAR_APART ? 10000 + code * 877 : code,
        effect + random_normal(&row->random));
}

static void whole_numbers_without_an_order_are_categories(void **state) {
    (void)state;
    EXPECT(of_rows("x,y", add_code, 1500, UNORDERED), "x: category", NULL);
    EXPECT(of_rows("x,y", add_code, 1500, WAVE), "x: number", NULL);
    EXPECT(of_rows("x,y", add_code, 1500, UNRELATED), "x: number", NULL);
    EXPECT(of_rows("x,y", add_code, 1500, FAR_APART), "x: category", NULL);
    EXPECT(of_rows("StoreId,y", add_code, 1500, UNRELATED), "StoreId: category", NULL);
    EXPECT(of_rows("StoreId,y", add_code, 1500, WAVE), "StoreId: number", NULL);
    EXPECT(of_rows("item_01,y", add_code, 1500, UNRELATED), "item_01: number", NULL);
    EXPECT(of_rows("lines_of_code,y", add_code, 1500, UNRELATED), "code: number", NULL);
}

/* The variant is the number of values; if it is negative, the inputs follow their order. */
static void add_whole_target(struct row *row) {
    const int value = row->number * abs(row->variant) / 600;
    struct random centre = {.key = (uint64_t)value};
    ADD("%d,", row->number * 3);
    for (int i = 0; i < 4; i++)
        ADD("%.2f,", (row->variant < 0 ? value / 2.0 : 2 * random_normal(&centre)) +
                         random_normal(&row->random));
    ADD("%d", value);
}

static void ratings_are_numbers_and_labels_are_classes(void **state) {
    (void)state;
    const char *header = "serial,a,b,c,d,y";
    EXPECT(of_rows(header, add_whole_target, 600, -5), "y: values", "");
    EXPECT(of_rows(header, add_whole_target, 600, -40), "y: values", "");
    EXPECT(of_rows(header, add_whole_target, 600, -3), "y: classes", "");
    EXPECT(of_rows(header, add_whole_target, 600, 10), "y: classes", "");
    EXPECT(of_rows(header, add_whole_target, 600, 40), "y: classes", "");
    EXPECT(account_of_text("x,stars\n1,1\n2,2\n3,3\n4,1\n5,2\n6,3\n",
                           &(struct read_settings){.roles.target = "stars"}),
           "stars: values", "");
}

static void personal_data_needs_to_be_named(void **state) {
    (void)state;
    static const struct {
        const char *name, *first, *second;
        bool personal;
    } cases[] = {{"c", "ann@example.org", "Bo <bo@example.com>", true},
                 {"c", "+442079460001", "+442079460002", true},
                 {"c", "(202) 555-0101", "202-555-0102", true},
                 {"phone", "2025550101", "2025550102", true},
                 {"c", "4111111111111111", "5555555555554444", true},
                 {"c", "GB82 WEST 1234 5698 7654 32", "DE89370400440532013000", true},
                 {"c", "192.0.2.1", "2001:db8::1", true},
                 {"c", "198.151.100.200", "198.151.100.201", true},
                 {"c", "https://example.org/a?key=1", "https://u:p@example.org", true},
                 {"address", "1 Long Road", "2 Long Road", true},
                 {"c", "https://example.org/a", "@ann", false},
                 {"c", "7100200300400501", "7100200300400502", false},
                 {"c", "+1234567890.5", "+1234567891.5", false},
                 {"version", "1.2.3.4", "1.2.3.5", false},
                 {"phone", "yes", "no", false}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char text[300];
        (void)snprintf(text, sizeof text, "%s,x,y\n%s,1,a\n%s,2,b\n%s,3,b\n", cases[i].name,
                       cases[i].first, cases[i].second, cases[i].first);
        if ((strstr(account_of_text(text, NULL)->said, "personal data") != NULL) !=
            cases[i].personal)
            fail_msg("'%s' was misjudged", cases[i].first);
        EXPECT(account_of_text(text, WITH(.roles.categorical = cases[i].name)), cases[i].second,
               NULL);
    }
    const struct account *mixed =
        account_of_text("c,y\nweb,a\nann@example.org,b\nshop,a\nweb,b\n", NULL);
    EXPECT(mixed, "c: category web - shop web", NULL);
    assert_null(strstr(mixed->said, "ann@"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(close_values_stay_apart),
        cmocka_unit_test(percentages_take_their_column_s_scale),
        cmocka_unit_test(na_is_a_value_among_its_like),
        cmocka_unit_test(a_level_has_many_spellings),
        cmocka_unit_test(texts_that_look_alike_are_one_value),
        cmocka_unit_test(case_counts_only_in_codes),
        cmocka_unit_test(an_exact_spelling_finds_its_own_level),
        cmocka_unit_test(flagged_measurements_are_numbers),
        cmocka_unit_test(rows_of_weight_0_are_absent),
        cmocka_unit_test(only_absurd_targets_are_left_out),
        cmocka_unit_test(whole_numbers_without_an_order_are_categories),
        cmocka_unit_test(ratings_are_numbers_and_labels_are_classes),
        cmocka_unit_test(personal_data_needs_to_be_named)};
    return cmocka_run_group_tests(tests, NULL, scratch_remove);
}
