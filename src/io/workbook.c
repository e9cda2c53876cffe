/* xlsx. A sheet is written out as CSV in memory, so that titles, headers and numbers kept as text
 * are found as they are in any other table. */
#include "base/machine.h"
#include "base/memory.h"
#include "data/dates.h"
#include "data/names.h"
#include "io/table_reader.h"
#include "io/xml.h"

enum { SHEET_ROWS = 1 << 20, SHEET_COLUMNS = 1 << 14, LISTED_BYTES = 500 };

enum part { STRINGS, STYLES, SHEET, PARTS };

struct workbook {
    struct buffer archive;
    size_t memory; /* the most that the strings, or the rows, may take */

    const char *wanted; /* the sheet */
    struct listing sheets;
    char *sheet_name, *sheet_id;
    struct buffer paths[PARTS];
    bool from_1904;

    struct buffer strings;       /* the shared ones, each followed by a 0 */
    struct buffer string_starts; /* of size_t */
    bool phonetic;               /* within a reading aid, which is no part of the text */

    struct words date_formats; /* their numbers */
    struct buffer date_styles; /* a flag for each style */
    bool in_styles;

    struct buffer rows;
    size_t row, column, written; /* from 1; `written` is the last column in `rows` */
    char type;                   /* of the cell: 'n', 's', 'b', or 't' for any other text */
    bool date, formula;
    size_t uncomputed;
};

bool workbook_recognise(const unsigned char *head, size_t length) {
    return length >= 4 && memcmp(head, "PK\3\4", 4) == 0;
}

static bool is(const char *name, const char *wanted) {
    return strcmp(name, wanted) == 0;
}

/* SIZE_MAX unless the text is a whole number. */
static size_t to_index(const char *text) {
    double value;
    const char *end = is_digit(*text) ? number_scan(text, '.', &value) : NULL;
    return end && !*end && value < 1e9 ? (size_t)value : SIZE_MAX;
}

static saep_status check_size(const struct workbook *book, const struct buffer *buffer,
                              saep_error *error) {
    if (buffer->length > book->memory)
        return FAIL(error, SAEP_OVER_LIMIT, "the sheet is too large for the memory limit");
    return buffer_status(buffer, error);
}

static saep_status open_in_workbook(struct xml *xml, const char *name, const char **attributes) {
    struct workbook *book = xml->context;
    const char *base = xml_attribute(attributes, "date1904");
    book->from_1904 |= is(base, "1") || is(base, "true");
    if (!is(name, "sheet"))
        return SAEP_OK;
    const char *title = xml_attribute(attributes, "name"),
               *state = xml_attribute(attributes, "state");
    listing_add(&book->sheets, title, LISTED_BYTES);
    /* A sheet's name wins over another's position. */
    const bool named = is_given(book->wanted) && span_is(span_trim(span_of(title)), book->wanted);
    const bool placed = is_given(book->wanted) ? to_index(book->wanted) == book->sheets.count
                                               : !*state || is(state, "visible");
    if (!named && (!placed || book->sheet_id))
        return SAEP_OK;
    free(book->sheet_name);
    free(book->sheet_id);
    book->sheet_name = text_copy(title);
    book->sheet_id = text_copy(xml_attribute(attributes, "id"));
    return book->sheet_name && book->sheet_id ? SAEP_OK : FAIL_MEMORY(xml->error);
}

static saep_status open_in_links(struct xml *xml, const char *name, const char **attributes) {
    struct workbook *book = xml->context;
    struct span type = span_of(xml_attribute(attributes, "Type"));
    const enum part part = is(xml_attribute(attributes, "Id"), book->sheet_id) ? SHEET
                           : span_take_end(&type, "/sharedStrings")            ? STRINGS
                           : span_take_end(&type, "/styles")                   ? STYLES
                                                                               : PARTS;
    if (!is(name, "Relationship") || part == PARTS || book->paths[part].length)
        return SAEP_OK;
    struct span target = span_of(xml_attribute(attributes, "Target"));
    const bool from_root = span_take(&target, "/") || span_take(&target, "../");
    span_take(&target, "./");
    buffer_print(&book->paths[part], "%s%s", from_root ? "" : "xl/", target.text);
    return buffer_status(&book->paths[part], xml->error);
}

/* Text is in <t> or <v>, perhaps in several runs. */
static void follow_text(struct xml *xml, const char *name, bool opens) {
    struct workbook *book = xml->context;
    if (is(name, "rPh"))
        book->phonetic = opens;
    xml->collecting = opens && !book->phonetic && (is(name, "t") || is(name, "v"));
}

static saep_status open_in_strings(struct xml *xml, const char *name, const char **attributes) {
    (void)attributes;
    follow_text(xml, name, true);
    return SAEP_OK;
}

static saep_status close_in_strings(struct xml *xml, const char *name) {
    struct workbook *book = xml->context;
    follow_text(xml, name, false);
    if (!is(name, "si"))
        return SAEP_OK;
    buffer_add(&book->string_starts, &book->strings.length, sizeof(size_t));
    buffer_add(&book->strings, xml->text.bytes, xml->text.length);
    buffer_add(&book->strings, "", 1);
    xml->text.length = 0;
    TRY(check_size(book, &book->string_starts, xml->error));
    return check_size(book, &book->strings, xml->error);
}

