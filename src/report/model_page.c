/* One self-contained page about a fitted model. */
#include "model/provenance.h"
#include "model/subset.h"
#include "report/grid.h"
#include "report/model_figures.h"
#include "report/page.h"
#include "report/reports.h"

#include <math.h>
#include <stdio.h>

#define LARGEST_MATRIX 40 /* classes; with more, the commonest mistakes are listed */
#define MISTAKES_LISTED 20
#define INPUTS_LISTED 500

static void add_table(struct buffer *out, struct grid *grid) {
    grid_write(grid, MARKUP_HTML, out);
    grid_free(grid);
}

static void add_chart(struct buffer *out, struct chart *chart) {
    chart_write_html(chart, out);
    chart_free(chart);
}

static void add_summary(struct buffer *out, const struct model *model, size_t bytes) {
    const struct schema *schema = &model->schema;
    const char *target = schema->task == TASK_ANOMALY ? "anomalies"
                         : schema->target             ? schema->target
                                                      : "";
    char classes[40] = "";
    if (schema->class_count)
        (void)snprintf(classes, sizeof classes, "one of %d classes%s", schema->class_count,
                       *target ? " of " : "");
    if (schema->target_count)
        (void)snprintf(classes, sizeof classes, "%d targets", schema->target_count);
    page_element(out, "p",
                 "An ensemble of %d member%s that predicts %s%s, fitted on %zu rows. Its %zu "
                 "parameters, stored as %s, make a file of %.1f kB.",
                 model->member_count, model->member_count == 1 ? "" : "s", classes,
                 *target || *classes ? target : "a number", model->rows,
                 network_parameters(&model->network), precision_name(model->precision),
                 (double)bytes / 1024);
    if (*model->backbone.name)
        page_element(out, "p", "It holds pretrained weights of %s (licence: %s).",
                     model->backbone.name, provenance_licence(&model->backbone));
    if (model->rule.threshold > 0)
        page_element(out, "p", "It predicts “%s” from a probability of %.4g on.",
                     schema->classes[rule_positive(model->rule)], model->rule.threshold);
    if (schema->task > TASK_REGRESSION && task_loss_name(schema->task))
        page_element(out, "p",
                     schema->task == TASK_QUANTILE
                         ? "It aims at the value that %g%% of the answers lie below."
                     : schema->task == TASK_POISSON ? "It aims at the expected count."
                                                    : "It aims at the median.",
                     100 * schema->quantile);
}

static void add_members(struct buffer *out, const struct model *model) {
    struct grid grid = {.columns = 6, .left_columns = 3};
    buffer_text(&grid.title, "Members");
    GRID_HEADER(&grid, "Member", "Round", "Architecture", "Depth", "Parameters", "Weight");
    for (int i = 0; i < model->member_count; i++) {
        const struct member *member = &model->members[i];
        size_t parameters = 0;
        out->failed |= member_parameters(model, member, &parameters, NULL) != SAEP_OK;
        grid_cell(&grid, CELL_PLAIN, "%d", i);
        grid_cell(&grid, CELL_PLAIN, "%d", member->round);
        grid_cell(&grid, CELL_PLAIN, "%s", member->architecture);
        grid_cell(&grid, CELL_PLAIN, "%d", member->depth);
        grid_cell(&grid, CELL_PLAIN, "%zu", parameters);
        grid_cell(&grid, cell_shade(member->weight), "%.3f", member->weight);
    }
    add_table(out, &grid);
}

