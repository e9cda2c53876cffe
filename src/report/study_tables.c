#include "report/study_figures.h"

#include <math.h>

const char *quantity_title(const struct results *results, int data, enum quantity quantity) {
    int counted = 0, regressions = 0;
    for (int i = 0; i < results->data_count; i++) {
        counted += data < 0 || i == data;
        regressions += (data < 0 || i == data) && results->data[i].regression;
    }
    if (quantity != QUANTITY_ACCURACY || !regressions)
        return quantity_kind(quantity)->title;
    return regressions == counted ? "Test R² (%)" : "Test accuracy or R² (%)";
}

static void moments_cell(struct sheet *sheet, int style, struct moments shown,
                         enum quantity quantity, const char *suffix) {
    const int decimals = quantity_kind(quantity)->decimals;
    sheet_cell(sheet, style, "%.*f±%.*f%s", decimals, shown.mean, decimals, shown.deviation,
               suffix);
}

static void method_cell(struct sheet *sheet, const struct results *results,
                        const struct method *method) {
    if (isnan(method->alpha) || results->methods.alpha_count < 2)
        sheet_cell(sheet, CELL_PLAIN, "%s", method->label);
    else
        sheet_cell(sheet, CELL_PLAIN, "%s (α = %g)", method->label, method->alpha);
}

static double overall_mean(const struct results *results, int method, enum quantity quantity) {
    double sum = 0;
    for (int data = 0; data < results->data_count; data++)
        sum += results_shown(results, data, method, quantity).mean;
    return sum / results->data_count;
}

void overview_table(const struct results *results, struct sheet *sheet) {
    const struct methods *methods = &results->methods;
    *sheet = (struct sheet){.columns = RANKED_QUANTITIES + 3, .left_columns = 1};
    buffer_text(&sheet->title, "Means over all data sets and folds");
    buffer_print(
        &sheet->note,
        "Changes are from %s. A method's time is what it would cost alone on one core: its "
        "candidates' training and its own selection.",
        methods->items[methods->baseline].label);
    sheet_cell(sheet, CELL_PLAIN, "Method");
    for (int quantity = 0; quantity < RANKED_QUANTITIES; quantity++) {
        sheet_cell(sheet, CELL_PLAIN, "%s", quantity_title(results, -1, quantity));
        if (quantity <= QUANTITY_SIZE)
            sheet_cell(sheet, CELL_PLAIN, "Change");
    }
    for (int method = 0; method < methods->count; method++) {
        if (!methods->items[method].principal)
            continue;
        method_cell(sheet, results, &methods->items[method]);
        for (int quantity = 0; quantity < RANKED_QUANTITIES; quantity++) {
            const double mean = overall_mean(results, method, quantity);
            const double base = overall_mean(results, methods->baseline, quantity);
            sheet_cell(sheet, CELL_PLAIN, "%.*f", quantity_kind(quantity)->decimals, mean);
            if (quantity <= QUANTITY_SIZE && method == methods->baseline)
                sheet_cell(sheet, CELL_PLAIN, "—");
            else if (quantity == QUANTITY_ACCURACY)
                sheet_cell(sheet, CELL_PLAIN, "%+.2f", mean - base);
            else if (quantity == QUANTITY_SIZE)
                sheet_cell(sheet, CELL_PLAIN, "%+.0f%%", 100 * (mean / base - 1));
        }
    }
}

static void quantity_row(const struct results *results, const struct ranking *ranking, int data,
                         struct sheet *sheet) {
    static const char *const marks[VERDICT_COUNT] = {"‡", "", "†"};
    const struct data_summary *summary = &results->data[data];
    const bool is_r2 = summary->regression && ranking->quantity == QUANTITY_ACCURACY;
    sheet_cell(sheet, CELL_PLAIN, "%s%s", summary->name, is_r2 ? " (R²)" : "");
    const double *ranks = ranking->ranks + (size_t)data * (size_t)ranking->count;
    double best = INFINITY;
    for (int i = 0; i < ranking->count; i++)
        best = fmin(best, ranks[i]);
    for (int i = 0; i < ranking->count; i++) {
        const int method = ranking->standings[i].method;
        const struct duel duel = results_duel(results, data, method, ranking->quantity);
        moments_cell(sheet, ranks[i] == best ? CELL_BOLD : CELL_PLAIN,
                     results_shown(results, data, method, ranking->quantity), ranking->quantity,
                     marks[duel.verdicts[RULE_T_TEST]]);
    }
}

static void quantity_footer(const struct results *results, const struct ranking *ranking,
                            struct sheet *sheet) {
    static const char *const rules[RULE_COUNT] = {"t-test (W/T/L)", "Paper's rule (W/T/L)"};
    for (int rule = 0; rule < RULE_COUNT; rule++) {
        sheet_cell(sheet, CELL_PLAIN, "%s", rules[rule]);
        for (int i = 0; i < ranking->count; i++) {
            const int *tally = ranking->standings[i].tallies[rule];
            if (ranking->standings[i].method == results->methods.baseline)
                sheet_cell(sheet, CELL_PLAIN, "—");
            else
                sheet_cell(sheet, CELL_PLAIN, "%d/%d/%d", tally[VERDICT_WIN], tally[VERDICT_TIE],
                           tally[VERDICT_LOSS]);
        }
    }
    sheet_cell(sheet, CELL_PLAIN, "Average rank");
    for (int i = 0; i < ranking->count; i++)
        sheet_cell(sheet, CELL_PLAIN, "%.2f", ranking->standings[i].rank_sum / results->data_count);
    sheet->footer_rows = RULE_COUNT + 1;
}

