/* saep evaluate */
#include "cli.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CLASSES_IN_MATRIX = 20, LONGEST_TITLE = 10, MOST_LISTED = 40, LONGEST_BAR = 24 };

static const double NOTABLE_SHARE = 0.03;

static double count_at(const json_t *confusion, size_t actual, size_t predicted) {
    return json_number_value(json_array_get(json_array_get(confusion, actual), predicted));
}

static double row_total(const json_t *confusion, size_t actual) {
    double total = 0;
    for (size_t predicted = 0; predicted < json_array_size(confusion); predicted++)
        total += count_at(confusion, actual, predicted);
    return total;
}

static void add_share(struct grid *grid, double part, double whole) {
    if (whole > 0)
        grid_add(grid, "%.1f%%", 100 * part / whole);
    else
        grid_add(grid, "-");
}

static double column_total(const json_t *confusion, size_t predicted) {
    double total = 0;
    for (size_t actual = 0; actual < json_array_size(confusion); actual++)
        total += count_at(confusion, actual, predicted);
    return total;
}

/* Long names would make the matrix too wide, so then the classes are numbered. */
static void print_matrix(const json_t *confusion, const saep_layout *layout) {
    const size_t classes = layout->output_count;
    size_t title_bytes = 0;
    for (size_t i = 0; i < classes; i++)
        title_bytes += strlen(layout->classes[i]);
    const bool numbered = title_bytes > (size_t)LONGEST_TITLE * 6;
    print_heading("Confusion");
    struct grid grid = {.alignment = "lr", .columns = (int)classes + 2};
    grid_add(&grid, "actual \\ predicted");
    for (size_t i = 0; i < classes; i++)
        numbered ? grid_add(&grid, "[%zu]", i) : grid_add(&grid, "%s", layout->classes[i]);
    grid_add(&grid, "recall");
    for (size_t actual = 0; actual < classes; actual++) {
        const char *name = layout->classes[actual];
        numbered ? grid_add(&grid, "[%zu] %s", actual, name) : grid_add(&grid, "%s", name);
        for (size_t predicted = 0; predicted < classes; predicted++)
            grid_add(&grid, "%s", as_count(count_at(confusion, actual, predicted)).text);
        add_share(&grid, count_at(confusion, actual, actual), row_total(confusion, actual));
    }
    grid_add(&grid, "precision");
    for (size_t i = 0; i < classes; i++)
        add_share(&grid, count_at(confusion, i, i), column_total(confusion, i));
    grid_add(&grid, "%s", "");
    grid_print(&grid);
}

struct mistake {
    size_t actual, predicted;
    double count;
};

static void print_mistakes(const json_t *confusion, const saep_layout *layout) {
    struct mistake worst[MOST_CLASSES_IN_MATRIX + 1] = {{0}};
    const size_t classes = layout->output_count;
    for (size_t actual = 0; actual < classes; actual++)
        for (size_t predicted = 0; predicted < classes; predicted++) {
            const double count = actual == predicted ? 0 : count_at(confusion, actual, predicted);
            size_t place = MOST_CLASSES_IN_MATRIX;
            for (; place > 0 && count > worst[place - 1].count; place--)
                worst[place] = worst[place - 1];
            worst[place] = (struct mistake){actual, predicted, count};
        }
    print_heading("The most frequent mistakes (--json has the whole confusion matrix)");
    struct grid grid = {.alignment = "llr", .columns = 3};
    grid_add(&grid, "actual");
    grid_add(&grid, "predicted");
    grid_add(&grid, "rows");
    for (size_t i = 0; i < MOST_CLASSES_IN_MATRIX && worst[i].count > 0; i++) {
        grid_add(&grid, "%s", layout->classes[worst[i].actual]);
        grid_add(&grid, "%s", layout->classes[worst[i].predicted]);
        grid_add(&grid, "%s", as_count(worst[i].count).text);
    }
    grid_print(&grid);
}

static void print_importance(const json_t *importance, const char *loss) {
    print_heading("Importance: the rise in %s when a column is shuffled", loss);
    const double largest = number_at(json_array_get(importance, 0), "rise");
    const int places = largest > 0 ? (int)fmin(fmax(3 - floor(log10(largest)), 0), 12) : 4;
    struct grid grid = {.alignment = "lrrl", .columns = 4};
    static const char *const titles[] = {"column", "rise", "+/-", ""};
    for (int i = 0; i < grid.columns; i++)
        grid_add(&grid, "%s", titles[i]);
    const size_t count = json_array_size(importance);
    for (size_t i = 0; i < count && i < MOST_LISTED; i++) {
        const json_t *column = json_array_get(importance, i);
        const double rise = number_at(column, "rise");
        char bar[LONGEST_BAR + 1] = "";
        memset(bar, '#', rise > 0 ? (size_t)lround(LONGEST_BAR * rise / largest) : 0);
        grid_add(&grid, "%s", text_at(column, "name"));
        grid_add(&grid, "%.*f", places, rise);
        grid_add(&grid, "%.*f", places, number_at(column, "deviation"));
        grid_add(&grid, "%s", bar);
    }
    grid_print(&grid);
    if (count > MOST_LISTED)
        print("  and %s more, which --json lists\n", as_count(count - MOST_LISTED).text);
}

