#include "report/study_folder.h"

#include "base/files.h"
#include "report/csv.h"
#include "report/page.h"
#include "report/study_figures.h"

#include <stdio.h>

/* After a failure the other steps write no more files. */
struct report {
    const struct results *results;
    const char *folder;
    struct buffer texts[MARKUP_COUNT];
    saep_status status;
    saep_error *error;
};

/* Releases `contents`. */
static void save(struct report *report, const char *name, struct buffer *contents) {
    struct buffer path = {0};
    buffer_print(&path, "%s/%s", report->folder, name);
    if (report->status == SAEP_OK)
        report->status =
            path.failed || contents->failed
                ? FAIL_MEMORY(report->error)
                : file_write(path.bytes, contents->bytes, contents->length, report->error);
    buffer_free(&path);
    buffer_free(contents);
}

/* Into the page and both files of tables. It leaves the sheet empty. */
static void add_table(struct report *report, struct sheet *sheet) {
    for (int markup = MARKUP_HTML; markup < MARKUP_COUNT; markup++)
        sheet_write(sheet, markup, &report->texts[markup]);
    sheet_free(sheet);
}

/* Into the page and a file of its own, whose name never comes from the user's text. It leaves the
 * chart empty. */
static void add_chart(struct report *report, struct chart *chart, const char *stem,
                      const char *suffix) {
    char name[64];
    (void)snprintf(name, sizeof name, "%s%s.svg", stem, suffix);
    struct buffer file = {0};
    chart_write_html(chart, &report->texts[MARKUP_HTML]);
    chart_write_svg(chart, &file);
    save(report, name, &file);
    chart_free(chart);
    *chart = (struct chart){0};
}

static void add_heading(struct report *report, const char *heading) {
    page_element(&report->texts[MARKUP_HTML], "h2", "%s", heading);
}

static void add_folded_table(struct report *report, int data, struct sheet *sheet, bool open) {
    struct buffer *page = &report->texts[MARKUP_HTML];
    buffer_text(page, open ? "<details open>" : "<details>");
    page_element(page, "summary", "%s", report->results->data[data].name);
    add_table(report, sheet);
    buffer_text(page, "</details>\n");
}

static void add_quantity(struct report *report, enum quantity quantity) {
    static const char *const headings[RANKED_QUANTITIES] = {"Accuracy", "Size", "Time", "Diversity",
                                                            "Bytes"};
    const struct results *results = report->results;
    struct ranking ranking;
    struct sheet sheet;
    struct chart chart = {0};
    if (ranking_create(results, quantity, &ranking, NULL) != SAEP_OK) {
        report->texts[MARKUP_HTML].failed = true;
    } else {
        add_heading(report, headings[quantity]);
        quantity_table(results, &ranking, &sheet);
        add_table(report, &sheet);
    }
    if (ranking.count > 1) {
        rank_chart(results, &ranking, &chart);
        add_chart(report, &chart, "ranks-", quantity_kind(quantity)->key);
    }
    if (ranking.count > 1 && quantity == QUANTITY_ACCURACY) {
        gain_chart(results, &chart);
        add_chart(report, &chart, "accuracy-gain", "");
    }
    ranking_free(&ranking);
}

static void add_alphas(struct report *report) {
    const struct results *results = report->results;
    add_heading(report, "The effect of α");
    for (int data = 0; data < results->data_count; data++) {
        char number[16];
        (void)snprintf(number, sizeof number, "%d", data);
        struct chart chart = {0};
        alpha_chart(results, data, &chart);
        add_chart(report, &chart, "alpha-", number);
        struct sheet sheet;
        alpha_table(results, data, &sheet);
        add_folded_table(report, data, &sheet, false);
    }
}

static void add_introduction(struct report *report) {
    const struct results *results = report->results;
    struct buffer *page = &report->texts[MARKUP_HTML];
    page_open(page, "Comparison of methods");
    page_element(page, "p",
                 "%d-fold cross-validation on %d data set%s, with the same folds for every method. "
                 "The searches asked for %zu networks, of which %zu were distinct.",
                 results->folds, results->data_count, results->data_count == 1 ? "" : "s",
                 results->jobs_asked, results->jobs_distinct);
    if (results->data_count < results->planned_count)
        page_element(page, "p", "The study stopped early: it was to cover %d data sets.",
                     results->planned_count);
    page_options(page, &results->options);
    struct sheet sheet;
    overview_table(results, &sheet);
    add_table(report, &sheet);
}

static void add_exhibits(struct report *report) {
    const struct results *results = report->results;
    add_introduction(report);
    for (int quantity = 0; quantity < RANKED_QUANTITIES; quantity++)
        add_quantity(report, quantity);
    struct chart chart = {0};
    bytes_chart(results, &chart);
    add_chart(report, &chart, "accuracy-bytes", "");
    add_heading(report, "Data set by data set");
    data_set_chart(results, &chart);
    add_chart(report, &chart, "data-sets", "");
    if (results->methods.alpha_count > 1)
        add_alphas(report);
    add_heading(report, "Members kept");
    for (int data = 0; data < results->data_count; data++) {
        struct sheet sheet;
        kept_table(results, data, &sheet);
        add_folded_table(report, data, &sheet, data == 0);
    }
    page_close(&report->texts[MARKUP_HTML]);
}

static int add_to_buffer(const char *bytes, size_t length, void *buffer) {
    buffer_add(buffer, bytes, length);
    return 0;
}

saep_status report_prepare(const char *folder, saep_error *error) {
    TRY(folder_create(folder, error));
    struct buffer path = {0};
    buffer_print(&path, "%s/results.json", folder);
    const saep_status status =
        path.failed ? FAIL_MEMORY(error) : file_check_writable(path.bytes, error);
    buffer_free(&path);
    return status;
}

saep_status report_write(const struct results *results, const char *folder, bool raw_csv,
                         struct run *run, saep_error *error) {
    TRY(folder_create(folder, error));
    json_t *json = NULL;
    TRY(results_json(results, &json, error));
    struct report report = {.results = results, .folder = folder, .error = error};
    struct buffer file = {0};
    if (json_dump_callback(json, add_to_buffer, &file, JSON_INDENT(1) | JSON_REAL_PRECISION(15)) !=
        0)
        file.failed = true;
    json_decref(json);
    buffer_text(&file, "\n");
    save(&report, "results.json", &file);

    csv_warn_of_formulas(results, raw_csv, run);
    csv_write_results(results, raw_csv, &file);
    save(&report, "results.csv", &file);
    csv_write_folds(results, raw_csv, &file);
    save(&report, "folds.csv", &file);

    add_exhibits(&report);
    save(&report, "tables.md", &report.texts[MARKUP_MARKDOWN]);
    save(&report, "tables.tex", &report.texts[MARKUP_LATEX]);
    save(&report, "report.html", &report.texts[MARKUP_HTML]);
    return report.status;
}
