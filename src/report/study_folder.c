/* A study's results as a folder of files. */
#include "base/files.h"
#include "report/csv.h"
#include "report/page.h"
#include "report/reports.h"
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
    SCOPED(buffer_free) struct buffer path = {0};
    buffer_print(&path, "%s/%s", report->folder, name);
    if (report->status == SAEP_OK)
        report->status =
            path.failed || contents->failed
                ? FAIL_MEMORY(report->error)
                : file_write(path.bytes, contents->bytes, contents->length, report->error);
    buffer_free(contents);
}

/* Into the page and both files of tables. It leaves the grid empty. */
static void add_table(struct report *report, struct grid *grid) {
    for (int markup = MARKUP_HTML; markup < MARKUP_COUNT; markup++)
        grid_write(grid, markup, &report->texts[markup]);
    grid_free(grid);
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

static void add_folded_table(struct report *report, int data, struct grid *grid, bool open) {
    struct buffer *page = &report->texts[MARKUP_HTML];
    buffer_text(page, open ? "<details open>" : "<details>");
    page_element(page, "summary", "%s", report->results->data[data].name);
    add_table(report, grid);
    buffer_text(page, "</details>\n");
}

static void add_quantity(struct report *report, enum quantity quantity) {
    static const char *const headings[RANKED_QUANTITIES] = {"Accuracy", "Size", "Time", "Diversity",
                                                            "Bytes"};
    const struct results *results = report->results;
    SCOPED(ranking_free) struct ranking ranking;
    struct grid grid;
    struct chart chart = {0};
    if (ranking_create(results, quantity, &ranking, NULL) != SAEP_OK) {
        report->texts[MARKUP_HTML].failed = true;
    } else {
        add_heading(report, headings[quantity]);
        quantity_table(results, &ranking, &grid);
        add_table(report, &grid);
    }
    if (ranking.count > 1) {
        rank_chart(results, &ranking, &chart);
        add_chart(report, &chart, "ranks-", quantity_kind(quantity)->key);
    }
    if (ranking.count > 1 && quantity == QUANTITY_ACCURACY) {
        gain_chart(results, &chart);
        add_chart(report, &chart, "accuracy-gain", "");
    }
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
        struct grid grid;
        alpha_table(results, data, &grid);
        add_folded_table(report, data, &grid, false);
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
    struct grid grid;
    overview_table(results, &grid);
    add_table(report, &grid);
}

static void add_tables_and_charts(struct report *report) {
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
        struct grid grid;
        kept_table(results, data, &grid);
        add_folded_table(report, data, &grid, data == 0);
    }
    page_close(&report->texts[MARKUP_HTML]);
}

static saep_status warn_of_formulas(const struct results *results, const saep_options *options,
                                    saep_error *error) {
    SCOPED_HANDLE(run_end) struct run *run = NULL;
    TRY(options_start_run(options, NULL, &run, error));
    for (int data = 0; data < results->data_count; data++)
        if (csv_is_formula(results->data[data].name))
            run_say(run, SAEP_EVENT_WARNING,
                    "a spreadsheet would run the name '%s' as a formula, so the CSV files have an "
                    "apostrophe before it; --keep-formulas leaves it out",
                    results->data[data].name);
    return SAEP_OK;
}

saep_status study_folder_prepare(const char *folder, saep_error *error) {
    TRY(folder_create(folder, error));
    SCOPED(buffer_free) struct buffer path = {0};
    buffer_print(&path, "%s/results.json", folder);
    return path.failed ? FAIL_MEMORY(error) : file_check_writable(path.bytes, error);
}

saep_status study_folder_write(const struct results *results, const char *folder,
                               const saep_options *options, saep_error *error) {
    const bool keep_formulas = option_is_on(options, "keep-formulas");
    TRY(folder_create(folder, error));
    if (!keep_formulas)
        TRY(warn_of_formulas(results, options, error));
    struct report report = {.results = results, .folder = folder, .error = error};
    struct buffer file = {0};
    json_write(study_json(results), 1, &file);
    buffer_text(&file, "\n");
    save(&report, "results.json", &file);
    results_csv(results, keep_formulas, &file);
    save(&report, "results.csv", &file);
    folds_csv(results, keep_formulas, &file);
    save(&report, "folds.csv", &file);
    add_tables_and_charts(&report);
    save(&report, "tables.md", &report.texts[MARKUP_MARKDOWN]);
    save(&report, "tables.tex", &report.texts[MARKUP_LATEX]);
    save(&report, "report.html", &report.texts[MARKUP_HTML]);
    return report.status;
}
