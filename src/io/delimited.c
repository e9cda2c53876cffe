/* CSV, TSV and their kin. The text is never held whole: it passes through a window. */
#include "base/memory.h"
#include "data/cast.h"
#include "io/batch.h"
#include "io/layout.h"
#include "io/table_reader.h"
#include "io/text.h"

enum {
    HEAD_BYTES = 1 << 19,
    HEAD_LINES = 10,
    MOST_BARE_ROWS = 100, /* a longer run is a spreadsheet's empty grid */
    VARIED = 40           /* of a sample's 64 bits: more distinct numbers than classes */
};

struct delimited {
    struct text text;
    struct batch batch;
    bool keep_bare; /* rows of separators only are rows of missing values */
    size_t bare;    /* such rows since the last full one */
    size_t bare_kept, bare_skipped;
    struct buffer sheet;
    struct stream *sheet_stream;
};

static void close_delimited(void *state) {
    struct delimited *delimited = state;
    text_close(&delimited->text);
    batch_free(&delimited->batch);
    stream_close(delimited->sheet_stream);
    buffer_free(&delimited->sheet);
    free(delimited);
}

static bool add_record(struct batch *batch, struct span record) {
    if (!memory_reserve(&batch->records, &batch->capacity, batch->count + 1, sizeof record))
        return false;
    batch->records[batch->count++] = record;
    return true;
}

/* One such row at the very end is data, and a run of them is what a spreadsheet left. */
static bool settle_bare_rows(struct delimited *delimited, size_t most) {
    const bool keep = delimited->keep_bare && delimited->bare <= most;
    *(keep ? &delimited->bare_kept : &delimited->bare_skipped) += delimited->bare;
    for (; keep && delimited->bare; delimited->bare--)
        if (!add_record(&delimited->batch, (struct span){"\n", 0}))
            return false;
    delimited->bare = 0;
    return true;
}

static bool is_bare(struct span record, char separator) {
    for (size_t i = 0; i < record.length; i++)
        if (record.text[i] != separator && record.text[i] != '"' &&
            (unsigned char)record.text[i] > ' ')
            return false;
    return !record_measure(record, separator).filled;
}

static saep_status gather_records(struct delimited *delimited, size_t most, saep_error *error) {
    struct batch *batch = &delimited->batch;
    struct span rest = text_rest(&delimited->text);
    const char separator = batch->separator;
    for (const char *end; batch->count < most && (end = record_end(rest, separator));) {
        const struct span record = {rest.text, (size_t)(end - rest.text)};
        span_skip(&rest, record.length + 1);
        if (!record.length)
            span_skip(&rest, strspn(rest.text, "\n"));
        if (!is_bare(record, separator)) {
            if ((delimited->bare && !settle_bare_rows(delimited, MOST_BARE_ROWS)) ||
                !add_record(batch, record))
                return FAIL_MEMORY(error);
        } else if (span_trim(record).length ||
                   (separator == '\t' && memchr(record.text, '\t', record.length))) {
            delimited->bare++;
        }
    }
    text_consume(&delimited->text, rest.text);
    return SAEP_OK;
}

static saep_status refuse_ragged(const struct table_reader *reader, saep_error *error) {
    const struct delimited *delimited = reader->state;
    const struct span record = delimited->batch.records[delimited->batch.ragged];
    const size_t fields = record_measure(record, delimited->batch.separator).fields;
    const size_t width = reader->table.column_count;
    const char *advice = fields < width ? "complete or remove the line; is the file cut short?"
                                        : "put quotes around values that hold the separator, or "
                                          "give --separator";
    if (memchr(record.text, '\n', record.length))
        advice = "is a quote left open?";
    return FAIL(error, SAEP_BAD_DATA, "line %zu has %zu field%s, but the %s has %zu ('%.*s'): %s",
                text_line(&delimited->text, record.text), fields, plural(fields),
                reader->table.headless ? "first row" : "header", width, span_shown(record),
                record.text, advice);
}

static void say_last_notes(const struct table_reader *reader) {
    const struct delimited *delimited = reader->state;
    if (delimited->bare_skipped)
        run_say(reader->run, SAEP_EVENT_NOTE, "skipped %zu blank row%s", delimited->bare_skipped,
                plural(delimited->bare_skipped));
    if (delimited->bare_kept)
        run_say(reader->run, SAEP_EVENT_NOTE, "kept %zu row%s in which every value is missing",
                delimited->bare_kept, plural(delimited->bare_kept));
}

