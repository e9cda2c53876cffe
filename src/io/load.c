#include "io/load.h"

#include "base/memory.h"
#include "io/kind.h"
#include "io/source.h"

saep_status load_path(const char *path, const struct read_settings *settings, struct run *run,
                      struct raw *first, struct raw *test, saep_error *error) {
    const enum wanted_parts wanted = !first ? TEST_PART : test ? BOTH_PARTS : FIRST_PART;
    struct raw parts[2] = {{0}};
    struct data_source source;
    saep_status status = source_open(path, settings, run, &source, error);
    if (status == SAEP_OK)
        status = source.kind->load(&source, settings, wanted, parts, error);
    source_close(&source);
    struct raw *const outputs[2] = {first ? first : test, first ? test : NULL};
    for (int i = 0; i < 2; i++) {
        if (status != SAEP_OK || !outputs[i])
            raw_free(&parts[i]);
        if (outputs[i])
            *outputs[i] = parts[i];
    }
    return status;
}

static saep_status copy_matrix(const float *values, size_t rows, size_t columns,
                               const char *const *names, struct table *table, saep_error *error) {
    enum { TILE_ROWS = 256 }; /* so that the rows stay in the cache while their columns are taken */
    if (!columns || rows >= UINT32_MAX)
        return FAIL(error, SAEP_BAD_DATA, "a table needs a column, and fewer than 2^32 rows");
    TRY(table_start(table, columns, error));
    table->headless = !names;
    table->rows = rows;
    for (size_t i = 0; i < columns; i++) {
        table->columns[i].name = text_copy(names && names[i] ? names[i] : "");
        if (!table->columns[i].name || !column_extend(&table->columns[i], rows))
            return FAIL_MEMORY(error);
    }
    for (size_t start = 0; start < rows; start += TILE_ROWS)
        for (size_t i = 0; i < columns; i++)
            for (size_t row = start; row < MIN(start + TILE_ROWS, rows); row++)
                table->columns[i].numbers[row] = values[row * columns + i];
    return table_settle_names(table, error);
}

saep_status load_matrix(const float *values, size_t rows, size_t columns, const char *const *names,
                        struct raw *raw, saep_error *error) {
    *raw = (struct raw){.table = NEW(struct table, 1)};
    const saep_status status = raw->table
                                   ? copy_matrix(values, rows, columns, names, raw->table, error)
                                   : FAIL_MEMORY(error);
    if (status != SAEP_OK)
        raw_free(raw);
    return status;
}
