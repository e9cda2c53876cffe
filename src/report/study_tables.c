#include "report/study_figures.h"

#include <math.h>

const char *quantity_title(const struct results *results, int data, enum quantity quantity) {
    int counted = 0, regressions = 0;
    for (int i = 0; i < results->data_count; i++) {
        counted += data < 0 || i == data;
        regressions +=
            (data < 0 || i == data) && score_metric(results->data[i].schema.task) == METRIC_R2;
    }
    if (quantity != QUANTITY_ACCURACY || !regressions)
        return quantity_kind(quantity)->title;
    return regressions == counted ? "Test R² (%)" : "Test accuracy or R² (%)";
}

static void moments_cell(struct grid *grid, int style, struct moments shown, enum quantity quantity,
                         const char *suffix) {
    const int decimals = quantity_kind(quantity)->decimals;
    grid_cell(grid, style, "%.*f±%.*f%s", decimals, shown.mean, decimals, shown.deviation, suffix);
}

static void method_cell(struct grid *grid, const struct results *results,
                        const struct method *method) {
    if (isnan(method->alpha) || results->methods.alpha_count < 2)
        grid_cell(grid, CELL_PLAIN, "%s", method->label);
    else
        grid_cell(grid, CELL_PLAIN, "%s (α = %g)", method->label, method->alpha);
}

static double overall_mean(const struct results *results, int method, enum quantity quantity) {
    double sum = 0;
    for (int data = 0; data < results->data_count; data++)
        sum += results_shown(results, data, method, quantity).mean;
    return sum / results->data_count;
}

void overview_table(const struct results *results, struct grid *grid) {
    const struct methods *methods = &results->methods;
    *grid = (struct grid){.columns = RANKED_QUANTITIES + 3, .left_columns = 1};
    buffer_text(&grid->title, "Means over all data sets and folds");
    buffer_print(
        &grid->note,
        "Changes are from %s. A method's time is what it would cost alone on one core: its "
        "candidates' training and its own selection.",
        methods->items[methods->baseline].label);
    grid_cell(grid, CELL_PLAIN, "Method");
    for (int quantity = 0; quantity < RANKED_QUANTITIES; quantity++) {
        grid_cell(grid, CELL_PLAIN, "%s", quantity_title(results, -1, quantity));
        if (quantity <= QUANTITY_SIZE)
            grid_cell(grid, CELL_PLAIN, "Change");
    }
    for (int method = 0; method < methods->count; method++) {
        if (!methods->items[method].principal)
            continue;
        method_cell(grid, results, &methods->items[method]);
        for (int quantity = 0; quantity < RANKED_QUANTITIES; quantity++) {
            const double mean = overall_mean(results, method, quantity);
            const double base = overall_mean(results, methods->baseline, quantity);
            grid_cell(grid, CELL_PLAIN, "%.*f", quantity_kind(quantity)->decimals, mean);
            if (quantity <= QUANTITY_SIZE && method == methods->baseline)
                grid_cell(grid, CELL_PLAIN, "—");
            else if (quantity == QUANTITY_ACCURACY)
                grid_cell(grid, CELL_PLAIN, "%+.2f", mean - base);
            else if (quantity == QUANTITY_SIZE)
                grid_cell(grid, CELL_PLAIN, "%+.0f%%", 100 * (mean / base - 1));
        }
    }
}

static void quantity_row(const struct results *results, const struct ranking *ranking, int data,
                         struct grid *grid) {
    static const char *const marks[VERDICT_COUNT] = {"‡", "", "†"};
    const struct study_set *set = &results->data[data];
    const bool is_r2 =
        score_metric(set->schema.task) == METRIC_R2 && ranking->quantity == QUANTITY_ACCURACY;
    grid_cell(grid, CELL_PLAIN, "%s%s", set->name, is_r2 ? " (R²)" : "");
    const double *ranks = ranking->ranks + (size_t)data * (size_t)ranking->count;
    double best = INFINITY;
    for (int i = 0; i < ranking->count; i++)
        best = fmin(best, ranks[i]);
    for (int i = 0; i < ranking->count; i++) {
        const int method = ranking->methods[i].method;
        const struct paired_test test =
            test_against_baseline(results, data, method, ranking->quantity);
        moments_cell(grid, ranks[i] == best ? CELL_BOLD : CELL_PLAIN,
                     results_shown(results, data, method, ranking->quantity), ranking->quantity,
                     marks[test.verdicts[RULE_T_TEST]]);
    }
}

