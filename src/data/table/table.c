#include "data/table/table.h"

#include "base/memory.h"
#include "data/table/names.h"

saep_status table_check_width(size_t column_count, saep_error *error) {
    if (column_count > MAX_COLUMNS)
        return FAIL(error, SAEP_OVER_LIMIT,
                    "at least %zu columns, past the limit of 100,000 columns", column_count);
    return SAEP_OK;
}

saep_status table_start(struct table *table, size_t column_count, saep_error *error) {
    *table = (struct table){0};
    TRY(table_check_width(column_count, error));
    table->columns = NEW(struct column, column_count);
    table->column_count = table->columns ? column_count : 0;
    return table->columns ? SAEP_OK : FAIL_MEMORY(error);
}

/* `repeats` counts, for each name taken, the numbers already tried after it. */
static bool settle_name(struct column *column, size_t index, struct words *taken, size_t *repeats) {
    const struct span given = span_trim(span_of(column->name ? column->name : ""));
    struct buffer name = {0};
    column->unnamed = !given.length;
    if (column->unnamed)
        buffer_print(&name, UNNAMED_PREFIX "%zu", index + 1);
    else
        utf8_add_mended(&name, given);
    const size_t stem = name.length;
    const uint32_t first = name.failed ? NO_WORD : words_find(taken, name.bytes, name.length);
    while (first != NO_WORD && !name.failed &&
           words_find(taken, name.bytes, name.length) != NO_WORD) {
        name.length = stem;
        buffer_print(&name, ".%zu", ++repeats[first]);
    }
    free(column->name);
    column->name = name.bytes;
    return !name.failed && words_add(taken, name.bytes, name.length) != NO_WORD;
}

saep_status table_settle_names(struct table *table, saep_error *error) {
    SCOPED(words_free) struct words taken = {0};
    OWNED size_t *repeats = NEW(size_t, table->column_count);
    for (size_t i = 0; i < table->column_count; i++)
        if (!repeats || !settle_name(&table->columns[i], i, &taken, repeats))
            return FAIL_MEMORY(error);
    return SAEP_OK;
}

static saep_status append_apart(struct column *column, const struct column *more, const char *what,
                                saep_error *error) {
    if (!column != !more)
        return FAIL(error, SAEP_BAD_DATA, "only one of the two parts has %s", what);
    return column ? column_append(column, more, error) : SAEP_OK;
}

saep_status table_append(struct table *table, const struct table *more, saep_error *error) {
    SCOPED(name_index_free) struct name_index index;
    TRY(name_index_build(more, &index, error));
    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *column = name_index_find(&index, table->columns[i].name);
        if (!column)
            return FAIL(error, SAEP_BAD_DATA, "the second part has no column '%.*s'",
                        SHOWN(table->columns[i].name));
        TRY(column_append(&table->columns[i], column, error));
    }
    TRY(append_apart(table->labels, more->labels, "labels", error));
    TRY(append_apart(table->weights, more->weights, "weights", error));
    table->rows += more->rows;
    table->unlabelled += more->unlabelled;
    return SAEP_OK;
}

static void keep_labelled(struct column *column, const struct column *labels, size_t first) {
    size_t kept = first;
    for (size_t row = first; row < column->rows; row++)
        if (!column_is_missing(labels, row))
            column_move(column, row, kept++);
    column->rows = kept;
    column->na_cells.length = MIN(column->na_cells.length, kept);
}

void table_drop_unlabelled(struct table *table, struct column *column) {
    size_t first = 0;
    while (first < table->rows && !column_is_missing(column, first))
        first++;
    for (size_t i = 0; i < table->column_count; i++)
        if (&table->columns[i] != column)
            keep_labelled(&table->columns[i], column, first);
    if (table->weights)
        keep_labelled(table->weights, column, first);
    keep_labelled(column, column, first);
    table->unlabelled += table->rows - column->rows;
    table->rows = column->rows;
}

void table_free(struct table *table) {
    for (size_t i = 0; i < table->column_count; i++)
        column_free(&table->columns[i]);
    if (table->labels)
        column_free(table->labels);
    if (table->weights)
        column_free(table->weights);
    free(table->columns);
    free(table->labels);
    free(table->weights);
    *table = (struct table){0};
}