/* Whether a format shows a year or a day. Quoted text and [Red] do not count. */
static bool shows_date(const char *code) {
    for (char closing = 0; *code; code++) {
        if (closing)
            closing = (char)(*code == closing ? 0 : closing);
        else if (*code == '"' || *code == '[')
            closing = *code == '"' ? '"' : ']';
        else if (*code == '\\' && code[1])
            code++;
        else if (lower_case(*code) == 'y' || lower_case(*code) == 'd')
            return true;
    }
    return false;
}

static saep_status open_in_styles(struct xml *xml, const char *name, const char **attributes) {
    struct workbook *book = xml->context;
    const char *format = xml_attribute(attributes, "numFmtId");
    if (is(name, "numFmt") && shows_date(xml_attribute(attributes, "formatCode")) &&
        words_add(&book->date_formats, format, strlen(format)) == NO_WORD)
        return FAIL_MEMORY(xml->error);
    book->in_styles |= is(name, "cellXfs");
    if (book->in_styles && is(name, "xf")) {
        const size_t id = to_index(format); /* the standard numbers its own formats */
        const bool date = (id >= 14 && id <= 17) || id == 22 || (id >= 27 && id <= 31) ||
                          id == 36 || (id >= 50 && id <= 58) ||
                          words_find(&book->date_formats, format, strlen(format)) != NO_WORD;
        buffer_add(&book->date_styles, date ? "d" : "n", 1);
    }
    return check_size(book, &book->date_styles, xml->error);
}

static saep_status close_in_styles(struct xml *xml, const char *name) {
    struct workbook *book = xml->context;
    book->in_styles &= !is(name, "cellXfs");
    return SAEP_OK;
}

static saep_status open_row(struct workbook *book, const char *place, saep_error *error) {
    const size_t row = *place ? to_index(place) : book->row + 1;
    if (row <= book->row || row > SHEET_ROWS)
        return FAIL(error, SAEP_BAD_DATA, "the sheet is corrupt after row %zu", book->row);
    buffer_repeat(&book->rows, '\n', row - book->row - 1);
    book->row = row;
    book->column = 0;
    book->written = 1;
    return SAEP_OK;
}

static saep_status open_cell(struct workbook *book, const char **attributes, saep_error *error) {
    const char *place = xml_attribute(attributes, "r"), *type = xml_attribute(attributes, "t");
    size_t column = *place ? 0 : book->column + 1;
    for (; is_letter(*place) && column <= SHEET_COLUMNS; place++)
        column = column * 26 + (size_t)(lower_case(*place) - 'a' + 1);
    if (column <= book->column || column > SHEET_COLUMNS)
        return FAIL(error, SAEP_BAD_DATA, "the sheet is corrupt in row %zu", book->row);
    book->column = column;
    const size_t style = to_index(xml_attribute(attributes, "s"));
    book->date = style < book->date_styles.length && book->date_styles.bytes[style] == 'd';
    book->type = 't';
    if (!*type || is(type, "n"))
        book->type = 'n';
    else if (is(type, "s") || is(type, "b"))
        book->type = *type;
    book->formula = false;
    return SAEP_OK;
}

static saep_status open_in_sheet(struct xml *xml, const char *name, const char **attributes) {
    struct workbook *book = xml->context;
    follow_text(xml, name, true);
    book->formula |= is(name, "f");
    if (is(name, "row"))
        return open_row(book, xml_attribute(attributes, "r"), xml->error);
    if (!is(name, "c"))
        return SAEP_OK;
    xml->text.length = 0;
    return open_cell(book, attributes, xml->error);
}

/* _x000D_ is how a workbook writes a character that XML cannot hold, and _x005F_ an underscore. */
static bool take_escape(struct span *text, uint32_t *character) {
    enum { LENGTH = sizeof "_x0000_" - 1 };
    const char *at = text->text;
    if (text->length < LENGTH || at[0] != '_' || at[1] != 'x' || at[LENGTH - 1] != '_' ||
        strspn(at + 2, "0123456789ABCDEFabcdef") != 4)
        return false;
    *character = (uint32_t)strtoul(at + 2, NULL, 16);
    span_skip(text, LENGTH);
    return true;
}

static void write_quoted(struct buffer *rows, const char *text) {
    buffer_text(rows, "\"");
    for (struct span rest = span_of(text); rest.length;) {
        uint32_t character = '"';
        if (!take_escape(&rest, &character) && !span_take(&rest, "\"")) {
            const size_t length = 1 + strcspn(rest.text + 1, "\"_");
            buffer_add(rows, rest.text, length);
            span_skip(&rest, length);
        } else if (character == '"') {
            buffer_text(rows, "\"\"");
        } else if (character) {
            utf8_add(rows, character);
        }
    }
    buffer_text(rows, "\"");
}

/* Serial numbers count from 1900, which is wrongly taken for a leap year, or from 1904. */
static const char *spell_serial(const struct workbook *book, double serial,
                                char spare[SPELLING_SIZE]) {
    return date_spell(book->from_1904 ? serial - 24107 : serial - 25569 + (serial < 60), spare);
}