static void add_disagreement(struct buffer *out, const struct model *model) {
    const size_t size = (size_t)model->member_count;
    const double *pairs = model->history->pairs;
    if (size < 2 || model->history->pair_size != size)
        return;
    double most = 0;
    for (size_t i = 0; i < size * size; i++)
        most = fmax(most, pairs[i]);
    struct grid grid = {.columns = model->member_count + 1, .left_columns = 1};
    buffer_text(&grid.title, "Disagreement between members (%)");
    buffer_print(&grid.note,
                 "The share of the selection rows on which two members %s; %.2f%% on average.",
                 model->schema.class_count ? "vote differently"
                                           : "predict different quantile bins of the target",
                 100 * model->disagreement);
    grid_cell(&grid, CELL_PLAIN, "Member");
    for (size_t i = 0; i < size; i++)
        grid_cell(&grid, CELL_PLAIN, "%zu", i);
    for (size_t row = 0; row < size; row++) {
        grid_cell(&grid, CELL_PLAIN, "%zu", row);
        for (size_t column = 0; column < size; column++, pairs++)
            grid_cell(&grid, cell_shade(*pairs / most), row == column ? "—" : "%.2f", 100 * *pairs);
    }
    add_table(out, &grid);
}

static void add_rounds(struct buffer *out, const struct history *history) {
    if (!history->round_count)
        return;
    page_element(out, "h2", "The search");
    struct chart chart = {0};
    rounds_chart(history, &chart);
    add_chart(out, &chart);
    struct grid grid = {.columns = 6, .left_columns = 6};
    buffer_text(&grid.title, "Rounds");
    GRID_HEADER(&grid, "Round", "Tried", "Added", "Objective", "Pruned", "Why");
    for (size_t i = 0; i < history->round_count; i++) {
        const struct round *round = &history->rounds[i];
        const struct round_candidate *added = round_added(round);
        const double objective = added ? added->objective : NAN;
        grid_cell(&grid, CELL_PLAIN, "%zu", i);
        grid_cell(&grid, CELL_PLAIN, "%d", round->candidate_count);
        grid_cell(&grid, CELL_PLAIN, "%s", added ? added->architecture : "—");
        grid_cell(&grid, CELL_PLAIN, isfinite(objective) ? "%.4g" : "—", objective);
        grid_cell(&grid, CELL_PLAIN, round->pruned >= 0 ? "round %d" : "—", round->pruned);
        grid_cell(&grid, CELL_PLAIN, "%s", round->reason ? round->reason : "");
    }
    add_table(out, &grid);
}

/* A metric in the target's unit may be of any size, so it gets five digits. */
static void metric_cell(struct grid *grid, int style, enum metric metric, double value) {
    if (!isfinite(value))
        grid_cell(grid, style, "—");
    else if (metric == METRIC_ACCURACY || metric == METRIC_PRECISION || metric == METRIC_RECALL ||
             metric == METRIC_FALSE_ALARMS)
        grid_cell(grid, style, "%.2f%%", 100 * value);
    else if (metric == METRIC_RMSE || metric == METRIC_MAE || metric == METRIC_PINBALL ||
             metric == METRIC_DEVIANCE)
        grid_cell(grid, style, fabs(value) >= 1e4 && fabs(value) < 1e12 ? "%.0f" : "%.5g", value);
    else
        grid_cell(grid, style, "%.4f", fabs(value) < 1e-6 ? 0 : value);
}

/* NaN where there are no such metrics. */
static double value_of(const struct metrics *metrics, enum metric metric) {
    return metrics && metrics->rows ? metrics->values[metric] : NAN;
}

static void add_metrics(struct buffer *out, const struct model *model,
                        const struct metrics *metrics, const struct metrics *baseline) {
    const struct schema *schema = &model->schema;
    struct grid grid = {.columns = metrics->has_interval ? 5 : 3, .left_columns = 1};
    GRID_HEADER(&grid, "Metric", "This model",
                schema->class_count               ? "Class shares alone"
                : schema->task == TASK_REGRESSION ? "The mean alone"
                                                  : "A constant alone",
                "This model's 95% interval, from", "to");
    if (schema->class_count == 2)
        buffer_print(&grid.note, "Precision, recall and F1 are of the class “%s”.",
                     schema->classes[rule_positive(model->rule)]);
    for (enum metric i = 0; i < METRIC_COUNT; i++) {
        if (!isfinite(metrics->values[i]))
            continue;
        grid_cell(&grid, CELL_PLAIN, "%s", metric_title(i));
        metric_cell(&grid, CELL_BOLD, i, metrics->values[i]);
        metric_cell(&grid, CELL_PLAIN, i, value_of(baseline, i));
        for (int end = 0; metrics->has_interval && end < 2; end++)
            metric_cell(&grid, CELL_PLAIN, i, (end ? metrics->highs : metrics->lows)[i]);
    }
    add_table(out, &grid);
}

