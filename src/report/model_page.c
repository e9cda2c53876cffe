#include "report/model_page.h"

#include "report/model_figures.h"
#include "report/model_json.h"
#include "report/page.h"
#include "report/sheet.h"

#include <math.h>
#include <string.h>

#define LARGEST_MATRIX 40 /* classes; with more, the commonest mistakes are listed */
#define MISTAKES_LISTED 20
#define INPUTS_LISTED 500

static void add_table(struct buffer *out, struct sheet *sheet) {
    sheet_write(sheet, MARKUP_HTML, out);
    sheet_free(sheet);
}

static void add_chart(struct buffer *out, struct chart *chart) {
    chart_write_html(chart, out);
    chart_free(chart);
}

static double entry_at(const json_t *matrix, size_t row, size_t column) {
    return json_number_value(json_array_get(json_array_get(matrix, row), column));
}

static void add_summary(struct buffer *out, const json_t *description) {
    const size_t classes = json_array_size(json_object_get(description, "classes"));
    const char *target = text_at(description, "target");
    const double size = number_at(description, "size");
    struct buffer task = {0};
    if (classes)
        buffer_print(&task, "one of %zu classes%s%s", classes, *target ? " of " : "", target);
    else
        buffer_text(&task, *target ? target : "a number");
    out->failed |= task.failed;
    page_element(out, "p",
                 "An ensemble of %.0f member%s that predicts %s, fitted on %.0f rows. Its %.0f "
                 "parameters, stored as %s, make a file of %.1f kB.",
                 size, size == 1 ? "" : "s", task.bytes ? task.bytes : "",
                 number_at(description, "rows"), number_at(description, "parameters"),
                 text_at(description, "precision"), number_at(description, "bytes") / 1024);
    buffer_free(&task);
}

static void add_members(struct buffer *out, const json_t *members) {
    struct sheet sheet = {.columns = 6, .left_columns = 3};
    SHEET_HEADER(&sheet, "Member", "Round", "Architecture", "Depth", "Parameters", "Weight");
    for (size_t i = 0; i < json_array_size(members); i++) {
        const json_t *member = json_array_get(members, i);
        sheet_cell(&sheet, CELL_PLAIN, "%zu", i);
        sheet_cell(&sheet, CELL_PLAIN, "%.0f", number_at(member, "round"));
        sheet_cell(&sheet, CELL_PLAIN, "%s", text_at(member, "architecture"));
        sheet_cell(&sheet, CELL_PLAIN, "%.0f", number_at(member, "depth"));
        sheet_cell(&sheet, CELL_PLAIN, "%.0f", number_at(member, "parameters"));
        sheet_cell(&sheet, cell_shade(number_at(member, "weight")), "%.3f",
                   number_at(member, "weight"));
    }
    buffer_text(&sheet.title, "Members");
    add_table(out, &sheet);
}

static void add_disagreement(struct buffer *out, const struct model *model, const json_t *pairs) {
    const size_t size = (size_t)model->member_count;
    if (size < 2 || json_array_size(pairs) != size)
        return;
    double most = 0;
    for (size_t i = 0; i < size * size; i++)
        most = fmax(most, entry_at(pairs, i / size, i % size));
    struct sheet sheet = {.columns = model->member_count + 1, .left_columns = 1};
    buffer_text(&sheet.title, "Disagreement between members (%)");
    buffer_print(&sheet.note,
                 "The share of the selection rows on which two members %s; %.2f%% on average.",
                 model->schema.class_count ? "vote differently"
                                           : "predict different quantile bins of the target",
                 100 * model->disagreement);
    sheet_cell(&sheet, CELL_PLAIN, "Member");
    for (size_t i = 0; i < size; i++)
        sheet_cell(&sheet, CELL_PLAIN, "%zu", i);
    for (size_t row = 0; row < size; row++) {
        sheet_cell(&sheet, CELL_PLAIN, "%zu", row);
        for (size_t column = 0; column < size; column++) {
            const double share = entry_at(pairs, row, column);
            if (row == column)
                sheet_cell(&sheet, CELL_PLAIN, "—");
            else
                sheet_cell(&sheet, cell_shade(share / most), "%.2f", 100 * share);
        }
    }
    add_table(out, &sheet);
}

