/* JSON objects as rows. Their keys are the columns, and a nested object's are "a.b". */
#include "base/memory.h"
#include "data/table/names.h"
#include "io/tables/json_records.h"
#include "io/tables/reader.h"

#define NO_COLUMN SIZE_MAX

struct key {
    size_t column;
    uint32_t previous; /* in the columns' order; NO_WORD for the first */
    long wordiness;    /* its words less its numbers, so far */
    size_t object;     /* the latest that had it, from 1 */
};

struct cell {
    uint32_t key;
    const json_t *value;
};

struct json_lines {
    struct json_records records;
    struct words names; /* of the keys */
    struct key *keys;
    size_t key_capacity, placed; /* the keys from `placed` on have no place in the order yet */
    uint32_t last;               /* in that order */
    size_t objects;
    struct cell *cells; /* of the latest object */
    size_t cell_count, cell_capacity;
    struct buffer path;
    bool *unwanted;          /* per column */
    bool *seen;              /* per column: some object had its key */
    struct name_index index; /* only for a model, whose columns are settled at the start */
};

static void close_json(void *state) {
    struct json_lines *json = state;
    json_records_close(&json->records);
    words_free(&json->names);
    free(json->keys);
    free(json->cells);
    buffer_free(&json->path);
    free(json->unwanted);
    free(json->seen);
    name_index_free(&json->index);
}

static saep_status find_key(struct json_lines *json, struct span name, uint32_t *key,
                            saep_error *error) {
    const size_t known = json->names.count;
    if (!memory_reserve(&json->keys, &json->key_capacity, known + 1, sizeof *json->keys) ||
        (*key = words_add(&json->names, name.text, name.length)) == NO_WORD)
        return FAIL_MEMORY(error);
    if (*key == known)
        json->keys[known] = (struct key){.column = NO_COLUMN};
    return table_check_width(json->names.count, error);
}

static struct span text_of(const json_t *string) {
    return (struct span){json_string_value(string), json_string_length(string)};
}

static int wordiness(const json_t *value) {
    if (!json_is_string(value))
        return json_is_boolean(value);
    return *json_string_value(value) == *JSON_NUMBER_MARK ? -1 : !span_is_missing(text_of(value));
}

static saep_status add_cell(struct json_lines *json, const json_t *value, saep_error *error) {
    uint32_t key;
    TRY(find_key(json, (struct span){json->path.bytes, json->path.length}, &key, error));
    if (json->keys[key].object == json->objects)
        return FAIL(error, SAEP_BAD_DATA, "line %zu has '%.*s' both as a key and nested",
                    json_records_line(&json->records), SHOWN(json->path.bytes));
    json->keys[key].object = json->objects;
    json->keys[key].wordiness += wordiness(value);
    if (!memory_reserve(&json->cells, &json->cell_capacity, json->cell_count + 1,
                        sizeof *json->cells))
        return FAIL_MEMORY(error);
    json->cells[json->cell_count++] = (struct cell){key, value};
    return SAEP_OK;
}

static saep_status flatten(struct json_lines *json, json_t *object, saep_error *error) {
    enum { LONGEST_PATH = 1 << 12 }; /* or a long key would be copied for each one below it */
    const size_t stem = json->path.length;
    if (stem > LONGEST_PATH)
        return FAIL(error, SAEP_OVER_LIMIT, "line %zu: nested keys are past the limit of %d bytes",
                    json_records_line(&json->records), LONGEST_PATH);
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        json_t *value = json_object_iter_value(at);
        json->path.length = stem;
        buffer_text(&json->path, json_object_iter_key(at));
        buffer_add(&json->path, ".", json_is_object(value));
        TRY(buffer_status(&json->path, error));
        TRY(json_is_object(value) ? flatten(json, value, error) : add_cell(json, value, error));
    }
    return SAEP_OK;
}

/* A new key goes before the one that follows it, so that the columns keep their writer's order even
 * if the first rows leave some out. */
static void place_before(struct json_lines *json, uint32_t key, uint32_t following) {
    uint32_t *link = following == NO_WORD ? &json->last : &json->keys[following].previous;
    json->keys[key].previous = *link;
    *link = key;
}