static saep_status next_rows(struct table_reader *reader, saep_error *error) {
    struct delimited *delimited = reader->state;
    struct text *text = &delimited->text;
    delimited->batch.count = 0;
    TRY(text_fill(text, WINDOW_BYTES, error));
    const size_t before = text->at;
    TRY(gather_records(delimited, BATCH_CELLS / MAX(reader->table.column_count, 8), error));
    reader->ended = text->ended && !text_rest(text).length;
    if (!reader->ended && text->at == before)
        return !text->ended ? text_widen(text, error)
                            : FAIL(error, SAEP_BAD_DATA,
                                   "line %zu: a quote is never closed; close it, or write a "
                                   "quote within a quoted value twice",
                                   text_line(text, text_rest(text).text));
    if (reader->ended && !settle_bare_rows(delimited, 1))
        return FAIL_MEMORY(error);
    const saep_status status = batch_parse(&delimited->batch, &reader->table, reader->run, error);
    if (status != SAEP_OK)
        return status == SAEP_BAD_DATA ? refuse_ragged(reader, error) : status;
    reader->fraction = text_fraction(text);
    if (reader->ended)
        say_last_notes(reader);
    return SAEP_OK;
}

static saep_status name_columns(const struct layout *layout, struct table *table,
                                saep_error *error) {
    TRY(table_start(table, layout->width, error));
    table->headless = !layout->header.text;
    if (table->headless)
        return SAEP_OK;
    struct span header = layout->header;
    span_take(&header, "# "); /* as numpy.savetxt writes it */
    struct fields fields = fields_of(header, layout->separator);
    struct buffer spare = {0};
    bool named = true;
    for (size_t i = layout->row_names; named && i < layout->width && fields_left(&fields); i++) {
        const struct span name = field_text(fields_take(&fields), &spare);
        table->columns[i].name = strndup(name.text, name.length);
        named = table->columns[i].name && !spare.failed;
    }
    buffer_free(&spare);
    return named ? SAEP_OK : FAIL_MEMORY(error);
}

static bool unsure_has_comma(struct decimal_votes votes) {
    return votes.unsure.length && memchr(votes.unsure.text, ',', votes.unsure.length);
}

/* Settles "1,234" and "1.234": by the column's other cells, else by the other columns', else as in
 * training, else by custom. Says whether to warn: custom had to decide, or a row that is to be
 * predicted would read otherwise in a file of its own. */
static bool choose_decimal_mark(const struct read_settings *settings, char separator,
                                struct decimal_votes own, struct decimal_votes others,
                                struct column *column) {
    const bool has_comma = unsure_has_comma(own), trained = column->decimal_comma;
    const bool quoted = own.unsure.length && own.unsure.text[own.unsure.length] == '"';
    const bool bare = separator == ',' && !quoted; /* a comma would have needed quotes */
    const bool alone = !bare && (trained || (separator == ';' && has_comma));
    column->customary = separator == ';' && (has_comma || !own.unsure.length);
    if (settings->decimal != DECIMAL_DETECT) {
        column->decimal_comma = settings->decimal == DECIMAL_COMMA;
        return false;
    }
    const struct decimal_votes votes = own.point || own.comma || bare ? own : others;
    const bool settled = votes.point || votes.comma;
    column->decimal_comma = settled ? votes.comma > votes.point : alone;
    if (!own.unsure.length)
        return false;
    if (settled)
        return settings->schema && column->decimal_comma != alone;
    return !bare && !trained && (settings->schema ? alone : has_comma || separator == ';');
}

static void choose_decimal_marks(struct table_reader *reader, const struct layout *layout) {
    /* Columns that training spelled with different marks say nothing about each other. */
    struct decimal_votes alike[2] = {{0}};
    struct column *columns = reader->table.columns;
    for (size_t i = 0; i < layout->width; i++) {
        alike[columns[i].decimal_comma].point += layout->samples[i].votes.point;
        alike[columns[i].decimal_comma].comma += layout->samples[i].votes.comma;
    }
    for (size_t i = 0, guesses = 0; i < layout->width; i++) {
        struct column *column = &columns[i];
        const struct decimal_votes own = layout->samples[i].votes;
        if (choose_decimal_mark(reader->settings, layout->separator, own,
                                alike[column->decimal_comma], column) &&
            !column->skipped && !guesses++)
            run_say(reader->run, SAEP_EVENT_WARNING,
                    "column '%.*s' is ambiguous: '%.*s' was read with a decimal %s; give "
                    "--decimal point or comma",
                    SHOWN(column->name), span_shown(own.unsure), own.unsure.text,
                    column->decimal_comma ? "comma" : "point");
    }
}