static void add_targets(struct buffer *out, const struct schema *schema,
                        const struct metrics *metrics, const struct metrics *baseline) {
    struct grid grid = {.columns = 5, .left_columns = 2};
    buffer_text(&grid.title, "Each target");
    GRID_HEADER(&grid, "Target", "Metric", "Rows", "This model", "A constant alone");
    for (int i = 0; i < schema->target_count; i++)
        for (int loss = 0; loss < 2; loss++) {
            const enum metric metric = schema->targets[i].class_count
                                           ? (loss ? METRIC_LOG_LOSS : METRIC_ACCURACY)
                                           : (loss ? METRIC_RMSE : METRIC_R2);
            grid_cell(&grid, CELL_PLAIN, "%s", loss ? "" : schema->targets[i].target);
            grid_cell(&grid, CELL_PLAIN, "%s", metric_title(metric));
            grid_cell(&grid, CELL_PLAIN, "%zu", metrics->parts[i].rows);
            metric_cell(&grid, CELL_BOLD, metric, metrics->parts[i].values[metric]);
            metric_cell(&grid, CELL_PLAIN, metric,
                        value_of(baseline && i < baseline->part_count ? &baseline->parts[i] : NULL,
                                 metric));
        }
    add_table(out, &grid);
}

static void add_confusion(struct buffer *out, const struct schema *schema, const size_t *counts) {
    const int classes = schema->class_count;
    struct grid grid = {.columns = classes + 1, .left_columns = 1};
    buffer_text(&grid.title, "Confusion matrix");
    buffer_text(&grid.note, "A row for each true class and a column for each predicted one, shaded "
                            "by the share of the row.");
    grid_cell(&grid, CELL_PLAIN, "True class");
    for (int i = 0; i < classes; i++)
        grid_cell(&grid, CELL_PLAIN, "%s", schema->classes[i]);
    for (int row = 0; row < classes; row++, counts += classes) {
        double total = 0;
        for (int i = 0; i < classes; i++)
            total += (double)counts[i];
        grid_cell(&grid, CELL_PLAIN, "%s", schema->classes[row]);
        /* The root lets rare mistakes show. */
        for (int i = 0; i < classes; i++)
            grid_cell(&grid, cell_shade(sqrt((double)counts[i] / total)), "%zu", counts[i]);
    }
    add_table(out, &grid);
}

static void add_mistakes(struct buffer *out, const struct schema *schema, const size_t *counts) {
    const size_t classes = (size_t)schema->class_count;
    struct confusion {
        size_t cell, count;
    } worst[MISTAKES_LISTED + 1] = {{0}};
    for (size_t cell = 0; cell < classes * classes; cell++) {
        const size_t count = cell / classes == cell % classes ? 0 : counts[cell];
        size_t at = MISTAKES_LISTED;
        for (; at > 0 && worst[at - 1].count < count; at--)
            worst[at] = worst[at - 1];
        worst[at] = (struct confusion){cell, count};
    }
    struct grid grid = {.columns = 3, .left_columns = 2};
    buffer_text(&grid.title, "The commonest mistakes");
    GRID_HEADER(&grid, "True class", "Predicted", "Rows");
    for (size_t i = 0; i < MISTAKES_LISTED && worst[i].count > 0; i++) {
        grid_cell(&grid, CELL_PLAIN, "%s", schema->classes[worst[i].cell / classes]);
        grid_cell(&grid, CELL_PLAIN, "%s", schema->classes[worst[i].cell % classes]);
        grid_cell(&grid, CELL_PLAIN, "%zu", worst[i].count);
    }
    add_table(out, &grid);
}

/* Rows that the model was measured on. */
struct trial_rows {
    const struct metrics *metrics, *baseline;
    const char *title, *meaning;
};

