/* A study's results as tidy CSV. */
#include "report/csv.h"
#include "report/study_figures.h"
#include "task/task.h"

#include <math.h>

static void add_piece(const char *piece, size_t length, void *out) {
    buffer_add(out, piece, length);
}

/* NaN leaves the cell empty. */
static void write_number(struct buffer *out, double value) {
    buffer_print(out, isnan(value) ? "," : ",%.15g", value);
}

/* Classes' metrics stand among the other quantities, and the other tasks' come after them. */
static bool has_own_column(enum metric metric) {
    bool used = false;
    for (enum task task = 0; task < TASK_COUNT; task++)
        used |= metric == score_metric(task) || metric == task_type(task)->loss_metric;
    return used && metric != METRIC_ACCURACY && metric != METRIC_LOG_LOSS;
}

static void write_fold(const struct trial *trial, enum task task, int fold, struct buffer *out) {
    double metrics[METRIC_COUNT];
    for (enum metric i = 0; i < METRIC_COUNT; i++)
        metrics[i] = NAN;
    metrics[score_metric(task)] = trial->values[QUANTITY_ACCURACY][fold];
    metrics[task_type(task)->loss_metric] = trial->values[QUANTITY_LOSS][fold];
    buffer_print(out, ",%d", fold);
    write_number(out, metrics[METRIC_ACCURACY]);
    for (int quantity = QUANTITY_SIZE; quantity < QUANTITY_LOSS; quantity++)
        write_number(out, trial->values[quantity][fold]);
    for (enum metric i = 0; i < METRIC_COUNT; i++)
        if (i == METRIC_LOG_LOSS || has_own_column(i))
            write_number(out, metrics[i]);
    for (int i = 0; i < trial->kept[fold].count; i++)
        buffer_print(out, "%s%d", i ? " " : ",", trial->kept[fold].rounds[i]);
    buffer_text(out, "\n");
}

void results_csv(const struct results *results, bool keep_formulas, struct buffer *out) {
    buffer_text(out, "data,method,alpha,fold");
    for (int quantity = 0; quantity < QUANTITY_COUNT; quantity++)
        buffer_print(out, ",%s", quantity_kind(quantity)->key);
    for (enum metric i = 0; i < METRIC_COUNT; i++)
        if (has_own_column(i))
            buffer_print(out, ",%s", metric_name(i));
    buffer_text(out, ",kept\n");
    for (int data = 0; data < results->data_count; data++) {
        const struct study_set *set = &results->data[data];
        for (int method = 0; method < results->methods.count; method++) {
            for (int fold = 0; fold < results->folds; fold++) {
                csv_write_field(set->name, keep_formulas, add_piece, out);
                buffer_print(out, ",%s", results->methods.items[method].name);
                write_number(out, results->methods.items[method].alpha);
                write_fold(results_trial(results, data, method), set->schema.task, fold, out);
            }
        }
    }
}

void folds_csv(const struct results *results, bool keep_formulas, struct buffer *out) {
    buffer_text(out, "data,row,fold\n");
    for (int data = 0; data < results->data_count; data++) {
        const struct study_set *set = &results->data[data];
        for (size_t row = 0; row < set->rows; row++) {
            csv_write_field(set->name, keep_formulas, add_piece, out);
            buffer_print(out, ",%zu,%d\n", row, set->test_folds[row]);
        }
    }
}
