/* Weka's ARFF, with dense or sparse rows. */
#include "base/memory.h"
#include "data/cells/dates.h"
#include "io/tables/reader.h"

struct attribute {
    char *name;
    char *absent; /* of a nominal one: its first value, which a sparse row leaves out */
    char *format; /* of a date that declares one */
    bool numeric, nominal;
    bool declares_missing; /* a value such as NA, so that only ? is missing */
};

struct arff {
    const struct text *text;
    struct attribute *attributes;
    size_t count, capacity;
    struct buffer token;
};

static void close_arff(void *state) {
    struct arff *arff = state;
    for (size_t i = 0; i < arff->count; i++) {
        free(arff->attributes[i].name);
        free(arff->attributes[i].absent);
        free(arff->attributes[i].format);
    }
    free(arff->attributes);
    buffer_free(&arff->token);
}

static bool recognise(struct span rest) {
    for (rest = span_trim(rest); span_take(&rest, "%"); rest = span_trim(rest))
        while (rest.length && *rest.text != '\n' && *rest.text != '\r')
            span_skip(&rest, 1);
    return span_take(&rest, "@relation") || span_take(&rest, "@attribute");
}

static bool is_blank_or_comment(struct span line) {
    return !line.length || *line.text == '%';
}

static char unescape(char c) {
    switch (c) {
    case 'n':
        return '\n';
    case 'r':
        return '\r';
    case 't':
        return '\t';
    default:
        return c;
    }
}

/* Weka takes any % for one, but a bare 50% is likelier a value. */
static bool begins_comment(struct span line, size_t at) {
    return line.text[at] == '%' && at && (line.text[at - 1] == ' ' || line.text[at - 1] == '\t') &&
           !memchr(line.text + at, ',', line.length - at);
}

/* Puts a quoted value, or a bare one up to any of `stops`, into `token`. */
static saep_status take_token(struct arff *arff, struct span *line, const char *stops,
                              saep_error *error) {
    struct buffer *token = &arff->token;
    token->length = 0;
    *line = span_trim(*line);
    size_t length = 0;
    if (line->length && (*line->text == '\'' || *line->text == '"')) {
        for (length = 1; length < line->length && line->text[length] != *line->text; length++) {
            char c = line->text[length];
            if (c == '\\' && length + 1 < line->length)
                c = unescape(line->text[++length]);
            buffer_add(token, &c, 1);
        }
        if (length++ == line->length)
            return FAIL(error, SAEP_BAD_DATA, "line %zu: a quote is never closed",
                        text_line(arff->text, line->text));
    } else {
        while (length < line->length && !strchr(stops, line->text[length]) &&
               !begins_comment(*line, length))
            length++;
        buffer_add(token, line->text, span_trim((struct span){line->text, length}).length);
    }
    buffer_add(token, "", 0);
    span_skip(line, length);
    *line = span_trim(*line);
    return buffer_status(token, error);
}

/* From the first value, which is in `token`, on. */
static saep_status read_values(struct arff *arff, struct span line, struct attribute *attribute,
                               saep_error *error) {
    for (;;) {
        const struct span value = span_of(arff->token.bytes);
        attribute->declares_missing |= value.length > 1 && span_is_missing(value);
        if (!span_take(&line, ","))
            return SAEP_OK;
        TRY(take_token(arff, &line, ",}", error));
    }
}

static saep_status read_format(struct arff *arff, struct span line, struct attribute *attribute,
                               saep_error *error) {
    TRY(take_token(arff, &line, "%", error));
    attribute->format = text_copy(arff->token.bytes);
    return attribute->format ? SAEP_OK : FAIL_MEMORY(error);
}

static saep_status read_attribute(struct arff *arff, struct span line, saep_error *error) {
    static const char *const numeric[] = {"numeric", "real", "integer", NULL};
    TRY(table_check_width(arff->count + 1, error));
    TRY(take_token(arff, &line, " \t{", error));
    if (!memory_reserve(&arff->attributes, &arff->capacity, arff->count + 1,
                        sizeof *arff->attributes))
        return FAIL_MEMORY(error);
    struct attribute *attribute = &arff->attributes[arff->count++];
    *attribute = (struct attribute){.name = text_copy(arff->token.bytes)};
    attribute->nominal = span_take(&line, "{");
    TRY(take_token(arff, &line, attribute->nominal ? ",}" : " \t[%", error));
    const struct span type = span_of(arff->token.bytes);
    attribute->numeric = !attribute->nominal && span_is_any(type, numeric);
    attribute->absent = text_copy(attribute->nominal ? type.text : "");
    if (!attribute->name || !attribute->absent)
        return FAIL_MEMORY(error);
    if (attribute->nominal)
        return read_values(arff, line, attribute, error);
    if (span_is(type, "date"))
        return read_format(arff, line, attribute, error);
    if (attribute->numeric || span_is(type, "string"))
        return SAEP_OK;
    return FAIL(error, SAEP_BAD_DATA,
                "line %zu: attribute '%.*s' has the type '%.*s'; only numeric, nominal, string "
                "and date attributes are read",
                text_line(arff->text, line.text), SHOWN(attribute->name), SHOWN(type.text));
}

static saep_status read_header(struct arff *arff, struct text *text, saep_error *error) {
    for (struct span line;;) {
        TRY(text_next_line(text, &line, error));
        line = span_trim(line);
        if (!line.text)
            return FAIL(error, SAEP_BAD_DATA, "the ARFF file ends before its @data line");
        if (span_take(&line, "@data"))
            return arff->count ? SAEP_OK
                               : FAIL(error, SAEP_BAD_DATA, "the ARFF file has no @attribute");
        if (span_take(&line, "@attribute"))
            TRY(read_attribute(arff, line, error));
        else if (!is_blank_or_comment(line) && *line.text != '@')
            return FAIL(error, SAEP_BAD_DATA, "line %zu: expected @attribute or @data, not '%.*s'",
                        text_line(arff->text, line.text), span_shown(line), line.text);
    }
}