static void add_rounds(struct buffer *out, const json_t *rounds) {
    if (!json_array_size(rounds))
        return;
    page_element(out, "h2", "The search");
    struct chart chart = {0};
    rounds_chart(rounds, &chart);
    add_chart(out, &chart);
    struct sheet sheet = {.columns = 6, .left_columns = 6};
    buffer_text(&sheet.title, "Rounds");
    SHEET_HEADER(&sheet, "Round", "Tried", "Added", "Objective", "Pruned", "Why");
    for (size_t i = 0; i < json_array_size(rounds); i++) {
        const json_t *round = json_array_get(rounds, i), *added = round_added(round);
        const bool pruned = json_is_number(json_object_get(round, "pruned"));
        sheet_cell(&sheet, CELL_PLAIN, "%zu", i);
        sheet_cell(&sheet, CELL_PLAIN, "%zu",
                   json_array_size(json_object_get(round, "candidates")));
        sheet_cell(&sheet, CELL_PLAIN, "%s", added ? text_at(added, "architecture") : "—");
        sheet_cell(&sheet, CELL_PLAIN, added ? "%.4g" : "—", number_at(added, "objective"));
        sheet_cell(&sheet, CELL_PLAIN, pruned ? "round %.0f" : "—", number_at(round, "pruned"));
        sheet_cell(&sheet, CELL_PLAIN, "%s", text_at(round, "reason"));
    }
    add_table(out, &sheet);
}

struct metric_kind {
    const char *key, *title;
    double scale;
    int decimals; /* 0: in the target's unit, so five digits of any size */
};

static void metric_cell(struct sheet *sheet, int style, const json_t *number,
                        const struct metric_kind *kind) {
    const double value = kind->scale * json_number_value(number);
    if (!json_is_number(number))
        sheet_cell(sheet, style, "—");
    else if (kind->decimals)
        sheet_cell(sheet, style, "%.*f", kind->decimals, fabs(value) < 1e-6 ? 0 : value);
    else
        sheet_cell(sheet, style, fabs(value) >= 1e4 && fabs(value) < 1e12 ? "%.0f" : "%.5g", value);
}

static void add_metrics(struct buffer *out, const json_t *metrics, const json_t *baseline,
                        bool classes) {
    static const struct metric_kind kinds[] = {{"accuracy", "Accuracy (%)", 100, 2},
                                               {"log_loss", "Log loss", 1, 4},
                                               {"auc", "AUC", 1, 4},
                                               {"rmse", "RMSE", 1, 0},
                                               {"mae", "MAE", 1, 0},
                                               {"r2", "R²", 1, 4}};
    struct sheet sheet = {.columns = 5, .left_columns = 1};
    SHEET_HEADER(&sheet, "Measure", "This model", "95% interval, from", "to",
                 classes ? "Class shares alone" : "The mean alone");
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!json_is_number(json_object_get(metrics, kinds[i].key)))
            continue;
        sheet_cell(&sheet, CELL_PLAIN, "%s", kinds[i].title);
        const json_t *ends = json_object_get(json_object_get(metrics, "interval"), kinds[i].key);
        metric_cell(&sheet, CELL_BOLD, json_object_get(metrics, kinds[i].key), &kinds[i]);
        metric_cell(&sheet, CELL_PLAIN, json_array_get(ends, 0), &kinds[i]);
        metric_cell(&sheet, CELL_PLAIN, json_array_get(ends, 1), &kinds[i]);
        metric_cell(&sheet, CELL_PLAIN, json_object_get(baseline, kinds[i].key), &kinds[i]);
    }
    add_table(out, &sheet);
}

static const char *class_name(const json_t *classes, size_t index) {
    return json_string_value(json_array_get(classes, index));
}

static void add_confusion(struct buffer *out, const json_t *classes, const json_t *confusion) {
    const size_t count = json_array_size(classes);
    struct sheet sheet = {.columns = (int)count + 1, .left_columns = 1};
    buffer_text(&sheet.title, "Confusion matrix");
    buffer_text(&sheet.note,
                "A row for each true class and a column for each predicted one, shaded "
                "by the share of the row.");
    sheet_cell(&sheet, CELL_PLAIN, "True class");
    for (size_t i = 0; i < count; i++)
        sheet_cell(&sheet, CELL_PLAIN, "%s", class_name(classes, i));
    for (size_t row = 0; row < count; row++) {
        double total = 0;
        for (size_t column = 0; column < count; column++)
            total += entry_at(confusion, row, column);
        sheet_cell(&sheet, CELL_PLAIN, "%s", class_name(classes, row));
        /* The root lets rare mistakes show. */
        for (size_t column = 0; column < count; column++)
            sheet_cell(&sheet, cell_shade(sqrt(entry_at(confusion, row, column) / total)), "%.6g",
                       entry_at(confusion, row, column));
    }
    add_table(out, &sheet);
}

