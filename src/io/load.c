#include "io/load.h"

#include "base/memory.h"
#include "io/kind.h"
#include "io/source.h"

saep_status load_path(const char *path, const struct read_settings *settings, struct run *run,
                      struct raw *first, struct raw *test, saep_error *error) {
    const enum wanted_parts wanted = !first ? TEST_PART : test ? BOTH_PARTS : FIRST_PART;
    struct raw parts[2] = {{0}};
    SCOPED(source_close) struct data_source source;
    saep_status status = source_open(path, settings, run, &source, error);
    if (status == SAEP_OK)
        status = source.kind->load(&source, settings, wanted, parts, error);
    struct raw *const outputs[2] = {first ? first : test, first ? test : NULL};
    for (int i = 0; i < 2; i++) {
        if (status != SAEP_OK || !outputs[i])
            raw_free(&parts[i]);
        if (outputs[i])
            *outputs[i] = parts[i];
    }
    return status;
}

saep_status load_matrix(const void *values, size_t size, size_t rows, size_t columns,
                        const char *const *names, struct raw *raw, saep_error *error) {
    enum { TILE_ROWS = 256 }; /* so that the rows stay in the cache while their columns are taken */
    *raw = (struct raw){0};
    if (!columns || rows >= UINT32_MAX)
        return FAIL(error, SAEP_BAD_DATA, "a table needs a column, and fewer than 2^32 rows");
    struct table *table = raw->table = NEW(struct table, 1);
    TRY(table ? table_start(table, columns, error) : FAIL_MEMORY(error));
    table->headless = !names;
    table->rows = rows;
    for (size_t i = 0; i < columns; i++) {
        table->columns[i].name = text_copy(names && names[i] ? names[i] : "");
        if (!table->columns[i].name || !column_reserve(&table->columns[i], rows))
            return FAIL_MEMORY(error);
    }
    for (size_t start = 0; start < rows; start += TILE_ROWS)
        for (size_t i = 0; i < columns; i++)
            if (!column_add_reals(&table->columns[i],
                                  (const char *)values + (start * columns + i) * size, size,
                                  columns * size, MIN(TILE_ROWS, rows - start)))
                return FAIL_MEMORY(error);
    return table_settle_names(table, error);
}
