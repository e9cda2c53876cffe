#include "io/labels.h"

#include "base/memory.h"
#include "data/names.h"
#include "io/picture_sets.h"
#include "io/table_sets.h"

saep_status labels_of_pictures(const struct pictures *pictures, struct column *column,
                               saep_error *error) {
    *column = (struct column){.as_text = true, .verbatim = true, .categorical = true};
    for (size_t i = 0; i < pictures->count; i++) {
        const char *text = pictures->label_texts[pictures->labels[i]];
        if (!column_add_text(column, text, strlen(text)))
            return FAIL_MEMORY(error);
    }
    return SAEP_OK;
}

/* The file was read as if it had no header: one row too many shows that it has. */
static saep_status lift_header(struct table *table, saep_error *error) {
    for (size_t i = 0; i < table->column_count; i++) {
        struct column *column = &table->columns[i];
        char spare[SPELLING_SIZE];
        free(column->name);
        column->name = text_copy(column_text(column, 0, spare));
        if (!column->name)
            return FAIL_MEMORY(error);
        memmove(column->codes, column->codes + 1, --column->rows * sizeof *column->codes);
    }
    table->rows--;
    table->headless = false;
    return table_settle_names(table, error);
}

static saep_status choose_column(struct table *table, const char *target, struct column **column,
                                 saep_error *error) {
    *column = &table->columns[0];
    if (table->column_count == 1)
        return SAEP_OK;
    struct name_index index;
    saep_status status = name_index_build(table, &index, error);
    if (status == SAEP_OK && is_given(target)) {
        *column = name_index_choose(&index, target);
        if (!*column)
            status = name_index_refuse(&index, "--target", target, SAEP_BAD_USAGE, error);
    } else if (status == SAEP_OK) {
        status = name_index_refuse(&index, "say with --target which column holds the labels", NULL,
                                   SAEP_BAD_USAGE, error);
    }
    name_index_free(&index);
    return status;
}

static saep_status attach_table(struct table_reader *reader, struct raw *raw, saep_error *error) {
    struct table *table = &reader->table;
    TRY(table_reader_finish(reader, error));
    if (reader->delimited && table->rows == raw_rows(raw) + 1)
        TRY(lift_header(table, error));
    struct column *column;
    TRY(choose_column(table, reader->settings->roles.target, &column, error));
    return raw_set_labels(raw, column, error);
}

static saep_status attach_idx(const char *path, struct raw *raw, saep_error *error) {
    struct pictures holder = {.count = raw_rows(raw)};
    struct column column = {0};
    saep_status status = picture_labels_read(path, &holder, error);
    if (status == SAEP_OK)
        status = labels_of_pictures(&holder, &column, error);
    if (status == SAEP_OK)
        status = raw_set_labels(raw, &column, error);
    column_free(&column);
    pictures_free(&holder);
    return status;
}

saep_status labels_attach(const struct read_settings *settings, struct run *run, struct raw *raw,
                          saep_error *error) {
    const struct read_settings own = {.roles.target = settings->roles.target,
                                      .encoding = settings->encoding,
                                      .decimal = settings->decimal};
    struct table_reader reader = {.settings = &own, .run = run, .labels = true};
    struct table_set set;
    saep_status status = table_set_find(settings->labels, &set, error);
    if (status == SAEP_OK)
        status = set.pictures ? attach_idx(settings->labels, raw, error)
                              : table_set_open(&set, false, &reader, error);
    if (status == SAEP_OK && !set.pictures) {
        status = attach_table(&reader, raw, error);
        if (status != SAEP_OK)
            error_prefix(error, "%s", set.name.bytes);
    }
    table_reader_close(&reader);
    table_set_close(&set);
    return status;
}
