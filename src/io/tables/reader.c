#include "io/tables/reader.h"

#include "base/machine.h"
#include "data/table/cast.h"
#include "io/bytes/decoder.h"
#include "io/bytes/npy.h"

enum {
    HEAD_BYTES = 1 << 16,
    SMALL_TABLE = 16 << 20,
    ROW_BYTES = 16 /* the least that using a row takes: its answer, its fold and its outputs */
};

static const struct {
    bool (*recognise)(const unsigned char *head, size_t length);
    saep_status (*open)(struct table_reader *reader, saep_error *error);
    bool text; /* so it is recognised and read once it is decoded */
} formats[] = {
    {npy_recognise, npy_table_open, false},     {npz_recognise, npz_open, false},
    {workbook_recognise, workbook_open, false}, {arff_recognise, arff_open, true},
    {libsvm_recognise, libsvm_open, true},
};

/* What people may well bring, and is not read. */
static saep_status refuse_foreign(struct span head, saep_error *error) {
    static const char *const known[][2] = {
        {"PAR1\x15", "a Parquet file"},
        {"ARROW1", "an Arrow or Feather file"},
        {"\xd0\xcf\x11\xe0", "an old (.xls) or password-protected workbook"},
        {"\x89HDF", "an HDF5 file"},
        {"SQLite format 3", "an SQLite database"},
        {"%PDF-", "a PDF document"},
        {"<!doctype html", "a web page"},
        {"<html", "a web page"},
        {"<?xml", "XML"},
        {"{\"", "JSON"},
        {"[{\"", "JSON"},
        {"[\n", "JSON"},
        {"{\n", "JSON"},
        {"version https://git-lfs", "a Git LFS pointer"}};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (span_take(&head, known[i][0]))
            return FAIL(error, SAEP_BAD_DATA,
                        "it is %s, which saep does not read; save the table as CSV or xlsx",
                        known[i][1]);
    return SAEP_OK;
}

saep_status table_reader_open(struct table_reader *reader, saep_error *error) {
    const unsigned char *head;
    size_t length;
    for (int decoded = 0; decoded < 2; decoded++) {
        if (decoded)
            TRY(stream_decode(reader->stream, reader->settings->encoding, error));
        TRY(stream_peek(reader->stream, HEAD_BYTES, &head, &length, error));
        for (size_t i = 0; i < COUNT_OF(formats); i++)
            if (formats[i].text == decoded && formats[i].recognise(head, length))
                return formats[i].open(reader, error);
        TRY(refuse_foreign((struct span){(const char *)head, length}, error));
    }
    return delimited_open(reader, error);
}

saep_status table_reader_prepare(struct table_reader *reader, saep_error *error) {
    TRY(table_settle_names(&reader->table, error));
    if (reader->labels)
        return SAEP_OK;
    TRY(cast_prepare(&reader->table, &reader->settings->roles, reader->settings->schema, error));
    /* Any column may be the key to the labels. */
    for (size_t i = 0; is_given(reader->settings->labels) && i < reader->table.column_count; i++)
        reader->table.columns[i].skipped = false;
    return SAEP_OK;
}

saep_status table_drop_rows(struct table *table, const unsigned char *flags, saep_error *error) {
    const size_t unlabelled = table->unlabelled;
    struct column kept = {0};
    bool added = true;
    for (size_t row = 0; added && row < table->rows; row++)
        added = flags[row] ? column_add_missing(&kept) : column_add_number(&kept, 0);
    if (added)
        table_drop_unlabelled(table, &kept);
    table->unlabelled = unlabelled;
    column_free(&kept);
    return added ? SAEP_OK : FAIL_MEMORY(error);
}

saep_status table_reader_next(struct table_reader *reader, saep_error *error) {
    TRY(run_check(reader->run, error));
    return reader->next(reader, error);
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
static saep_status plan_memory(struct table_reader *reader, saep_error *error) {
    struct table *table = &reader->table;
    const double rows = (double)table->rows / (reader->fraction > 0 ? reader->fraction : 1);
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

saep_status table_reader_finish(struct table_reader *reader, saep_error *error) {
    enum { UNITS = 1000 };
    run_stage(reader->run, "reading", 0, 1, stream_fraction(reader->stream) < 0 ? 0 : UNITS);
    for (uint64_t done = 0; !reader->ended;) {
        TRY(table_reader_next(reader, error));
        if (!reader->ended)
            TRY(plan_memory(reader, error));
        const uint64_t reached = (uint64_t)MAX(reader->fraction * UNITS, (double)done);
        run_advance(reader->run, reached - done);
        done = reached;
    }
    return SAEP_OK;
}

void table_reader_close(struct table_reader *reader) {
    if (reader->state)
        reader->close(reader->state);
    reader->state = NULL;
    table_free(&reader->table);
}
