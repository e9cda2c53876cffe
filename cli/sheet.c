#include "sheet.h"

#include "terminal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void drain(struct sheet *sheet) {
    const size_t length = sheet->length;
    sheet->length = 0;
    if (sheet->failure.status != SAEP_OK || length == 0)
        return;
    if (sheet->path) {
        if (sheet->file || saep_output_open(sheet->path, &sheet->file, &sheet->failure) == SAEP_OK)
            saep_output_write(sheet->file, sheet->pending, length, &sheet->failure);
        return;
    }
    if (isatty(fileno(stdout))) {
        console_clear_bar();
        terminal_write(stdout, sheet->pending, length, true);
    } else {
        fwrite(sheet->pending, 1, length, stdout);
    }
    output_finish(&sheet->failure);
}

/* Draining between pieces keeps a character whole, unless one piece fills the room. */
static void add(struct sheet *sheet, const char *bytes, size_t length) {
    while (length > 0) {
        if (length > sizeof sheet->pending - sheet->length)
            drain(sheet);
        const size_t part = length < sizeof sheet->pending ? length : sizeof sheet->pending;
        memcpy(sheet->pending + sheet->length, bytes, part);
        sheet->length += part;
        bytes += part;
        length -= part;
    }
}

static void add_text(struct sheet *sheet, const char *text) {
    add(sheet, text, strlen(text));
}

static int add_piece(const char *piece, size_t length, void *sheet) {
    add(sheet, piece, length);
    return 0;
}

/* Takes over `value`. */
static void add_json(struct sheet *sheet, json_t *value) {
    if (!value || json_dump_callback(value, add_piece, sheet, JSON_ENCODE_ANY) != 0)
        fail(&sheet->failure, SAEP_NO_MEMORY, "out of memory");
    json_decref(value);
}

static void start_cell(struct sheet *sheet) {
    if (sheet->json) {
        add_text(sheet, sheet->column > 0 ? ", " : sheet->rows > 1 ? ",\n{" : "\n{");
        add_json(sheet, json_incref(json_array_get(sheet->names, sheet->column)));
        add_text(sheet, ": ");
    } else if (sheet->column > 0) {
        add(sheet, ",", 1);
    }
    sheet->column++;
}

/* Signs alone, and signed numbers or amounts, are safe: "-1", "+", "-2.5e3", "-1,5%". */
static bool would_run(const char *text) {
    if (*text == '\t' || *text == '\r')
        return true;
    text += strspn(text, " \n");
    if (*text == '=' || *text == '@')
        return text[1] != '\0';
    if ((*text != '+' && *text != '-') || !text[strspn(text, "+-")])
        return false;
    char *rest;
    const bool number = isfinite(strtod(text, &rest)) && !*rest;
    return !number && text[1 + strspn(text + 1, "0123456789.,%$ ")];
}

static void add_csv(struct sheet *sheet, const char *text) {
    const bool neutralise = !sheet->keep_formulas && would_run(text);
    /* A spreadsheet may split on ; or a tab, and would then meet the start of a cell. */
    const bool quote = text[strcspn(text, ",;\t\"\r\n")] != '\0';
    sheet->neutralised += neutralise;
    add(sheet, "\"", quote);
    add(sheet, "'", neutralise);
    for (const char *mark; (mark = strchr(text, '"')); text = mark + 1) {
        add(sheet, text, (size_t)(mark - text));
        add(sheet, "\"\"", 2);
    }
    add_text(sheet, text);
    add(sheet, "\"", quote);
}

void sheet_text(struct sheet *sheet, const char *text) {
    if (sheet->json && sheet->rows == 0) {
        if (!sheet->names)
            sheet->names = json_array();
        if (json_array_append_new(sheet->names, json_from_text(text)) != 0)
            fail(&sheet->failure, SAEP_NO_MEMORY, "out of memory");
        return;
    }
    start_cell(sheet);
    if (sheet->json)
        add_json(sheet, text ? json_from_text(text) : json_null());
    else if (text)
        add_csv(sheet, text);
}

/* Writes digits / 10^places without its trailing zeros, ending at `end`; returns its start. */
static char *spell_decimal(uint64_t digits, int places, char *end) {
    for (; places > 0 && digits % 10 == 0; places--)
        digits /= 10;
    for (int place = 0; digits > 0 || place <= places; place++) {
        if (place == places && places > 0)
            *--end = '.';
        *--end = (char)('0' + digits % 10);
        digits /= 10;
    }
    return end;
}

/* The fewest digits that read back as the same float. printf would take most of predict's time. */
static void add_float(struct sheet *sheet, float number) {
    char room[40], *end = room + sizeof room - 8;
    const double size = fabs((double)number);
    if (number == 0 || size >= 1e15) {
        add(sheet, room, (size_t)snprintf(room, sizeof room, "%.9g", number));
        return;
    }
    int exponent = 0; /* small numbers are written as 1.5e-7 */
    double unit = 1;
    for (; size < 1e-4 && size * unit < 1; exponent++)
        unit *= 10;
    int places = 0;
    double scale = unit, digits;
    for (; size * scale < 1e5 || (float)((digits = rint(size * scale)) / scale) != (float)size;
         places++)
        scale *= 10;
    char *start = spell_decimal((uint64_t)digits, places, end);
    if (number < 0)
        *--start = '-';
    if (exponent > 0) {
        *end++ = 'e';
        *end++ = '-';
        *end++ = (char)('0' + exponent / 10);
        *end++ = (char)('0' + exponent % 10);
    }
    add(sheet, start, (size_t)(end - start));
}

void sheet_number(struct sheet *sheet, float number) {
    start_cell(sheet);
    if (isfinite(number))
        add_float(sheet, number);
    else if (sheet->json)
        add_text(sheet, "null");
}

void sheet_double(struct sheet *sheet, double number) {
    char room[40];
    start_cell(sheet);
    add(sheet, room, (size_t)snprintf(room, sizeof room, "%.17g", number));
}

void sheet_end_row(struct sheet *sheet) {
    add_text(sheet, !sheet->json ? "\n" : sheet->rows == 0 ? "{\"predictions\": [" : "}");
    sheet->rows++;
    sheet->column = 0;
}

saep_status sheet_flush(struct sheet *sheet, bool last) {
    if (last && sheet->json && sheet->rows > 0) {
        add_text(sheet, "],\n\"rows\": ");
        add_json(sheet, json_integer((json_int_t)sheet->rows - 1));
        add_text(sheet, "}\n");
    }
    if (last)
        json_decref(sheet->names);
    drain(sheet);
    return sheet->failure.status;
}
