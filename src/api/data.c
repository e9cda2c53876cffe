/* Making saep_data handles. */
#include "run/source.h"

#include "api/checks.h"
#include "base/memory.h"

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
    const saep_status status = !values && rows && columns
                                   ? FAIL(error, SAEP_BAD_USAGE, "the matrix is NULL")
                                   : load_matrix(values, rows, columns, names, &filled.raw, error);
    return hand_out(status, filled, data, error);
}

static saep_status copy_doubles(const double *values, size_t rows, size_t columns,
                                const char *const *names, struct table *table, saep_error *error) {
    enum { TILE_ROWS = 256 }; /* so that the rows stay in the cache while their columns are taken */
    if (!columns || rows >= UINT32_MAX || (rows && !values))
        return FAIL(error, SAEP_BAD_DATA,
                    "a matrix needs values, a column, and fewer than 2^32 rows");
    TRY(table_start(table, columns, error));
    table->headless = !names;
    table->rows = rows;
    for (size_t i = 0; i < columns; i++) {
        table->columns[i].name = text_copy(names && names[i] ? names[i] : "");
        if (!table->columns[i].name || !column_reserve(&table->columns[i], rows))
            return FAIL_MEMORY(error);
    }
    for (size_t start = 0; start < rows; start += TILE_ROWS)
        for (size_t i = 0; i < columns; i++)
            if (!column_add_reals(&table->columns[i], values + start * columns + i, sizeof *values,
                                  columns * sizeof *values, MIN(TILE_ROWS, rows - start)))
                return FAIL_MEMORY(error);
    return table_settle_names(table, error);
}

saep_status saep_data_from_doubles(const double *values, size_t rows, size_t columns,
                                   const char *const *names, saep_data **data, saep_error *error) {
    REQUIRE_PLACE(data);
    const saep_data filled = {.raw.table = NEW(struct table, 1)};
    return hand_out(filled.raw.table
                        ? copy_doubles(values, rows, columns, names, filled.raw.table, error)
                        : FAIL_MEMORY(error),
                    filled, data, error);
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
    const saep_data filled = {
        .pixels = pixels, .picture_count = rows, .shape = {height, width, channels}};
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

/* Takes over `column`, which is whole if `filled`, as the data's labels or weights. */
static saep_status attach(saep_data *data, struct column *slot, struct column *column, bool filled,
                          saep_error *error) {
    if (!filled) {
        column_free(column);
        return FAIL_MEMORY(error);
    }
    if (raw_present(&data->raw))
        return (slot == &data->labels ? raw_set_labels : raw_set_weights)(&data->raw, column,
                                                                          error);
    column_free(slot);
    *slot = *column;
    return SAEP_OK;
}

saep_status saep_data_set_labels(saep_data *data, const int32_t *labels, size_t rows,
                                 const char *const *names, size_t name_count, saep_error *error) {
    REQUIRE(data && (labels || !rows) && (names || !name_count));
    for (size_t row = 0; row < rows; row++)
        if (labels[row] < -1 || (labels[row] >= 0 && (size_t)labels[row] >= name_count))
            return FAIL(error, SAEP_BAD_DATA, "row %zu has the label %d, but there are %zu names",
                        row, labels[row], name_count);
    data->has_values = false;
    struct column column = {.as_text = true, .verbatim = true, .categorical = true};
    bool filled = true;
    for (size_t row = 0; row < rows && filled; row++) {
        const char *name = labels[row] < 0 ? NULL : names[labels[row]];
        filled = name ? column_add_text(&column, name, strlen(name)) : column_add_missing(&column);
    }
    return attach(data, &data->labels, &column, filled, error);
}

static saep_status attach_numbers(saep_data *data, struct column *slot, const double *numbers,
                                  size_t rows, saep_error *error) {
    struct column column = {0};
    bool filled = true;
    for (size_t row = 0; row < rows && filled; row++)
        filled = column_add_number(&column, numbers[row]);
    return attach(data, slot, &column, filled, error);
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
    struct words seen = {0};
    uint32_t *numbers = NEW(uint32_t, rows);
    bool filled = numbers != NULL;
    for (size_t row = 0; row < rows && filled; row++) {
        numbers[row] = words_add(&seen, (const char *)&groups[row], sizeof groups[row]);
        filled = numbers[row] != NO_WORD;
    }
    words_free(&seen);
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
