#include "io/labels.h"

#include "base/memory.h"
#include "data/table/cast.h"
#include "data/table/survey.h"
#include "io/images/labels.h"
#include "io/images/sets.h"
#include "io/tables/sets.h"

#include <math.h>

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
    for (const struct column *column = table->columns;
         column < table->columns + table->column_count; column++) {
        /* Beside the key, "class_id" is the labels. */
        if (column == other || join_has_key(join, 1, column) ||
            (join->key_count + 1 != table->column_count && column_is_index(table, column)))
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

/* The file was read as if it had no header. One row too many shows that it has, and so does a
 * known name. */
static bool has_header(const struct table *table, const struct raw *raw, const char *target) {
    for (size_t i = 0; table->rows && table->column_count > 1 && i < table->column_count; i++) {
        char spare[SPELLING_SIZE];
        const struct span cell = span_of(column_text(&table->columns[i], 0, spare));
        for (size_t j = 0; raw->table && j < raw->table->column_count; j++)
            if (!is_digit(*cell.text) && span_is(cell, raw->table->columns[j].name))
                return true;
        if ((is_given(target) && !is_digit(*target) && span_is(cell, target)) ||
            (i == 0 && (!cell.length || name_is_identifier(cell.text))))
            return true;
    }
    return table->rows == raw_rows(raw) + 1;
}

static saep_status lift_header(struct table *table, saep_error *error) {
    for (size_t i = 0; i < table->column_count; i++) {
        struct column *column = &table->columns[i];
        char spare[SPELLING_SIZE];
        free(column->name);
        column->name = text_copy(column_text(column, 0, spare));
        if (!column->name)
            return FAIL_MEMORY(error);
    }
    unsigned char *flags = NEW(unsigned char, table->rows);
    if (!flags)
        return FAIL_MEMORY(error);
    flags[0] = 1;
    const saep_status status = table_drop_rows(table, flags, error);
    free(flags);
    table->headless = false;
    return status == SAEP_OK ? table_settle_names(table, error) : status;
}

/* NULL where no name says which it is. A model's target need not be there. */
static saep_status find_target(struct table *table, const struct read_settings *settings,
                               struct column **column, saep_error *error) {
    const char *target = settings->roles.target;
    *column = table->labels ? table->labels : table->column_count == 1 ? table->columns : NULL;
    if (*column)
        return SAEP_OK;
    struct name_index index;
    saep_status status = name_index_build(table, &index, error);
    if (status == SAEP_OK)
        *column = cast_find_target(&index, &settings->roles, settings->schema);
    if (status == SAEP_OK && !*column && (is_given(target) || index.wanted.failed))
        status = name_index_refuse(&index, "--target", target, SAEP_BAD_USAGE, error);
    name_index_free(&index);
    return status;
}

static saep_status give_column(struct table *table, const struct join *join, struct column *column,
                               struct raw *raw, saep_error *error) {
    struct column made = {0};
    saep_status status = SAEP_OK;
    if (!column)
        column = (struct column *)labels_only_column(table, join, NULL);
    if (!column)
        status = labels_from_one_hot(table, &made, error);
    else if (join->rows)
        status = join_column(join, column, &made, error);
    if (status == SAEP_OK)
        status = raw_set_labels(raw, column && !join->rows ? column : &made, error);
    column_free(&made);
    return status;
}

static saep_status attach_table(struct table_reader *reader, const struct read_settings *settings,
                                struct raw *raw, struct raw *test, saep_error *error) {
    struct table *table = &reader->table;
    TRY(table_reader_finish(reader, error));
    bool joined;
    TRY(picture_labels_join(table, settings->roles.target, reader->run, raw, test, &joined, error));
    if (joined)
        return SAEP_OK;
    if (reader->delimited && has_header(table, raw, settings->roles.target))
        TRY(lift_header(table, error));
    struct column *column;
    TRY(find_target(table, settings, &column, error));
    struct join join = {{raw->table, table}, {"the data", "the labels"}, .excluded = column};
    if (raw->table)
        TRY(join_find(&join, error));
    if (join.key_count)
        run_say(reader->run, SAEP_EVENT_NOTE, "joined the labels by the column '%.*s'%s",
                SHOWN(join.keys[0][0]->name), join.key_count > 1 ? " and others" : "");
    char spare[SPELLING_SIZE];
    if (join.missing)
        run_say(reader->run, SAEP_EVENT_WARNING,
                "the labels lack %zu of the data's keys, such as '%.*s'", join.missing,
                SHOWN(column_text(join.keys[0][0], join.first_missing, spare)));
    const saep_status status = give_column(table, &join, column, raw, error);
    free(join.rows);
    return status;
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
                          struct raw *test, saep_error *error) {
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
        status = attach_table(&reader, settings, raw, test, error);
        if (status != SAEP_OK)
            error_prefix(error, "%s", set.name.bytes);
    }
    table_reader_close(&reader);
    table_set_close(&set);
    return status;
}