static void print_classes(const json_t *report) {
    static const char *const keys[] = {"precision", "recall", "f1", "average_precision"};
    static const char *const titles[] = {"class",  "rows", "precision",
                                         "recall", "F1",   "average precision"};
    const json_t *classes = json_object_get(report, "per_class");
    if (!classes || json_array_size(classes) > MOST_CLASSES_IN_MATRIX)
        return;
    print("\n");
    print_heading("Each class");
    struct grid grid = {.alignment = "lr", .columns = 6};
    for (int i = 0; i < grid.columns; i++)
        grid_add(&grid, "%s", titles[i]);
    for (size_t c = 0; c < json_array_size(classes); c++) {
        const json_t *own = json_array_get(classes, c);
        const bool positive = strcmp(text_at(own, "class"), text_at(report, "positive")) == 0;
        grid_add(&grid, "%s%s", text_at(own, "class"), positive ? " (positive)" : "");
        grid_add(&grid, "%s", as_count(number_at(own, "rows")).text);
        for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
            add_share(&grid, number_at(own, keys[i]), !isnan(number_at(own, keys[i])));
    }
    grid_print(&grid);
}

static double end_at(const json_t *object, const char *key, size_t end) {
    const json_t *value = json_array_get(json_object_get(object, key), end);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static void print_drift(const json_t *drift) {
    const size_t count = json_array_size(drift);
    print("\n");
    if (!count) {
        print("No column has moved since training.\n");
        return;
    }
    print_heading("Columns that have moved since training");
    struct grid grid = {.alignment = "lrl", .columns = 3};
    grid_add(&grid, "column");
    grid_add(&grid, "distance");
    grid_add(&grid, "%s", "");
    for (size_t i = 0; i < count && i < MOST_LISTED; i++) {
        const json_t *own = json_array_get(drift, i);
        grid_add(&grid, "%s", text_at(own, "name"));
        grid_add(&grid, "%.2f", number_at(own, "distance"));
        if (fabs(end_at(own, "missing", 1) - end_at(own, "missing", 0)) >= NOTABLE_SHARE)
            grid_add(&grid, "missing or new in %.0f%% of rows, was %.0f%%",
                     100 * end_at(own, "missing", 1), 100 * end_at(own, "missing", 0));
        else if (json_object_get(own, "median"))
            grid_add(&grid, "the median is %.6g, was %.6g", end_at(own, "median", 1),
                     end_at(own, "median", 0));
        else if (json_object_get(own, "level"))
            grid_add(&grid, "'%.30s' is in %.0f%% of rows, was %.0f%%", text_at(own, "level"),
                     100 * end_at(own, "share", 1), 100 * end_at(own, "share", 0));
        else
            grid_add(&grid, "%s", "");
    }
    grid_print(&grid);
    if (count > MOST_LISTED)
        print("  and %s more, which --json lists\n", as_count(count - MOST_LISTED).text);
}

static void print_evaluation(const json_t *report, const saep_layout *layout) {
    print_heading("Quality");
    print_metrics(&(struct metrics_row){"", report}, 1);
    print_targets(report, "Each target");
    const json_t *confusion = json_object_get(report, "confusion");
    if (json_is_array(confusion)) {
        print("\n");
        (layout->output_count > MOST_CLASSES_IN_MATRIX ? print_mistakes : print_matrix)(confusion,
                                                                                        layout);
    }
    print_classes(report);
    if (json_object_get(report, "drift"))
        print_drift(json_object_get(report, "drift"));
    else if (!layout->channels)
        print("\nDrift was not checked, because the model holds no summary of its inputs.\n");
    const json_t *importance = json_object_get(report, "importance");
    if (importance) {
        print("\n");
        print_importance(importance, layout->classes ? "log-loss" : "the loss");
    }
}

static saep_status evaluate(const struct call *call, saep_error *error) {
    saep_model *model;
    saep_data *data = NULL;
    char *json;
    json_t *report = NULL;
    saep_status status = saep_model_load(call->arguments[0], &model, error);
    if (status == SAEP_OK)
        status = saep_data_open(call->arguments[1], &data, error);
    if (status == SAEP_OK)
        status = saep_model_evaluate(model, data, call->options, &json, error);
    if (status == SAEP_OK)
        status = call_answer(call, json, &report, error);
    if (report)
        print_evaluation(report, saep_model_layout(model));
    json_decref(report);
    saep_data_free(data);
    saep_model_free(model);
    return status;
}

const struct command evaluate_command = {
    .name = "evaluate",
    .summary = "Measure a model on labelled data",
    .usage = "MODEL DATA [--importance] [options]",
    .details =
        "Gives accuracy, log-loss, AUC, precision, recall and a confusion matrix, or RMSE, MAE and "
        "R2, "
        "and says which columns have moved since training. Where DATA "
        "has a training and a test part, it takes the second. A class that training never "
        "saw counts as an error, unless the model was fitted with --classes: then only those "
        "classes' rows are used.",
    .examples = "saep evaluate churn.saep march.csv --importance",
    .least_arguments = 2,
    .most_arguments = 2,
    .run = evaluate,
};