static void quantity_footer(const struct results *results, const struct ranking *ranking,
                            struct grid *grid) {
    static const char *const rules[RULE_COUNT] = {"t-test (W/T/L)", "Paper's rule (W/T/L)"};
    for (int rule = 0; rule < RULE_COUNT; rule++) {
        grid_cell(grid, CELL_PLAIN, "%s", rules[rule]);
        for (int i = 0; i < ranking->count; i++) {
            const int *tally = ranking->methods[i].tallies[rule];
            if (ranking->methods[i].method == results->methods.baseline)
                grid_cell(grid, CELL_PLAIN, "—");
            else
                grid_cell(grid, CELL_PLAIN, "%d/%d/%d", tally[VERDICT_WIN], tally[VERDICT_TIE],
                          tally[VERDICT_LOSS]);
        }
    }
    grid_cell(grid, CELL_PLAIN, "Average rank");
    for (int i = 0; i < ranking->count; i++)
        grid_cell(grid, CELL_PLAIN, "%.2f", ranking->methods[i].average);
    grid->footer_rows = RULE_COUNT + 1;
}

void quantity_table(const struct results *results, const struct ranking *ranking,
                    struct grid *grid) {
    const char *baseline = results->methods.items[results->methods.baseline].label;
    *grid = (struct grid){.columns = ranking->count + 1, .left_columns = 1};
    buffer_text(&grid->title, quantity_title(results, -1, ranking->quantity));
    buffer_print(
        &grid->note,
        "Mean±deviation over %d folds; the %s is in bold. † better and ‡ worse than %s by "
        "a two-tailed paired t-test at 5%%. W/T/L counts the wins, ties and losses of %s. By the "
        "paper's rule a better mean with a lower deviation wins without a test.",
        results->folds, quantity_kind(ranking->quantity)->higher_is_better ? "highest" : "lowest",
        baseline, baseline);
    grid_cell(grid, CELL_PLAIN, "Data set");
    for (int i = 0; i < ranking->count; i++)
        method_cell(grid, results, &results->methods.items[ranking->methods[i].method]);
    for (int data = 0; data < results->data_count; data++)
        quantity_row(results, ranking, data, grid);
    quantity_footer(results, ranking, grid);
}

void alpha_table(const struct results *results, int data, struct grid *grid) {
    *grid = (struct grid){.columns = QUANTITY_DISAGREEMENT + 2, .left_columns = 1};
    buffer_print(&grid->title, "The effect of α on %s", results->data[data].name);
    buffer_print(&grid->note, "Mean±deviation over %d folds.", results->folds);
    grid_cell(grid, CELL_PLAIN, "Method");
    for (int quantity = 0; quantity <= QUANTITY_DISAGREEMENT; quantity++)
        grid_cell(grid, CELL_PLAIN, "%s", quantity_title(results, data, quantity));
    for (int method = 0; method < results->methods.count; method++) {
        method_cell(grid, results, &results->methods.items[method]);
        for (int quantity = 0; quantity <= QUANTITY_DISAGREEMENT; quantity++)
            moments_cell(grid, CELL_PLAIN, results_shown(results, data, method, quantity), quantity,
                         "");
    }
}

static void kept_cell(struct grid *grid, const struct trial *trial, int fold) {
    SCOPED(buffer_free) struct buffer rounds = {0};
    for (int i = 0; i < trial->kept[fold].count; i++)
        buffer_print(&rounds, "%s%d", i ? "," : "", trial->kept[fold].rounds[i]);
    grid->cells.failed |= rounds.failed;
    grid_cell(grid, CELL_PLAIN, "[%s]", rounds.bytes ? rounds.bytes : "");
}

static double mean_greatest_depth(const struct trial *trial, int folds) {
    double sum = 0;
    for (int fold = 0; fold < folds; fold++) {
        int deepest = 0;
        for (int i = 0; i < trial->kept[fold].count; i++)
            deepest = MAX(deepest, trial->kept[fold].depths[i]);
        sum += deepest;
    }
    return sum / folds;
}

void kept_table(const struct results *results, int data, struct grid *grid) {
    *grid = (struct grid){.columns = results->folds + 3, .left_columns = results->folds + 1};
    buffer_print(&grid->title, "Members kept on %s", results->data[data].name);
    buffer_text(&grid->note, "The rounds, from 0, whose members are in the final ensemble. Its "
                             "size and its greatest depth are means over the folds.");
    grid_cell(grid, CELL_PLAIN, "Method");
    for (int fold = 0; fold < results->folds; fold++)
        grid_cell(grid, CELL_PLAIN, "Fold %d", fold);
    grid_cell(grid, CELL_PLAIN, "Size");
    grid_cell(grid, CELL_PLAIN, "Depth");
    for (int index = 0; index < results->methods.count; index++) {
        const struct method *method = &results->methods.items[index];
        /* Of a sweep, the quarters, as in the paper. */
        if (!method->principal && method->alpha * 4 != floor(method->alpha * 4))
            continue;
        const struct trial *trial = results_trial(results, data, index);
        method_cell(grid, results, method);
        for (int fold = 0; fold < results->folds; fold++)
            kept_cell(grid, trial, fold);
        grid_cell(grid, CELL_PLAIN, "%.1f",
                  results_shown(results, data, index, QUANTITY_SIZE).mean);
        grid_cell(grid, CELL_PLAIN, "%.1f", mean_greatest_depth(trial, results->folds));
    }
}