static void add_quality(struct buffer *out, const struct model *model,
                        const struct trial_rows *rows) {
    const struct metrics *metrics = rows->metrics;
    if (!metrics->rows)
        return;
    page_element(out, "h2", "%s", rows->title);
    page_element(out, "p", "Measured on %zu rows. %s", metrics->rows, rows->meaning);
    add_metrics(out, model, metrics, rows->baseline);
    if (metrics->part_count && metrics->part_count == model->schema.target_count)
        add_targets(out, &model->schema, metrics, rows->baseline);
    if (metrics->confusion && metrics->classes == model->schema.class_count)
        (metrics->classes > LARGEST_MATRIX ? add_mistakes : add_confusion)(out, &model->schema,
                                                                           metrics->confusion);
}

/* The best evidence leads, and the findings are about its rows. */
static void add_evidence(struct buffer *out, const struct model *model,
                         const struct findings *findings) {
    const struct metrics *quality = model->history->quality, *baseline = &quality[QUALITY_BASELINE];
    const struct trial_rows trials[] = {
        {&findings->evaluation.metrics, &findings->baseline, "Test rows",
         "They are the data that this page was given."},
        {&quality[QUALITY_HELD_OUT], baseline, "Held-out rows",
         "Each was predicted by networks that were trained and chosen without it."},
        {&quality[QUALITY_TRAINING], baseline, "Training rows",
         "The model learned from them, so give --data to see how new rows fare."},
        {&quality[QUALITY_LATER], NULL, "Later rows",
         "They are the latest by date, and were predicted from earlier rows alone."}};
    size_t first = 0;
    while (first + 1 < COUNT_OF(trials) && !trials[first].metrics->rows)
        first++;
    add_quality(out, model, &trials[first]);
    write_findings(model, findings, trials[first].metrics, out);
    while (++first < COUNT_OF(trials))
        add_quality(out, model, &trials[first]);
}

static void add_inputs(struct buffer *out, const struct schema *schema) {
    struct grid grid = {.columns = 3, .left_columns = 2};
    GRID_HEADER(&grid, "Name", "Kind", "Levels");
    for (size_t i = 0; i < MIN(schema->input_count, INPUTS_LISTED); i++) {
        const struct input *input = &schema->inputs[i];
        grid_cell(&grid, CELL_PLAIN, "%s", input->name);
        grid_cell(&grid, CELL_PLAIN, "%s", kind_traits(input->kind)->name);
        grid_cell(&grid, CELL_PLAIN, input->level_count ? "%zu" : "—", input->level_count);
    }
    if (schema->input_count > INPUTS_LISTED)
        buffer_print(&grid.note, "The first %d of %zu.", INPUTS_LISTED, schema->input_count);
    buffer_text(out, "<details><summary>Inputs</summary>\n");
    add_table(out, &grid);
    buffer_text(out, "</details>\n");
    if (!schema->class_count)
        return;
    buffer_text(out, "<details><summary>Classes</summary><ul>\n");
    for (int i = 0; i < schema->class_count; i++)
        page_element(out, "li", "%s", schema->classes[i]);
    buffer_text(out, "</ul></details>\n");
}

saep_status model_page(const struct model *model, const struct findings *findings,
                       const char *title, struct buffer *out, saep_error *error) {
    size_t bytes = model->file_bytes;
    if (!bytes)
        TRY(model_file_bytes(model, &bytes, error));
    page_open(out, title);
    add_summary(out, model, bytes);
    add_evidence(out, model, findings);

    page_element(out, "h2", "The ensemble");
    struct chart chart = {0};
    ensemble_drawing(model, &chart);
    add_chart(out, &chart);
    add_members(out, model);
    add_disagreement(out, model);
    add_inputs(out, &model->schema);
    page_options(out, &model->history->options);
    if (model->history->frontier_count > 1) {
        page_element(out, "h2", "Size against loss");
        chart = (struct chart){0};
        frontier_chart(model->history, bytes, &chart);
        add_chart(out, &chart);
    }
    add_rounds(out, model->history);
    page_close(out);
    return buffer_status(out, error);
}
