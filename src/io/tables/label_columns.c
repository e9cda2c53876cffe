#include "io/tables/label_columns.h"

#include "data/table/names.h"
#include "data/table/profile.h"

bool column_is_index(const struct table *table, const struct column *column) {
    if (table->column_count < 2)
        return false;
    if (column->words.count >= MAX(table->rows, FEW_NUMBERS) && isnan(cell_number(column, 0)))
        return true;
    if (!table->headless)
        return (column->unnamed && column == table->columns) || name_is_identifier(column->name) ||
               strncmp(column->name, "Unnamed: ", strlen("Unnamed: ")) == 0;
    return column == table->columns && table->rows > 1 && column_is_missing(column, 0) &&
           !column_is_missing(column, 1);
}

const struct column *labels_only_column(const struct table *table, const struct join *join,
                                        const struct column *other) {
    const struct column *found = NULL;
    size_t keys = 0;
    for (size_t i = 0; i < table->column_count; i++)
        keys += join_has_key(join, 1, &table->columns[i]);
    for (const struct column *column = table->columns;
         column < table->columns + table->column_count; column++) {
        /* Beside the key, "class_id" is the labels. */
        if (column == other || join_has_key(join, 1, column) ||
            (keys + 1 != table->column_count && column_is_index(table, column)))
            continue;
        if (found)
            return NULL;
        found = column;
    }
    return found;
}

/* The column of the row's only 1 among 0s, or NULL. */
static const struct column *hot_column(const struct table *table, size_t row) {
    const struct column *hot = NULL;
    for (size_t i = 0; i < table->column_count; i++) {
        const double cell = cell_number(&table->columns[i], row);
        if (cell != 0 && (cell != 1 || hot))
            return NULL;
        hot = cell == 1 ? &table->columns[i] : hot;
    }
    return hot;
}

saep_status labels_from_one_hot(const struct table *table, struct column *labels,
                                saep_error *error) {
    labels->categorical = true;
    for (size_t row = 0; row < table->rows; row++) {
        const struct column *hot = hot_column(table, row);
        if (!hot)
            return FAIL(error, SAEP_BAD_DATA, "it has %zu columns; name the labels' with --target",
                        table->column_count);
        if (!(hot->unnamed ? column_add_number(labels, (double)(hot - table->columns))
                           : column_add_text(labels, hot->name, strlen(hot->name))))
            return FAIL_MEMORY(error);
    }
    return SAEP_OK;
}
