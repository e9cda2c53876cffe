#include "io/tables/worksheet.h"

#include "base/memory.h"
#include "data/cells/numbers.h"
#include "data/cells/words.h"
#include "io/tables/cell_styles.h"

enum { SHEET_ROWS = 1 << 20, SHEET_COLUMNS = 1 << 14 };

struct worksheet_column {
    size_t merged_until;  /* the last row of a merged cell, */
    size_t start, length; /* and where its text is among the rows */
    bool has_text_numbers, has_unsure_numbers;
};

struct worksheet {
    struct worksheet_source *source;
    struct worksheet_text *text;
    struct buffer cell;
    size_t row, column, written; /* from 1; `written` is the last column in the text */
    char type;                   /* of the cell: 'n', 's', 'b', 'e', or 't' for any other text */
    char style;
    bool formula, phonetic;

    /* What only a first pass tells. */
    bool second_pass;
    struct words merges;   /* the top cells of those that span rows, each a row and a column */
    struct buffer bottoms; /* of size_t, for each */
    size_t last_merged;    /* column */
    struct worksheet_column columns[SHEET_COLUMNS + 1];
};

size_t worksheet_index(const char *text) {
    double value;
    const char *end = is_digit(*text) ? number_scan(text, '.', &value) : NULL;
    return end && !*end && value < 1e9 ? (size_t)value : SIZE_MAX;
}

saep_status worksheet_check_size(const struct worksheet_source *source, const struct buffer *buffer,
                                 saep_error *error) {
    if (buffer->length > source->memory)
        return FAIL(error, SAEP_OVER_LIMIT, "the sheet is too large for the memory limit");
    return buffer_status(buffer, error);
}

void worksheet_follow_text(struct xml *xml, const char *name, bool opens, bool *phonetic) {
    if (xml_is(name, "rPh")) /* a reading aid, which is no part of the text */
        *phonetic = opens;
    xml->collecting = opens && !*phonetic && (xml_is(name, "t") || xml_is(name, "v"));
}

static saep_status open_row(struct worksheet *sheet, const char *place, saep_error *error) {
    const size_t row = *place ? worksheet_index(place) : sheet->row + 1;
    if (row <= sheet->row || row > SHEET_ROWS)
        return FAIL(error, SAEP_BAD_DATA, "it is corrupt after row %zu", sheet->row);
    buffer_repeat(&sheet->text->rows, '\n', row - sheet->row - 1);
    sheet->row = row;
    sheet->column = 0;
    sheet->written = 1;
    return SAEP_OK;
}

static size_t take_column(const char **place) {
    size_t column = 0;
    for (; is_letter(**place) && column <= SHEET_COLUMNS; ++*place)
        column = column * 26 + (size_t)(lower_case(**place) - 'a' + 1);
    return column;
}

static void write_at(struct worksheet *sheet, size_t column) {
    if (column > sheet->written)
        buffer_repeat(&sheet->text->rows, ',', column - sheet->written);
    sheet->written = column;
}

/* A merged cell is stored once, and stands in each of its rows. */
static void repeat_merged(struct worksheet *sheet, size_t from, size_t to) {
    struct buffer *rows = &sheet->text->rows;
    for (size_t i = from; i <= MIN(to, sheet->last_merged) && !rows->failed; i++) {
        const struct worksheet_column *column = &sheet->columns[i];
        if (column->merged_until < sheet->row || !column->length)
            continue;
        sheet->cell.length = 0;
        buffer_add(&sheet->cell, rows->bytes + column->start, column->length);
        write_at(sheet, i);
        buffer_add(rows, sheet->cell.bytes, sheet->cell.length);
    }
}

static saep_status open_cell(struct worksheet *sheet, const char **attributes, saep_error *error) {
    const char *place = xml_attribute(attributes, "r"), *type = xml_attribute(attributes, "t");
    const size_t column = *place ? take_column(&place) : sheet->column + 1;
    if (column <= sheet->column || column > SHEET_COLUMNS)
        return FAIL(error, SAEP_BAD_DATA, "it is corrupt in row %zu", sheet->row);
    repeat_merged(sheet, sheet->column + 1, column);
    sheet->column = column;
    const struct buffer *styles = &sheet->source->styles;
    const size_t style = worksheet_index(xml_attribute(attributes, "s"));
    sheet->style = (char)(style < styles->length ? styles->bytes[style] : STYLE_NUMBER);
    sheet->type = (char)(!*type ? 'n' : !type[1] && strchr("nsbe", *type) ? *type : 't');
    sheet->formula = false;
    return SAEP_OK;
}

/* "B2:B7" */
static saep_status add_merge(struct worksheet *sheet, const char *place, saep_error *error) {
    size_t top[2] = {0, take_column(&place)};
    uint64_t row = 0;
    place = scan_digits(place, &row);
    top[0] = (size_t)row;
    place += *place == ':';
    take_column(&place);
    const size_t bottom = worksheet_index(place), known = sheet->merges.count;
    if (sheet->second_pass || bottom <= top[0] || bottom > SHEET_ROWS || top[1] > SHEET_COLUMNS)
        return SAEP_OK;
    if (words_add(&sheet->merges, (const char *)top, sizeof top) == NO_WORD)
        return FAIL_MEMORY(error);
    if (sheet->merges.count > known)
        buffer_add(&sheet->bottoms, &bottom, sizeof bottom);
    sheet->last_merged = MAX(sheet->last_merged, top[1]);
    return worksheet_check_size(sheet->source, &sheet->bottoms, error);
}