void quantity_table(const struct results *results, const struct ranking *ranking,
                    struct sheet *sheet) {
    const char *baseline = results->methods.items[results->methods.baseline].label;
    *sheet = (struct sheet){.columns = ranking->count + 1, .left_columns = 1};
    buffer_text(&sheet->title, quantity_title(results, -1, ranking->quantity));
    buffer_print(
        &sheet->note,
        "Mean±deviation over %d folds; the %s is in bold. † better and ‡ worse than %s by "
        "a two-tailed paired t-test at 5%%. W/T/L counts the wins, ties and losses of %s. By the "
        "paper's rule a better mean with a lower deviation wins without a test.",
        results->folds, quantity_kind(ranking->quantity)->higher_is_better ? "highest" : "lowest",
        baseline, baseline);
    sheet_cell(sheet, CELL_PLAIN, "Data set");
    for (int i = 0; i < ranking->count; i++)
        method_cell(sheet, results, &results->methods.items[ranking->standings[i].method]);
    for (int data = 0; data < results->data_count; data++)
        quantity_row(results, ranking, data, sheet);
    quantity_footer(results, ranking, sheet);
}

void alpha_table(const struct results *results, int data, struct sheet *sheet) {
    *sheet = (struct sheet){.columns = QUANTITY_DISAGREEMENT + 2, .left_columns = 1};
    buffer_print(&sheet->title, "The effect of α on %s", results->data[data].name);
    buffer_print(&sheet->note, "Mean±deviation over %d folds.", results->folds);
    sheet_cell(sheet, CELL_PLAIN, "Method");
    for (int quantity = 0; quantity <= QUANTITY_DISAGREEMENT; quantity++)
        sheet_cell(sheet, CELL_PLAIN, "%s", quantity_title(results, data, quantity));
    for (int method = 0; method < results->methods.count; method++) {
        method_cell(sheet, results, &results->methods.items[method]);
        for (int quantity = 0; quantity <= QUANTITY_DISAGREEMENT; quantity++)
            moments_cell(sheet, CELL_PLAIN, results_shown(results, data, method, quantity),
                         quantity, "");
    }
}

static void kept_cell(struct sheet *sheet, const struct trial *trial, int fold) {
    struct buffer rounds = {0};
    for (int i = 0; i < (int)trial->values[QUANTITY_SIZE][fold]; i++)
        buffer_print(&rounds, "%s%d", i ? "," : "", trial->kept[fold][i].round);
    sheet->cells.failed |= rounds.failed;
    sheet_cell(sheet, CELL_PLAIN, "[%s]", rounds.bytes ? rounds.bytes : "");
    buffer_free(&rounds);
}

static double mean_greatest_depth(const struct trial *trial, int folds) {
    double sum = 0;
    for (int fold = 0; fold < folds; fold++) {
        int deepest = 0;
        for (int i = 0; i < (int)trial->values[QUANTITY_SIZE][fold]; i++)
            deepest = MAX(deepest, trial->kept[fold][i].depth);
        sum += deepest;
    }
    return sum / folds;
}

void kept_table(const struct results *results, int data, struct sheet *sheet) {
    *sheet = (struct sheet){.columns = results->folds + 3, .left_columns = results->folds + 1};
    buffer_print(&sheet->title, "Members kept on %s", results->data[data].name);
    buffer_text(&sheet->note, "The rounds, from 0, whose members are in the final ensemble. Its "
                              "size and its greatest depth are means over the folds.");
    sheet_cell(sheet, CELL_PLAIN, "Method");
    for (int fold = 0; fold < results->folds; fold++)
        sheet_cell(sheet, CELL_PLAIN, "Fold %d", fold);
    sheet_cell(sheet, CELL_PLAIN, "Size");
    sheet_cell(sheet, CELL_PLAIN, "Depth");
    for (int index = 0; index < results->methods.count; index++) {
        const struct method *method = &results->methods.items[index];
        /* Of a sweep, the quarters, as in the paper. */
        if (!method->principal && method->alpha * 4 != floor(method->alpha * 4))
            continue;
        const struct trial *trial = results_trial(results, data, index);
        method_cell(sheet, results, method);
        for (int fold = 0; fold < results->folds; fold++)
            kept_cell(sheet, trial, fold);
        sheet_cell(sheet, CELL_PLAIN, "%.1f",
                   results_shown(results, data, index, QUANTITY_SIZE).mean);
        sheet_cell(sheet, CELL_PLAIN, "%.1f", mean_greatest_depth(trial, results->folds));
    }
}