static saep_status read_cell(struct arff *arff, struct span *line, const char *stops,
                             struct table *table, size_t index, saep_error *error) {
    TRY(take_token(arff, line, stops, error));
    const char *format = arff->attributes[index].format;
    struct span cell = {arff->token.bytes, arff->token.length};
    char spare[SPELLING_SIZE];
    if (span_is(cell, "?"))
        cell.length = 0;
    else if (is_given(format) && *date_spell(date_parse_pattern(cell, format), spare))
        cell = span_of(spare);
    return column_add_text(&table->columns[index], cell.text, cell.length) ? SAEP_OK
                                                                           : FAIL_MEMORY(error);
}

static saep_status refuse_weight(const struct arff *arff, struct span line, saep_error *error) {
    return FAIL(error, SAEP_BAD_DATA,
                "line %zu: the row has a weight in braces; make that an attribute, and name it "
                "with --weight-column",
                text_line(arff->text, line.text));
}

/* Whether commas part the values, rather than spaces. Those within quotes do not count. */
static bool has_commas(struct span line) {
    char quote = 0;
    for (size_t at = 0; at < line.length; at++) {
        const char c = line.text[at];
        if (quote && c == '\\')
            at++;
        else if (quote)
            quote = (char)(c == quote ? 0 : quote);
        else if (c == ',')
            return true;
        else if ((c == '\'' || c == '"') && (!at || (unsigned char)line.text[at - 1] <= ' '))
            quote = c;
    }
    return false;
}

static saep_status read_dense_row(struct arff *arff, struct span line, struct table *table,
                                  saep_error *error) {
    const char *stops = has_commas(line) ? "," : " \t";
    size_t cells = 0;
    for (bool more = true; more && cells < arff->count; cells++) {
        TRY(read_cell(arff, &line, stops, table, cells, error));
        more = span_take(&line, ",") || !is_blank_or_comment(line);
    }
    line = span_trim(line);
    const bool ended = is_blank_or_comment(line);
    if (cells == arff->count && ended)
        return SAEP_OK;
    if (!ended && *line.text == '{')
        return refuse_weight(arff, line, error);
    return FAIL(error, SAEP_BAD_DATA, "line %zu has %s values than the %zu attributes declared",
                text_line(arff->text, line.text), ended ? "fewer" : "more", arff->count);
}

static saep_status fill_absent(const struct arff *arff, struct table *table, size_t from, size_t to,
                               saep_error *error) {
    for (size_t i = from; i < to; i++) {
        const char *absent = arff->attributes[i].absent;
        if (arff->attributes[i].numeric
                ? !column_add_number(&table->columns[i], 0)
                : !column_add_text(&table->columns[i], absent, strlen(absent)))
            return FAIL_MEMORY(error);
    }
    return SAEP_OK;
}

/* {1 2.5, 4 yes}, from just past the brace. */
static saep_status read_sparse_row(struct arff *arff, struct span line, struct table *table,
                                   saep_error *error) {
    size_t next = 0;
    for (line = span_trim(line); !span_take(&line, "}"); span_take(&line, ",")) {
        TRY(take_token(arff, &line, " \t,}", error));
        double index;
        const char *end = number_scan(arff->token.bytes, '.', &index);
        if (!end || *end || index < (double)next || index >= (double)arff->count)
            return FAIL(
                error, SAEP_BAD_DATA,
                "line %zu: a sparse row needs rising indexes below %zu, and a closing brace",
                text_line(arff->text, line.text), arff->count);
        TRY(fill_absent(arff, table, next, (size_t)index, error));
        next = (size_t)index;
        TRY(read_cell(arff, &line, ",}", table, next++, error));
    }
    line = span_trim(line);
    if (!is_blank_or_comment(line) && memchr(line.text, '{', line.length))
        return refuse_weight(arff, line, error);
    return fill_absent(arff, table, next, arff->count, error);
}

static saep_status read_line(struct table_reader *reader, struct span line, saep_error *error) {
    line = span_trim(line);
    if (is_blank_or_comment(line))
        return SAEP_OK;
    reader->table.rows++;
    const bool sparse = span_take(&line, "{");
    return (sparse ? read_sparse_row : read_dense_row)(reader->state, line, &reader->table, error);
}

static saep_status open_arff(struct table_reader *reader, saep_error *error) {
    struct arff *arff = reader->state;
    struct table *table = &reader->table;
    arff->text = &reader->text;
    TRY(read_header(arff, &reader->text, error));
    TRY(table_start(table, arff->count, error));
    table->target_last = true;
    for (size_t i = 0; i < arff->count; i++) {
        table->columns[i].name = arff->attributes[i].name;
        table->columns[i].categorical = arff->attributes[i].nominal;
        arff->attributes[i].name = NULL;
    }
    TRY(table_reader_prepare(reader, error));
    for (size_t i = 0; i < arff->count; i++) {
        table->columns[i].as_text |= !arff->attributes[i].numeric;
        table->columns[i].verbatim |= arff->attributes[i].declares_missing;
        /* The format's numbers have a point, whatever the model's training file had. */
        table->columns[i].decimal_comma &= !arff->attributes[i].numeric;
    }
    return SAEP_OK;
}

const struct table_format arff_format = {
    .extensions = ".arff",
    .text = true,
    .recognise = recognise,
    .state_size = sizeof(struct arff),
    .open = open_arff,
    .read_line = read_line,
    .close = close_arff,
};
