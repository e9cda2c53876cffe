/* Making saep_data handles. */
#include "run/source.h"

#include "api/checks.h"
#include "base/memory.h"
#include "io/tables/parquet.h"
#include "io/tables/sparse.h"

#include <string.h>

void saep_data_free(saep_data *data) {
    if (!data)
        return;
    free(data->path);
    raw_free(&data->raw);
    column_free(&data->labels);
    column_free(&data->weights);
    free(data->groups);
    free(data);
}

/* Moves `filled` into a new handle if `status` allows; `filled` is released otherwise. */
static saep_status hand_out(saep_status status, saep_data filled, saep_data **data,
                            saep_error *error) {
    *data = status == SAEP_OK ? memory_copy(&filled, 1, sizeof filled) : NULL;
    if (*data)
        return SAEP_OK;
    free(filled.path);
    raw_free(&filled.raw);
    return status == SAEP_OK ? FAIL_MEMORY(error) : status;
}

saep_status saep_data_open(const char *path, saep_data **data, saep_error *error) {
    REQUIRE_PLACE(data);
    if (!path || !*path)
        return FAIL(error, SAEP_BAD_USAGE, "the data's path is empty");
    const saep_data filled = {.path = text_copy(path)};
    return hand_out(filled.path ? SAEP_OK : FAIL_MEMORY(error), filled, data, error);
}

saep_status saep_data_from_matrix(const float *values, size_t rows, size_t columns,
                                  const char *const *names, saep_data **data, saep_error *error) {
    REQUIRE_PLACE(data);
    saep_data filled = {0};
    const saep_status status =
        !values && rows && columns
            ? FAIL(error, SAEP_BAD_USAGE, "the matrix is NULL")
            : load_matrix(values, sizeof *values, rows, columns, names, &filled.raw, error);
    return hand_out(status, filled, data, error);
}

saep_status saep_data_from_doubles(const double *values, size_t rows, size_t columns,
                                   const char *const *names, saep_data **data, saep_error *error) {
    REQUIRE_PLACE(data);
    if (!columns || rows >= UINT32_MAX || (rows && !values))
        return FAIL(error, SAEP_BAD_DATA,
                    "a matrix needs values, a column, and fewer than 2^32 rows");
    saep_data filled = {0};
    const saep_status status =
        load_matrix(values, sizeof *values, rows, columns, names, &filled.raw, error);
    return hand_out(status, filled, data, error);
}

saep_status saep_data_from_sparse(const int64_t *starts, const int32_t *indexes,
                                  const double *values, size_t rows, size_t columns,
                                  saep_data **data, saep_error *error) {
    REQUIRE_PLACE(data);
    if (rows >= UINT32_MAX)
        return FAIL(error, SAEP_OVER_LIMIT, "the sparse matrix is past the limit of 2^32 rows");
    REQUIRE(starts && ((indexes && values) || !starts[rows]));
    saep_data filled = {0};
    const struct sparse_matrix matrix = {starts, indexes, values, rows, columns};
    const saep_status status = load_sparse(&matrix, &filled.raw, error);
    return hand_out(status, filled, data, error);
}

saep_status saep_data_from_pixels(const uint8_t *pixels, size_t rows, int height, int width,
                                  int channels, saep_data **data, saep_error *error) {
    REQUIRE_PLACE(data);
    if (!pixels || rows == 0)
        return FAIL(error, SAEP_BAD_DATA, "there are no pictures");
    if (height < 1 || width < 1 || channels < 1 || channels > 4)
        return FAIL(error, SAEP_BAD_DATA,
                    "pictures of %d x %d with %d channels cannot be read; the array is "
                    "[rows][height][width][channels]",
                    height, width, channels);
    const saep_data filled = {.pixels = pixels, .count = rows, .shape = {height, width, channels}};
    return hand_out(SAEP_OK, filled, data, error);
}

saep_status saep_data_from_signals(const float *samples, const size_t *lengths, size_t count,
                                   int channels, saep_data **data, saep_error *error) {
    REQUIRE_PLACE(data);
    if (!samples || !lengths || count == 0 || channels < 1)
        return FAIL(error, SAEP_BAD_DATA, "there are no signals");
    for (size_t i = 0; i < count; i++)
        if (!lengths[i])
            return FAIL(error, SAEP_BAD_DATA, "signal %zu has no samples", i);
    const saep_data filled = {
        .samples = samples, .lengths = lengths, .count = count, .shape.channels = channels};
    return hand_out(SAEP_OK, filled, data, error);
}

saep_status saep_data_from_arrow(const struct ArrowSchema *schema, const struct ArrowArray *array,
                                 saep_data **data, saep_error *error) {
    REQUIRE_PLACE(data);
    saep_data filled = {0};
    const saep_status status =
        load_arrow(schema, array, &(struct read_settings){0}, &filled.raw, error);
    return hand_out(status, filled, data, error);
}

saep_status saep_data_from_arrow_stream(struct ArrowArrayStream *stream, saep_data **data,
                                        saep_error *error) {
    REQUIRE_PLACE(data);
    saep_data filled = {0};
    const saep_status status =
        load_arrow_stream(stream, &(struct read_settings){0}, &filled.raw, error);
    return hand_out(status, filled, data, error);
}

void saep_data_set_parquet_opener(saep_parquet_opener opener) {
    parquet_set_opener(opener);
}