/* Takes the next object's cells, if there is one. */
static saep_status next_object(struct json_lines *json, bool in_window, saep_error *error) {
    TRY(json_records_next(&json->records, in_window, error));
    json->cell_count = json->path.length = 0;
    json->objects++;
    TRY(flatten(json, json->records.object, error));
    for (size_t i = json->cell_count; i-- > 0;)
        if (json->cells[i].key >= json->placed)
            place_before(json, json->cells[i].key,
                         i + 1 < json->cell_count ? json->cells[i + 1].key : NO_WORD);
    json->placed = json->names.count;
    return SAEP_OK;
}

/* Gives every key a column, in which the rows so far are missing if it is new. */
static saep_status arrange_columns(struct table_reader *reader, saep_error *error) {
    struct json_lines *json = reader->state;
    struct table *table = &reader->table;
    const double rows = (double)table->rows;
    TRY(table_check_memory(rows, rows * (double)json->names.count * sizeof(float), error));
    OWNED struct column *former = table->columns;
    struct column *columns = table->columns = NEW(struct column, json->names.count);
    if (!columns) {
        table->columns = former;
        former = NULL;
        return FAIL_MEMORY(error);
    }
    size_t at = table->column_count = json->names.count;
    bool named = true;
    for (uint32_t key = json->last; at-- > 0; key = json->keys[key].previous) {
        if (json->keys[key].column != NO_COLUMN)
            columns[at] = former[json->keys[key].column];
        json->keys[key].column = at;
        free(columns[at].name);
        named &= (columns[at].name = text_copy(words_text(&json->names, key))) != NULL;
    }
    TRY(named ? table_reader_prepare(reader, error) : FAIL_MEMORY(error));
    for (size_t key = 0; key < json->names.count; key++) {
        struct column *column = &columns[json->keys[key].column];
        column->as_text |= reader->labels || json->keys[key].wordiness > 0;
        column->decimal_comma |= reader->settings->decimal == DECIMAL_COMMA;
        while (column->rows < table->rows)
            if (!column_add_missing(column))
                return FAIL_MEMORY(error);
    }
    return table_find_unwanted(table, reader->settings, &json->unwanted, error);
}

/* Rows may leave out any key, so a column of the training data is there even if the first rows lack
 * it. If they lack all, the file is not meant for it, and the usual refusal says what is missing.
 */
static saep_status add_expected_keys(struct table_reader *reader, saep_error *error) {
    struct json_lines *json = reader->state;
    const struct schema *schema = reader->settings->schema;
    const struct table *first = reader->first_part;
    const size_t count = schema ? schema->input_count : first ? first->column_count : 0;
    SCOPED(name_index_free) struct name_index index;
    TRY(name_index_build(&reader->table, &index, error));
    bool any = false;
    for (size_t i = 0; i < count; i++)
        any |= name_index_find(&index, schema ? schema->inputs[i].name : first->columns[i].name) !=
               NULL;
    for (size_t i = 0; any && i < count; i++) {
        const char *name = schema ? schema->inputs[i].name : first->columns[i].name;
        uint32_t key;
        if (name_index_find(&index, name))
            continue;
        TRY(find_key(json, span_of(name), &key, error));
        if (key == json->placed)
            place_before(json, (uint32_t)json->placed++, NO_WORD);
    }
    return json->names.count > reader->table.column_count ? arrange_columns(reader, error)
                                                          : SAEP_OK;
}

/* Finds the keys of the objects in the first window, and returns to the first of them. */
static saep_status look_ahead(struct table_reader *reader, saep_error *error) {
    struct json_lines *json = reader->state;
    struct json_records *records = &json->records;
    const struct json_place start = records->place;
    TRY(next_object(json, false, error));
    const char *first = records->source.text;
    while (records->object)
        TRY(next_object(json, true, error));
    if (!json->names.count)
        return FAIL(error, SAEP_BAD_DATA, "its JSON objects have no keys");
    if (records->place.count == 1 && reader->text.ended && start.layout != IN_ARRAY &&
        !reader->settings->schema && !reader->first_part && !reader->labels)
        return FAIL(error, SAEP_BAD_DATA,
                    "it is one JSON object, but a table has an object for each row, as pandas "
                    "writes with to_json(orient='records', lines=True)");
    records->place = start;
    text_consume(&reader->text, first);
    return SAEP_OK;
}

