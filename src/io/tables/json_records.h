/* The objects of a JSON text, one at a time: a line each, or the items of one array. */
#ifndef SAEP_IO_TABLES_JSON_RECORDS_H
#define SAEP_IO_TABLES_JSON_RECORDS_H

#include "base/json.h"
#include "io/bytes/text.h"

/* Numbers come as strings that begin with this byte. Jansson would lose their spelling, and refuse
 * long integers and Python's NaN. */
#define JSON_NUMBER_MARK "\x7f"

/* A copy, with the text's `at`, marks a place to return to while the window has not moved. */
struct json_place {
    enum { IN_LINES, INDENTED, IN_ARRAY, AFTER_ARRAY } layout;
    size_t count; /* of the objects so far */
};

struct json_records {
    struct text *text;
    struct json_place place;
    struct span source; /* of the latest object, in the window */
    struct buffer quoted;
    json_t *object; /* the latest, or NULL */
};

bool json_records_recognise(struct span head);
void json_records_open(struct json_records *records, struct text *text);
void json_records_close(struct json_records *records);

/* Leaves `object` NULL at the text's end or, with `in_window`, at the window's. */
saep_status json_records_next(struct json_records *records, bool in_window, saep_error *error);

/* Where the latest object begins. */
static inline size_t json_records_line(const struct json_records *records) {
    return text_line(records->text, records->source.text);
}

#endif
