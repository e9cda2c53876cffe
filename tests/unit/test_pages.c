#include "base/memory.h"
#include "model/history.h"
#include "report/markup.h"
#include "report/reports.h"
#include "sample_models.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static void assert_markup(enum markup markup, const char *text, const char *expected) {
    struct buffer out = {0};
    markup_text(&out, markup, text);
    assert_string_equal(out.bytes, expected);
    buffer_free(&out);
}

static void text_stays_text(void **state) {
    (void)state;
    assert_markup(MARKUP_HTML, "<a b=\"c\">&'", "&lt;a b=&quot;c&quot;&gt;&amp;&#39;");
    assert_markup(MARKUP_MARKDOWN, "a|[b](c)\n<d>", "a\\|\\[b\\](c) &lt;d&gt;");
    assert_markup(MARKUP_LATEX, "\\input{x}&50%^^",
                  "\\textbackslash{}input\\{x\\}\\&50\\%"
                  "\\textasciicircum{}\\textasciicircum{}");
    assert_markup(MARKUP_PLAIN, "a\x1b[0m\xff\xe2\x82 猫", "a [0m\uFFFD\uFFFD\uFFFD 猫");
    assert_markup(MARKUP_PLAIN, "", "");

    struct buffer out = {0};
    markup_fitted(&out, "猫猫猫猫猫猫", 3.5);
    assert_string_equal(out.bytes, "猫猫…");
    buffer_free(&out);
}

static void add_dense(struct network *network, int round, int source, int other) {
    const int sources[] = {source, other};
    const struct layer_plan plan = {LAYER_DENSE, ACTIVATION_RELU, 1, source == other ? 1 : 2,
                                    .sources = sources};
    assert_int_equal(network_append(network, plan, NULL), SAEP_OK);
    network->layers[network->layer_count - 1].round = round;
}

/* One member, of round 1, which also reads a layer left by the pruned member of round 0. */
static char *page_of(const char *history) {
    struct input input = {.name = "pixels", .kind = INPUT_IMAGE};
    int head = 3;
    struct member member = {1, 2, "deep", 1, &head, 1};
    struct model model = {
        .schema = {.task = TASK_REGRESSION, .inputs = &input, .input_count = 1, .image = {2, 2, 1}},
        .members = &member,
        .member_count = 1,
        .scale = 1};
    history_from_text(history, &model.history);
    assert_int_equal(network_create(model.schema.image, NULL, &model.network, NULL), SAEP_OK);
    add_dense(&model.network, 0, NETWORK_INPUT, NETWORK_INPUT);
    add_dense(&model.network, 1, NETWORK_INPUT, NETWORK_INPUT);
    add_dense(&model.network, 1, 0, 1);
    add_dense(&model.network, 1, 2, 2);
    struct buffer page = {0};
    assert_int_equal(model_page(&model, &(struct findings){0}, "title", &page, NULL), SAEP_OK);
    network_free(&model.network);
    history_free(model.history);
    return page.bytes;
}

static int occurrences(const char *text, const char *part) {
    int count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static void a_pruned_member_keeps_the_layer_that_is_read(void **state) {
    (void)state;
    char *page =
        page_of("{\"rounds\": ["
                "{\"added\": 0, \"candidates\": [{\"architecture\": \"a\", \"depth\": 2}]},"
                "{\"added\": 0, \"candidates\": [{\"architecture\": \"deep\"}]}]}");
    assert_int_equal(occurrences(page, ">dense 1<"), 3);
    assert_int_equal(occurrences(page, ">output 1<"), 1);
    assert_int_equal(occurrences(page, ">pruned<"), 1);
    assert_int_equal(occurrences(page, "stroke-dasharray"), 3); /* two blocks and their line */
    free(page);
}

static void any_history_gives_a_page(void **state) {
    (void)state;
    static const char *const histories[] = {
        "{}",
        "{\"rounds\": [1, null, {\"added\": 7}, {\"added\": -1, \"candidates\": [3]}], \"pairs\": "
        "2}",
        "{\"rounds\": [{\"added\": 0, \"candidates\": [{\"depth\": 2147483646, \"objective\": "
        "1e308},"
        " {\"objective\": -1e308}]}], \"options\": {\"a\": [], \"b\": true}}",
        "{\"held_out\": {\"rows\": 9, \"rmse\": 0, \"residuals\": {\"limit\": 0, \"counts\": [0, "
        "-5, \"x\"]}}}",
        "{\"held_out\": {\"rows\": 9, \"residuals\": {\"limit\": 1e308}, \"confusion\": [[1]]}, "
        "\"baseline\": "
        "1}",
    };
    for (size_t i = 0; i < COUNT_OF(histories); i++) {
        char *page = page_of(histories[i]);
        assert_non_null(strstr(page, "</html>"));
        assert_in_range(strlen(page), 1000, 50000);
        free(page);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_stays_text),
        cmocka_unit_test(a_pruned_member_keeps_the_layer_that_is_read),
        cmocka_unit_test(any_history_gives_a_page),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
