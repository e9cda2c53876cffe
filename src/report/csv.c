#include "report/csv.h"

#include <math.h>
#include <string.h>

/* A sign alone, or before a plain number, is harmless. Names hold no control characters. */
static bool is_formula(const char *name) {
    name += strspn(name, " ");
    if (*name == '+' || *name == '-')
        return name[1 + strspn(name + 1, "0123456789.")] != 0;
    return *name == '=' || *name == '@';
}

void csv_warn_of_formulas(const struct results *results, bool raw, struct run *run) {
    for (int data = 0; !raw && data < results->data_count; data++)
        if (is_formula(results->data[data].name))
            run_say(run, SAEP_EVENT_WARNING,
                    "a spreadsheet would run the name '%s' as a formula, so the CSV files have an "
                    "apostrophe before it; --keep-formulas leaves it out",
                    results->data[data].name);
}

static void write_name(struct buffer *out, const char *name, bool raw) {
    const char *quote = strpbrk(name, "\",;") ? "\"" : "";
    buffer_text(out, quote);
    buffer_text(out, !raw && is_formula(name) ? "'" : "");
    for (; *name; name++)
        buffer_add(out, *name == '"' ? "\"\"" : name, *name == '"' ? 2 : 1);
    buffer_text(out, quote);
}

/* NaN leaves the cell empty. */
static void write_number(struct buffer *out, double value) {
    buffer_text(out, ",");
    if (!isnan(value))
        buffer_print(out, "%.15g", value);
}

static bool differs_in_regression(enum quantity quantity) {
    return strcmp(quantity_kind(quantity)->key, quantity_kind(quantity)->regression_key) != 0;
}

static void write_fold(const struct trial *trial, int fold, bool regression, struct buffer *out) {
    buffer_print(out, ",%d", fold);
    for (int quantity = 0; quantity < QUANTITY_COUNT; quantity++)
        write_number(out, regression && differs_in_regression(quantity)
                              ? NAN
                              : trial->values[quantity][fold]);
    for (int quantity = 0; quantity < QUANTITY_COUNT; quantity++)
        if (differs_in_regression(quantity))
            write_number(out, regression ? trial->values[quantity][fold] : NAN);
    for (int i = 0; i < (int)trial->values[QUANTITY_SIZE][fold]; i++)
        buffer_print(out, "%s%d", i ? " " : ",", trial->kept[fold][i].round);
    buffer_text(out, "\n");
}

void csv_write_results(const struct results *results, bool raw, struct buffer *out) {
    buffer_text(out, "data,method,alpha,fold");
    for (int quantity = 0; quantity < QUANTITY_COUNT; quantity++)
        buffer_print(out, ",%s", quantity_kind(quantity)->key);
    for (int quantity = 0; quantity < QUANTITY_COUNT; quantity++)
        if (differs_in_regression(quantity))
            buffer_print(out, ",%s", quantity_kind(quantity)->regression_key);
    buffer_text(out, ",kept\n");
    for (int data = 0; data < results->data_count; data++) {
        for (int method = 0; method < results->methods.count; method++) {
            for (int fold = 0; fold < results->folds; fold++) {
                write_name(out, results->data[data].name, raw);
                buffer_print(out, ",%s", results->methods.items[method].name);
                write_number(out, results->methods.items[method].alpha);
                write_fold(results_trial(results, data, method), fold,
                           results->data[data].regression, out);
            }
        }
    }
}

void csv_write_folds(const struct results *results, bool raw, struct buffer *out) {
    buffer_text(out, "data,row,fold\n");
    for (int data = 0; data < results->data_count; data++) {
        const struct data_summary *summary = &results->data[data];
        for (size_t row = 0; row < summary->rows; row++) {
            write_name(out, summary->name, raw);
            buffer_print(out, ",%zu,%d\n", row, summary->test_folds[row]);
        }
    }
}