static saep_status open_in_sheet(struct xml *xml, const char *name, const char **attributes) {
    struct worksheet *sheet = xml->context;
    worksheet_follow_text(xml, name, true, &sheet->phonetic);
    sheet->formula |= xml_is(name, "f");
    if (xml_is(name, "row"))
        return open_row(sheet, xml_attribute(attributes, "r"), xml->error);
    if (xml_is(name, "mergeCell"))
        return add_merge(sheet, xml_attribute(attributes, "ref"), xml->error);
    if (!xml_is(name, "c"))
        return SAEP_OK;
    xml->text.length = 0;
    return open_cell(sheet, attributes, xml->error);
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

static void write_number(struct worksheet *sheet, const char *stored) {
    struct worksheet_column *column = &sheet->columns[sheet->column];
    struct buffer *rows = &sheet->text->rows;
    const size_t start = rows->length;
    style_spell(sheet->style, stored, sheet->source->from_1904, rows);
    struct decimal_votes votes = {0};
    if (!rows->failed && rows->length >= start + 5 && rows->bytes[rows->length - 4] == '.')
        number_vote((struct span){rows->bytes + start, rows->length - start}, &votes);
    column->has_unsure_numbers |= votes.unsure.length > 0;
    /* Among texts with a decimal comma, 1.234 would be a thousand and more; 1.2340 is not. */
    if (votes.unsure.length && column->has_text_numbers)
        buffer_text(rows, "0");
}

static saep_status write_cell(struct worksheet *sheet, const char *text, saep_error *error) {
    const struct worksheet_source *source = sheet->source;
    struct worksheet_column *column = &sheet->columns[sheet->column];
    struct buffer *rows = &sheet->text->rows;
    if (sheet->type == 's') {
        size_t start = worksheet_index(text);
        if (start >= source->string_starts.length / sizeof start)
            return FAIL(error, SAEP_BAD_DATA, "it is corrupt in row %zu: a text is lost",
                        sheet->row);
        memcpy(&start, source->string_starts.bytes + start * sizeof start, sizeof start);
        text = source->strings.bytes + start;
    } else if (sheet->type == 'b' || sheet->type == 'e') {
        text = sheet->type == 'e' ? "" : xml_is(text, "0") ? "FALSE" : "TRUE";
    }
    write_at(sheet, sheet->column);
    column->start = rows->length;
    double value;
    if (sheet->type == 'n' && !strpbrk(text, ",\"\r\n")) {
        write_number(sheet, text);
    } else {
        column->has_text_numbers |=
            strpbrk(text, ".,") && number_parse_either(span_trim(span_of(text)), true, &value);
        write_quoted(rows, text);
    }
    column->length = rows->length - column->start;
    const size_t top[2] = {sheet->row, sheet->column};
    const uint32_t merge = words_find(&sheet->merges, (const char *)top, sizeof top);
    if (merge != NO_WORD)
        memcpy(&column->merged_until, sheet->bottoms.bytes + merge * sizeof(size_t),
               sizeof(size_t));
    return SAEP_OK;
}

static saep_status close_in_sheet(struct xml *xml, const char *name) {
    struct worksheet *sheet = xml->context;
    worksheet_follow_text(xml, name, false, &sheet->phonetic);
    if (xml_is(name, "row")) {
        repeat_merged(sheet, sheet->column + 1, SHEET_COLUMNS);
        buffer_text(&sheet->text->rows, "\n");
    } else if (xml_is(name, "c") &&
               sheet->columns[sheet->column].merged_until < MAX(sheet->row, 1)) {
        if (xml->text.length)
            TRY(write_cell(sheet, xml->text.bytes, xml->error));
        else
            sheet->text->uncomputed += sheet->formula && sheet->type == 'n';
    }
    TRY(buffer_status(&sheet->cell, xml->error));
    return worksheet_check_size(sheet->source, &sheet->text->rows, xml->error);
}

static saep_status write_passes(struct worksheet *sheet, const char *member, saep_error *error) {
    struct xml xml = {.context = sheet, .open = open_in_sheet, .close = close_in_sheet};
    if (member)
        TRY(xml_walk(&sheet->source->archive, member, &xml, error));
    if (!xml.found)
        return FAIL(error, SAEP_BAD_DATA, "it is lost: the workbook is corrupt");
    sheet->second_pass = sheet->merges.count;
    for (size_t i = 0; i <= SHEET_COLUMNS; i++)
        sheet->second_pass |=
            sheet->columns[i].has_text_numbers && sheet->columns[i].has_unsure_numbers;
    if (!sheet->second_pass)
        return SAEP_OK;
    sheet->row = sheet->column = sheet->text->rows.length = sheet->text->uncomputed = 0;
    return xml_walk(&sheet->source->archive, member, &xml, error);
}

saep_status worksheet_write(struct worksheet_source *source, const char *member,
                            struct worksheet_text *text, saep_error *error) {
    struct worksheet *sheet = NEW(struct worksheet, 1);
    if (!sheet)
        return FAIL_MEMORY(error);
    sheet->source = source;
    sheet->text = text;
    buffer_add(&text->rows, "", 0);
    const saep_status status = write_passes(sheet, member, error);
    buffer_free(&sheet->cell);
    buffer_free(&sheet->bottoms);
    words_free(&sheet->merges);
    free(sheet);
    return status == SAEP_OK ? buffer_status(&text->rows, error) : status;
}
