#include "io/load.h"

#include "base/memory.h"
#include "data/table/cast.h"
#include "io/images/sets.h"
#include "io/labels.h"
#include "io/tables/sets.h"
#include "io/tables/totals.h"

static saep_status give_pictures(struct pictures *pictures, const char *path, struct raw *raw,
                                 saep_error *error) {
    raw->name = text_copy(path);
    raw->pictures = memory_copy(pictures, 1, sizeof *pictures);
    if (raw->pictures)
        *pictures = (struct pictures){0};
    return raw->name && raw->pictures ? SAEP_OK : FAIL_MEMORY(error);
}

saep_status load_pictures(const char *path, const struct read_settings *settings, bool keep_corrupt,
                          struct run *run, struct raw *first, struct raw *test, saep_error *error) {
    const struct schema *schema = settings->schema;
    if (schema && !shape_size(schema->image))
        return FAIL(error, SAEP_BAD_DATA, "%s: the model reads a table, but this is not one", path);
    const struct picture_request request = {
        .sizing = {schema ? schema->image : settings->image, settings->max_bytes,
                   settings->max_latency_us},
        .range = {schema ? schema->black : 0, schema ? schema->white : 0},
        .labels_apart = is_given(settings->labels),
        .test_only = !first,
        .keep_corrupt = keep_corrupt};
    struct picture_set set;
    TRY(picture_set_read(run, path, &request, &set, error));
    saep_status status = give_pictures(&set.main, path, first ? first : test, error);
    if (status == SAEP_OK && first && test && set.test.count)
        status = give_pictures(&set.test, path, test, error);
    picture_set_free(&set);
    return status;
}

/* `reader` has only what a caller sets. */
static saep_status read_part(struct table_set *set, bool test, struct table_reader reader,
                             struct raw *raw, saep_error *error) {
    saep_status status = table_set_open(set, test, &reader, error);
    if (status == SAEP_OK) {
        status = table_reader_finish(&reader, error);
        if (status != SAEP_OK)
            error_prefix(error, "%s", set->name.bytes);
    }
    if (status == SAEP_OK && reader.delimited && !reader.settings->every_row)
        status = totals_drop(&reader.table, reader.run, error);
    if (status == SAEP_OK) {
        raw->name = text_copy(set->name.bytes);
        raw->table = memory_copy(&reader.table, 1, sizeof reader.table);
        if (raw->table)
            reader.table = (struct table){0};
        status = raw->name && raw->table ? SAEP_OK : FAIL_MEMORY(error);
    }
    table_reader_close(&reader);
    return status;
}

/* Sets `*labelled` to whether the table has its target. */
static saep_status settle_target(struct table *table, const struct read_settings *settings,
                                 bool *labelled, saep_error *error) {
    struct name_index index;
    saep_status status = name_index_build(table, &index, error);
    struct column *target = table->labels;
    if (status == SAEP_OK && !target) {
        target = cast_find_target(&index, &settings->roles, settings->schema);
        status = buffer_status(&index.wanted, error);
    }
    name_index_free(&index);
    size_t row = 0;
    while (target && row < table->rows && column_is_missing(target, row))
        row++;
    *labelled = target && row < table->rows;
    if (*labelled && settings->drop_unlabelled)
        table_drop_unlabelled(table, target);
    return status;
}

static saep_status load_tables(struct table_set *set, const struct read_settings *settings,
                               struct run *run, struct raw *first, struct raw *test,
                               saep_error *error) {
    struct raw *main = first ? first : test;
    bool labelled, test_labelled;
    struct table_reader reader = {.settings = settings, .run = run};
    TRY(read_part(set, !first, reader, main, error));
    if (is_given(settings->labels))
        TRY(labels_attach(settings, run, main, NULL, error));
    TRY(settle_target(main->table, settings, &labelled, error));
    if (!first || !test || !set->two_parts || !labelled)
        return SAEP_OK;
    reader.first_part = main->table;
    TRY(read_part(set, true, reader, test, error));
    TRY(settle_target(test->table, settings, &test_labelled, error));
    if (!test_labelled) {
        run_say(run, SAEP_EVENT_NOTE, "%s has no target, so only predict uses it", test->name);
        raw_free(test);
    }
    return SAEP_OK;
}

saep_status load_path(const char *path, const struct read_settings *settings, struct run *run,
                      struct raw *first, struct raw *test, saep_error *error) {
    struct raw parts[2] = {{0}};
    struct raw *own_first = first ? &parts[0] : NULL, *own_test = test || !first ? &parts[1] : NULL;
    struct table_set set;
    saep_status status = table_set_find(path, &set, error);
    if (status == SAEP_OK && !set.pictures)
        status = load_tables(&set, settings, run, own_first, own_test, error);
    else if (status == SAEP_OK)
        status = load_pictures(path, settings, false, run, own_first, own_test, error);
    if (status == SAEP_OK && set.pictures && is_given(settings->labels))
        status = labels_attach(settings, run, &parts[!first], first ? &parts[1] : NULL, error);
    table_set_close(&set);
    struct raw *const outputs[2] = {first, test};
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