/* Text suits every column, but numbers are smaller and quicker. */
static saep_status choose_storage(struct table_reader *reader, const struct layout *layout,
                                  saep_error *error) {
    const struct roles *roles = &reader->settings->roles;
    const struct schema *schema = reader->settings->schema;
    struct name_index index;
    const saep_status status = name_index_build(&reader->table, &index, error);
    struct column *target = status == SAEP_OK ? cast_find_target(&index, roles, schema) : NULL;
    name_index_free(&index);
    const bool classes = schema ? schema->class_count
                                : is_given(roles->classes) || is_given(roles->categorical) ||
                                      (roles->task_given && roles->task != TASK_REGRESSION);
    for (size_t i = 0; i < layout->width; i++) {
        struct column *column = &reader->table.columns[i];
        const struct column_sample *sample = &layout->samples[i];
        if (column == target && !classes && !column->verbatim &&
            __builtin_popcountll(sample->variety) > VARIED)
            column->as_text = false;
        if (reader->labels || (!schema && (sample->words + sample->dates) * 20 > sample->numbers))
            column->as_text = true;
    }
    return status;
}

static void say_layout(const struct table_reader *reader, const struct layout *layout) {
    if (layout->titles)
        run_say(reader->run, SAEP_EVENT_NOTE, "skipped %zu line%s above the table, from '%.*s'",
                layout->titles, plural(layout->titles), span_shown(layout->title),
                layout->title.text);
    if (reader->table.headless && !reader->labels)
        run_say(reader->run, SAEP_EVENT_NOTE,
                "no header: the first row is data, and the columns are " UNNAMED_PREFIX
                "1 to " UNNAMED_PREFIX "%zu",
                layout->width);
}

/* Enough lines to judge by, however long they are, and past any blank ones. */
static saep_status fill_head(struct text *text, saep_error *error) {
    TRY(text_fill(text, HEAD_BYTES, error));
    while (!text->ended) {
        const struct span head = text_rest(text);
        const size_t lines = text_line(text, head.text + head.length) - 1;
        if (lines >= HEAD_LINES || (lines && head.length > MAX_RECORD))
            break;
        TRY(text_widen(text, error));
    }
    return SAEP_OK;
}

static saep_status start_reading(struct table_reader *reader, struct stream *stream,
                                 struct layout *layout, saep_error *error) {
    struct delimited *delimited = reader->state;
    TRY(text_open(&delimited->text, stream, error));
    TRY(fill_head(&delimited->text, error));
    TRY(layout_find(text_rest(&delimited->text), reader->settings, reader->labels, layout, error));
    TRY(name_columns(layout, &reader->table, error));
    TRY(table_reader_prepare(reader, error));
    say_layout(reader, layout);
    choose_decimal_marks(reader, layout);
    text_consume(&delimited->text, layout->body);
    text_begin_rows(&delimited->text);
    delimited->batch.separator = layout->separator;
    delimited->batch.pad = layout->sheet;
    delimited->keep_bare =
        reader->settings->schema || reader->labels || is_given(reader->settings->labels);
    return choose_storage(reader, layout, error);
}

saep_status delimited_open_sheet(struct table_reader *reader, struct buffer *rows,
                                 saep_error *error) {
    struct delimited *delimited = NEW(struct delimited, 1);
    if (!delimited)
        return FAIL_MEMORY(error);
    reader->delimited = true;
    reader->state = delimited;
    reader->next = next_rows;
    reader->close = close_delimited;
    if (rows) {
        delimited->sheet = *rows;
        *rows = (struct buffer){0};
        TRY(stream_open_memory(delimited->sheet.bytes, delimited->sheet.length,
                               &delimited->sheet_stream, error));
    }
    struct layout layout = {.sheet = rows};
    const saep_status status =
        start_reading(reader, rows ? delimited->sheet_stream : reader->stream, &layout, error);
    free(layout.samples);
    return status;
}

saep_status delimited_open(struct table_reader *reader, saep_error *error) {
    return delimited_open_sheet(reader, NULL, error);
}