/* Takes over what `column` holds, as the data's labels or weights. */
static saep_status attach(saep_data *data, struct column *slot, struct column *column,
                          saep_error *error) {
    if (raw_present(&data->raw))
        return (slot == &data->labels ? raw_set_labels : raw_set_weights)(&data->raw, column,
                                                                          error);
    column_free(slot);
    *slot = *column;
    *column = (struct column){0};
    return SAEP_OK;
}

static saep_status fill_labels(struct column *column, const int32_t *labels, size_t rows,
                               const char *const *names, size_t name_count, saep_error *error) {
    for (size_t row = 0; row < rows; row++) {
        if (labels[row] < -1 || (labels[row] >= 0 && (size_t)labels[row] >= name_count))
            return FAIL(error, SAEP_BAD_DATA, "row %zu has the label %d, but there are %zu names",
                        row, labels[row], name_count);
        const char *name = labels[row] < 0 ? NULL : names[labels[row]];
        if (!(name ? column_add_text(column, name, strlen(name)) : column_add_missing(column)))
            return FAIL_MEMORY(error);
    }
    return SAEP_OK;
}

static saep_status fill_numbers(struct column *column, const double *numbers, size_t rows,
                                saep_error *error) {
    for (size_t row = 0; row < rows; row++)
        if (!column_add_number(column, numbers[row]))
            return FAIL_MEMORY(error);
    return SAEP_OK;
}

saep_status saep_data_set_labels(saep_data *data, const int32_t *labels, size_t rows,
                                 const char *const *names, size_t name_count, saep_error *error) {
    REQUIRE(data && (labels || !rows) && (names || !name_count));
    SCOPED(column_free) struct column column = LABEL_COLUMN;
    TRY(fill_labels(&column, labels, rows, names, name_count, error));
    data->has_values = false;
    return attach(data, &data->labels, &column, error);
}

static saep_status attach_numbers(saep_data *data, struct column *slot, const double *numbers,
                                  size_t rows, saep_error *error) {
    SCOPED(column_free) struct column column = {0};
    TRY(fill_numbers(&column, numbers, rows, error));
    return attach(data, slot, &column, error);
}

/* Takes over what `column` holds, if it succeeds. The table's columns then match by name. */
static saep_status add_column(struct table *table, const char *name, struct column *column,
                              saep_error *error) {
    if (!table)
        return FAIL(error, SAEP_BAD_USAGE,
                    "several targets can be added only to a table in memory; in a file, name their "
                    "columns");
    if (column->rows != table->rows)
        return FAIL(error, SAEP_BAD_DATA, "the target '%.100s' has %zu rows, but the table has %zu",
                    name, column->rows, table->rows);
    for (size_t i = 0; i < table->column_count; i++)
        if (strcmp(table->columns[i].name, name) == 0)
            return FAIL(error, SAEP_BAD_DATA, "the target '%.100s' has the name of another column",
                        name);
    TRY(table_check_width(table->column_count + 1, error));
    if (!(column->name = text_copy(name)) ||
        !memory_reserve(&table->columns, &(size_t){table->column_count}, table->column_count + 1,
                        sizeof *column))
        return FAIL_MEMORY(error);
    table->columns[table->column_count++] = *column;
    table->headless = false;
    *column = (struct column){0};
    return SAEP_OK;
}

saep_status saep_data_add_labels(saep_data *data, const char *name, const int32_t *labels,
                                 size_t rows, const char *const *names, size_t name_count,
                                 saep_error *error) {
    REQUIRE(data && name && (labels || !rows) && (names || !name_count));
    SCOPED(column_free) struct column column = LABEL_COLUMN;
    TRY(fill_labels(&column, labels, rows, names, name_count, error));
    return add_column(data->raw.table, name, &column, error);
}

saep_status saep_data_add_values(saep_data *data, const char *name, const double *values,
                                 size_t rows, saep_error *error) {
    REQUIRE(data && name && (values || !rows));
    SCOPED(column_free) struct column column = {0};
    TRY(fill_numbers(&column, values, rows, error));
    return add_column(data->raw.table, name, &column, error);
}

saep_status saep_data_set_values(saep_data *data, const double *values, size_t rows,
                                 saep_error *error) {
    REQUIRE(data && (values || !rows));
    TRY(attach_numbers(data, &data->labels, values, rows, error));
    data->has_values = true;
    return SAEP_OK;
}

saep_status saep_data_set_weights(saep_data *data, const double *weights, size_t rows,
                                  saep_error *error) {
    REQUIRE(data && (weights || !rows));
    return attach_numbers(data, &data->weights, weights, rows, error);
}

/* Groups are numbered as they first appear, as those of a column are. */
saep_status saep_data_set_groups(saep_data *data, const int32_t *groups, size_t rows,
                                 saep_error *error) {
    REQUIRE(data && (groups || !rows));
    SCOPED(words_free) struct words seen = {0};
    uint32_t *numbers = NEW(uint32_t, rows);
    bool filled = numbers != NULL;
    for (size_t row = 0; row < rows && filled; row++) {
        numbers[row] = words_add(&seen, (const char *)&groups[row], sizeof groups[row]);
        filled = numbers[row] != NO_WORD;
    }
    if (!filled) {
        free(numbers);
        return FAIL_MEMORY(error);
    }
    free(data->groups);
    data->groups = numbers;
    data->grouped_rows = rows;
    return SAEP_OK;
}

void saep_data_set_validation(saep_data *data, const saep_data *validation) {
    data->validation = validation;
}

void saep_data_set_teacher(saep_data *data, const saep_data *teacher) {
    data->teacher = teacher;
}
