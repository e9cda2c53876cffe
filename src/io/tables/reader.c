#include "io/tables/reader.h"

#include "base/machine.h"
#include "base/memory.h"
#include "data/table/role_columns.h"
#include "io/names.h"
#include <math.h>

enum {
    SMALL_TABLE = 16 << 20,
    ROW_BYTES = 16 /* the least that using a row takes: its answer, its fold and its outputs */
};

#define POINT_TO(name) &name##_format,
static const struct table_format *const formats[] = {TABLE_FORMATS(POINT_TO)};

const struct table_format *table_format_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (formats[i]->extensions && has_extension(name, formats[i]->extensions))
            return formats[i];
    return NULL;
}

/* What people may well bring, and is not read; or NULL. */
static const char *name_foreign(struct span head) {
    static const char *const known[][2] = {
        {"ARROW1", "an Arrow or Feather file"},
        {"\xd0\xcf\x11\xe0", "an old (.xls) or password-protected workbook"},
        {"\x89HDF", "an HDF5 file"},
        {"SQLite format 3", "an SQLite database"},
        {"%PDF-", "a PDF document"},
        {"<!doctype html", "a web page"},
        {"<html", "a web page"},
        {"<?xml", "XML"},
        {"[[", "JSON without an object for each row"},
        {"[\n", "JSON without an object for each row"},
        {"{\n", "JSON without an object for each row"},
        {"version https://git-lfs", "a Git LFS pointer"}};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (span_take(&head, known[i][0]))
            return known[i][1];
    return NULL;
}

saep_status table_reader_open(struct table_reader *reader, saep_error *error) {
    const char *encoding = reader->settings->encoding, *foreign = NULL;
    bool decoded = !is_given(encoding) || span_is(span_of(encoding), "UTF-8");
    const struct table_format *const *format = formats;
    for (;; format++) {
        if ((*format)->text && !decoded)
            TRY(stream_decode(reader->stream, encoding, error));
        decoded |= (*format)->text;
        const unsigned char *bytes;
        size_t length;
        TRY(stream_peek(reader->stream, HEAD_BYTES, &bytes, &length, error));
        struct span head = {(const char *)bytes, length};
        foreign = foreign ? foreign : name_foreign(head);
        if ((*format)->text)
            span_take(&head, BYTE_ORDER_MARK);
        if (!(*format)->recognise || (*format)->recognise(head))
            break;
    }
    if (foreign && !(*format)->recognise)
        return FAIL(error, SAEP_BAD_DATA,
                    "it is %s, which saep does not read; save the table as CSV, Parquet or xlsx",
                    foreign);
    return table_reader_open_as(reader, *format, error);
}

saep_status table_reader_open_as(struct table_reader *reader, const struct table_format *format,
                                 saep_error *error) {
    reader->format = format;
    reader->state = memory_zeroed(1, format->state_size);
    if (!reader->state)
        return FAIL_MEMORY(error);
    if (format->text)
        TRY(text_open(&reader->text, reader->stream, error));
    TRY(format->open(reader, error));
    text_begin_rows(&reader->text);
    return SAEP_OK;
}

saep_status table_find_target(struct table *table, const struct read_settings *settings,
                              struct column **target, saep_error *error) {
    SCOPED(name_index_free) struct name_index index;
    TRY(name_index_build(table, &index, error));
    *target = roles_find_target(&index, &settings->roles, settings->schema);
    return SAEP_OK;
}

saep_status table_find_unwanted(const struct table *table, const struct read_settings *settings,
                                bool **unwanted, saep_error *error) {
    free(*unwanted);
    if (!(*unwanted = NEW(bool, table->column_count)))
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < table->column_count; i++)
        (*unwanted)[i] = table->columns[i].skipped;
    SCOPED(name_index_free) struct name_index index;
    TRY(name_index_build(table, &index, error));
    SCOPED(words_free) struct words names;
    TRY(name_index_list(&index, settings->schema ? NULL : settings->roles.ignore, &names, error));
    for (size_t i = 0; i < names.count; i++) {
        const struct column *column = name_index_choose(&index, words_text(&names, i));
        if (column)
            (*unwanted)[column - table->columns] = true;
    }
    return SAEP_OK;
}