static saep_status write_cell(struct workbook *book, const char *text, saep_error *error) {
    char spare[SPELLING_SIZE];
    double serial;
    if (book->type == 's') {
        size_t start = to_index(text);
        if (start >= book->string_starts.length / sizeof start)
            return FAIL(error, SAEP_BAD_DATA, "the sheet is corrupt in row %zu: a text is lost",
                        book->row);
        memcpy(&start, book->string_starts.bytes + start * sizeof start, sizeof start);
        text = book->strings.bytes + start;
    } else if (book->type == 'b') {
        text = is(text, "0") ? "FALSE" : "TRUE";
    } else if (book->type == 'n' && book->date && number_scan(text, '.', &serial)) {
        text = spell_serial(book, serial, spare);
    }
    if (book->column > book->written)
        buffer_repeat(&book->rows, ',', book->column - book->written);
    book->written = book->column;
    if (book->type == 'n' && !strpbrk(text, ",\"\r\n"))
        buffer_text(&book->rows, text);
    else
        write_quoted(&book->rows, text);
    return SAEP_OK;
}

static saep_status close_in_sheet(struct xml *xml, const char *name) {
    struct workbook *book = xml->context;
    follow_text(xml, name, false);
    if (is(name, "row"))
        buffer_text(&book->rows, "\n");
    else if (is(name, "c") && xml->text.length)
        TRY(write_cell(book, xml->text.bytes, xml->error));
    else if (is(name, "c"))
        book->uncomputed += book->formula && book->type == 'n';
    return check_size(book, &book->rows, xml->error);
}

static saep_status find_sheet(struct workbook *book, struct run *run, saep_error *error) {
    struct xml xml = {.context = book, .open = open_in_workbook};
    TRY(xml_walk(&book->archive, "xl/workbook.xml", run, &xml, error));
    if (!book->sheets.count)
        return FAIL(error, SAEP_BAD_DATA, "it is no xlsx workbook; save the table as xlsx or CSV");
    if (!book->sheet_id)
        return FAIL(error, SAEP_BAD_USAGE, "there is no sheet '%.*s'; --sheet takes one of %s",
                    SHOWN(is_given(book->wanted) ? book->wanted : "in view"),
                    listing_text(&book->sheets));
    if (book->sheets.count > 1 && !is_given(book->wanted))
        run_say(run, SAEP_EVENT_NOTE, "reading the sheet '%.*s'; --sheet chooses among %s",
                SHOWN(book->sheet_name), listing_text(&book->sheets));
    xml.open = open_in_links;
    return xml_walk(&book->archive, "xl/_rels/workbook.xml.rels", run, &xml, error);
}

static const char *path_of(const struct workbook *book, enum part part, const char *usual) {
    return book->paths[part].length ? book->paths[part].bytes : usual;
}

static saep_status write_sheet(struct workbook *book, struct run *run, saep_error *error) {
    TRY(find_sheet(book, run, error));
    struct xml xml = {.context = book, .open = open_in_strings, .close = close_in_strings};
    TRY(xml_walk(&book->archive, path_of(book, STRINGS, "xl/sharedStrings.xml"), run, &xml, error));
    xml = (struct xml){.context = book, .open = open_in_styles, .close = close_in_styles};
    TRY(xml_walk(&book->archive, path_of(book, STYLES, "xl/styles.xml"), run, &xml, error));
    xml = (struct xml){.context = book, .open = open_in_sheet, .close = close_in_sheet};
    if (book->paths[SHEET].length)
        TRY(xml_walk(&book->archive, book->paths[SHEET].bytes, run, &xml, error));
    if (!xml.found)
        return FAIL(error, SAEP_BAD_DATA, "the workbook is corrupt: the sheet '%.*s' is lost",
                    SHOWN(book->sheet_name));
    if (book->uncomputed)
        run_say(run, SAEP_EVENT_WARNING,
                "%zu formula%s no stored result, taken as missing; open and save the workbook",
                book->uncomputed, book->uncomputed == 1 ? " has" : "s have");
    return SAEP_OK;
}

saep_status workbook_open(struct table_reader *reader, saep_error *error) {
    struct workbook book = {.wanted = reader->settings->sheet, .memory = machine_memory() / 4};
    saep_status status = stream_read_rest(reader->stream, &book.archive, error);
    if (status == SAEP_OK)
        status = write_sheet(&book, reader->run, error);
    if (status == SAEP_OK) {
        status = delimited_open_sheet(reader, &book.rows, error);
        if (status != SAEP_OK)
            error_prefix(error, "sheet '%.*s'", SHOWN(book.sheet_name));
    }
    struct buffer *const buffers[] = {&book.archive,       &book.sheets.text,  &book.paths[STRINGS],
                                      &book.paths[STYLES], &book.paths[SHEET], &book.strings,
                                      &book.string_starts, &book.date_styles,  &book.rows};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
    words_free(&book.date_formats);
    free(book.sheet_name);
    free(book.sheet_id);
    return status;
}