static saep_status open_json(struct table_reader *reader, saep_error *error) {
    struct json_lines *json = reader->state;
    json->last = NO_WORD;
    TRY(text_fill(&reader->text, WINDOW_BYTES, error));
    json_records_open(&json->records, &reader->text);
    TRY(look_ahead(reader, error));
    TRY(arrange_columns(reader, error));
    TRY(add_expected_keys(reader, error));
    if (!reader->settings->schema)
        return SAEP_OK;
    json->seen = NEW(bool, reader->table.column_count);
    return json->seen ? name_index_build(&reader->table, &json->index, error) : FAIL_MEMORY(error);
}

/* For a model, a late key can only be another spelling of a column that no key has filled. */
static saep_status admit_keys(struct table_reader *reader, size_t first, saep_error *error) {
    struct json_lines *json = reader->state;
    if (!json->seen)
        return arrange_columns(reader, error);
    for (size_t key = first; key < json->names.count; key++) {
        const struct column *column = name_index_find(&json->index, words_text(&json->names, key));
        if (column && !json->seen[column - reader->table.columns])
            json->keys[key].column = (size_t)(column - reader->table.columns);
    }
    return SAEP_OK;
}

static bool add_value(struct column *column, const json_t *value) {
    if (json_is_boolean(value))
        return column_add_boolean(column, json_is_true(value));
    struct span text = json_is_string(value) ? text_of(value) : span_of("");
    double number;
    if (span_take(&text, JSON_NUMBER_MARK) && column->decimal_comma && strchr(text.text, '.') &&
        number_scan(text.text, '.', &number))
        return column_add_number(column, number);
    return column_add_text(column, text.text, text.length);
}

static saep_status add_row(struct table_reader *reader, saep_error *error) {
    struct json_lines *json = reader->state;
    struct table *table = &reader->table;
    bool added = true;
    for (size_t i = 0; added && i < json->cell_count; i++) {
        const struct cell *cell = &json->cells[i];
        const size_t at = json->keys[cell->key].column;
        if (at == NO_COLUMN || table->columns[at].rows > table->rows)
            continue;
        if (json_is_array(cell->value) && !json->unwanted[at])
            return FAIL(error, SAEP_BAD_DATA,
                        "line %zu: '%.*s' is an array, but a cell holds one value; give its items "
                        "keys of their own, or leave it out with --ignore",
                        json_records_line(&json->records), SHOWN(table->columns[at].name));
        if (json->seen)
            json->seen[at] = true;
        added = add_value(&table->columns[at], cell->value);
    }
    table->rows++;
    for (size_t i = 0; added && i < table->column_count; i++)
        added = table->columns[i].rows == table->rows || column_add_missing(&table->columns[i]);
    return added ? SAEP_OK : FAIL_MEMORY(error);
}

static saep_status next_rows(struct table_reader *reader, saep_error *error) {
    struct json_lines *json = reader->state;
    for (size_t cells = 0, bytes = 0; cells < BATCH_CELLS && bytes < BATCH_BYTES;) {
        const size_t known = json->names.count;
        TRY(next_object(json, false, error));
        reader->ended = !json->records.object;
        if (reader->ended)
            break;
        if (json->names.count > known)
            TRY(admit_keys(reader, known, error));
        TRY(add_row(reader, error));
        cells += reader->table.column_count;
        bytes += json->records.source.length;
    }
    return SAEP_OK;
}

/* A key that is misspelled in every row must not pass for missing values in silence. */
static void finish(struct table_reader *reader) {
    enum { LISTED_BYTES = 400 };
    const struct json_lines *json = reader->state;
    const struct schema *schema = reader->settings->schema;
    SCOPED(listing_free) struct listing absent = {0};
    for (size_t i = 0; schema && i < schema->input_count; i++) {
        const struct span name = span_of(schema->inputs[i].name);
        const uint32_t at = words_find(&json->index.exact, name.text, name.length);
        if (at != NO_WORD && !json->seen[at] && !schema->inputs[i].unread)
            listing_add(&absent, name.text, LISTED_BYTES);
    }
    if (absent.count)
        run_say(reader->run, SAEP_EVENT_WARNING,
                "no row has these keys, which the model reads, so they count as missing: %s",
                listing_text(&absent));
}

/* Not .json, as such a file in a folder is likelier a description of the data. */
const struct table_format json_lines_format = {
    .extensions = ".jsonl .ndjson",
    .derived = true,
    .text = true,
    .recognise = json_records_recognise,
    .state_size = sizeof(struct json_lines),
    .open = open_json,
    .next = next_rows,
    .finish = finish,
    .close = close_json,
};