static void add_mistakes(struct buffer *out, const json_t *classes, const json_t *confusion) {
    struct mistake {
        size_t row, column;
        double count;
    } worst[MISTAKES_LISTED + 1] = {{0}};
    for (size_t row = 0; row < json_array_size(classes); row++) {
        for (size_t column = 0; column < json_array_size(classes); column++) {
            const double count = row == column ? 0 : entry_at(confusion, row, column);
            size_t at = MISTAKES_LISTED;
            for (; at > 0 && worst[at - 1].count < count; at--)
                worst[at] = worst[at - 1];
            worst[at] = (struct mistake){row, column, count};
        }
    }
    struct sheet sheet = {.columns = 3, .left_columns = 2};
    buffer_text(&sheet.title, "The commonest mistakes");
    SHEET_HEADER(&sheet, "True class", "Predicted", "Rows");
    for (size_t i = 0; i < MISTAKES_LISTED && worst[i].count > 0; i++) {
        sheet_cell(&sheet, CELL_PLAIN, "%s", class_name(classes, worst[i].row));
        sheet_cell(&sheet, CELL_PLAIN, "%s", class_name(classes, worst[i].column));
        sheet_cell(&sheet, CELL_PLAIN, "%.6g", worst[i].count);
    }
    add_table(out, &sheet);
}

static void add_quality(struct buffer *out, const json_t *description, const char *key,
                        const char *title, const char *meaning) {
    const json_t *metrics = json_object_get(description, key);
    const json_t *classes = json_object_get(description, "classes");
    if (!json_object_size(metrics))
        return;
    page_element(out, "h2", "%s", title);
    page_element(out, "p", "Measured on %.0f rows. %s", number_at(metrics, "rows"), meaning);
    add_metrics(out, metrics,
                strcmp(key, "later") ? json_object_get(description, "baseline") : NULL,
                json_array_size(classes) > 0);
    const json_t *confusion = json_object_get(metrics, "confusion");
    if (json_array_size(classes) && json_array_size(confusion) == json_array_size(classes))
        (json_array_size(classes) > LARGEST_MATRIX ? add_mistakes : add_confusion)(out, classes,
                                                                                   confusion);
    if (json_is_object(json_object_get(metrics, "residuals"))) {
        struct chart chart = {0};
        residuals_chart(json_object_get(metrics, "residuals"), &chart);
        add_chart(out, &chart);
    }
}

static void add_inputs(struct buffer *out, const json_t *inputs, const json_t *classes) {
    struct sheet sheet = {.columns = 3, .left_columns = 2};
    SHEET_HEADER(&sheet, "Name", "Kind", "Levels");
    for (size_t i = 0; i < MIN(json_array_size(inputs), INPUTS_LISTED); i++) {
        const json_t *input = json_array_get(inputs, i), *levels = json_object_get(input, "levels");
        sheet_cell(&sheet, CELL_PLAIN, "%s", text_at(input, "name"));
        sheet_cell(&sheet, CELL_PLAIN, "%s", text_at(input, "kind"));
        sheet_cell(&sheet, CELL_PLAIN, levels ? "%zu" : "—", json_array_size(levels));
    }
    if (json_array_size(inputs) > INPUTS_LISTED)
        buffer_print(&sheet.note, "The first %d of %zu.", INPUTS_LISTED, json_array_size(inputs));
    buffer_text(out, "<details><summary>Inputs</summary>\n");
    add_table(out, &sheet);
    buffer_text(out, "</details>\n");
    if (!json_array_size(classes))
        return;
    buffer_text(out, "<details><summary>Classes</summary><ul>\n");
    for (size_t i = 0; i < json_array_size(classes); i++)
        page_element(out, "li", "%s", class_name(classes, i));
    buffer_text(out, "</ul></details>\n");
}

saep_status model_page(const struct model *model, const char *title, struct buffer *out,
                       saep_error *error) {
    json_t *description = NULL;
    TRY(model_describe(model, &description, error));
    const json_t *rounds = json_object_get(description, "rounds");
    page_open(out, title);
    add_summary(out, description);
    add_inputs(out, json_object_get(description, "inputs"),
               json_object_get(description, "classes"));
    page_options(out, json_object_get(description, "options"));

    page_element(out, "h2", "The ensemble");
    struct chart chart = {0};
    ensemble_drawing(model, rounds, &chart);
    add_chart(out, &chart);
    add_members(out, json_object_get(description, "members"));
    add_disagreement(out, model, json_object_get(description, "pairs"));
    add_quality(
        out, description, "training", "Training rows",
        "The model learned from them, so give saep evaluate other data to see how new rows fare.");
    add_quality(out, description, "held_out", "Held-out rows",
                "Each was predicted by networks that were trained and chosen without it.");
    add_quality(out, description, "later", "Later rows",
                "They are the latest by date, and were predicted from earlier rows alone.");
    add_rounds(out, rounds);
    page_close(out);
    json_decref(description);
    return buffer_status(out, error);
}