saep_status table_reader_prepare(struct table_reader *reader, saep_error *error) {
    TRY(table_settle_names(&reader->table, error));
    if (reader->labels)
        return SAEP_OK;
    TRY(roles_prepare(&reader->table, &reader->settings->roles, reader->settings->schema, error));
    /* Any column may be the key to the labels. */
    for (size_t i = 0; is_given(reader->settings->labels) && i < reader->table.column_count; i++)
        reader->table.columns[i].skipped = false;
    return SAEP_OK;
}

saep_status table_drop_rows(struct table *table, const unsigned char *flags, saep_error *error) {
    const size_t unlabelled = table->unlabelled;
    SCOPED(column_free) struct column kept = {0};
    for (size_t row = 0; row < table->rows; row++)
        if (!column_add_number(&kept, flags[row] ? NAN : 0))
            return FAIL_MEMORY(error);
    table_drop_unlabelled(table, &kept);
    table->unlabelled = unlabelled;
    return SAEP_OK;
}

static saep_status read_lines(struct table_reader *reader, saep_error *error) {
    TRY(text_fill(&reader->text, WINDOW_BYTES, error));
    for (size_t cells = 0, bytes = 0; cells < BATCH_CELLS && bytes < BATCH_BYTES;) {
        struct span line;
        TRY(text_next_line(&reader->text, &line, error));
        reader->ended = !line.text;
        if (reader->ended)
            break;
        TRY(reader->format->read_line(reader, line, error));
        cells += reader->table.column_count;
        bytes += line.length;
    }
    return SAEP_OK;
}

saep_status table_reader_next(struct table_reader *reader, saep_error *error) {
    const struct table_format *format = reader->format;
    TRY(run_check(reader->run, error));
    TRY((format->next ? format->next : read_lines)(reader, error));
    if (reader->ended && format->finish)
        format->finish(reader);
    return SAEP_OK;
}

saep_status table_check_memory(double rows, double bytes, saep_error *error) {
    bytes += rows * ROW_BYTES;
    const double limit = bytes > SMALL_TABLE ? (double)machine_memory() : SMALL_TABLE * 2.0;
    if (bytes <= limit * 0.8 && rows < UINT32_MAX)
        return SAEP_OK;
    return FAIL(error, SAEP_OVER_LIMIT,
                "about %.0f rows would take %.0f MiB, too much for the memory limit of %.0f MiB; "
                "use a sample of the rows, or a larger machine",
                rows, bytes / (1 << 20), limit / (1 << 20));
}

/* Going by the rows so far, refuses a table that will not fit, and makes room for one that will:
 * columns that grow step by step would leave holes in the heap. */
static saep_status plan_memory(struct table *table, double fraction, saep_error *error) {
    const double rows = (double)table->rows / (fraction > 0 ? fraction : 1);
    double bytes = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        bytes += rows * sizeof(float) * (!!column->numbers + !!column->codes) +
                 (double)words_memory(&column->words);
    }
    TRY(table_check_memory(rows, bytes, error));
    for (size_t i = 0; i < table->column_count; i++)
        if ((double)table->columns[i].capacity < rows &&
            !column_reserve(&table->columns[i], (size_t)(rows * 1.05)))
            return FAIL_MEMORY(error);
    return SAEP_OK;
}

static double fraction_read(const struct table_reader *reader) {
    if (reader->format->fraction)
        return reader->format->fraction(reader);
    return reader->format->text ? text_fraction(&reader->text) : stream_fraction(reader->stream);
}

saep_status table_reader_finish(struct table_reader *reader, saep_error *error) {
    const bool measured =
        reader->format->fraction ? fraction_read(reader) >= 0 : stream_size(reader->stream) > 0;
    run_stage(reader->run, "reading", 0, 1, measured ? PROGRESS_UNITS : 0);
    for (size_t told = 0; !reader->ended;) {
        TRY(table_reader_next(reader, error));
        const double fraction = fraction_read(reader);
        if (!reader->ended)
            TRY(plan_memory(&reader->table, fraction, error));
        told = progress_reach(reader->run, told, fraction);
    }
    return SAEP_OK;
}

void table_reader_close(struct table_reader *reader) {
    if (reader->state && reader->format->close)
        reader->format->close(reader->state);
    free(reader->state);
    text_close(&reader->text);
    stream_close(reader->stream);
    table_free(&reader->table);
}
