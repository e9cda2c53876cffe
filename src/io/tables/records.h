/* Records and fields of delimited text. A quote opens only at the start of a field, two quotes
 * within stand for one, and the separator ' ' means any run of spaces and tabs. */
#ifndef SAEP_IO_TABLES_RECORDS_H
#define SAEP_IO_TABLES_RECORDS_H

#include "data/cells/spans.h"

struct splitter {
    char separator;
    size_t fields;     /* of a whole record; 0: not known yet; SIZE_MAX: no quote is a stray */
    bool ended;        /* nothing follows the text */
    const char *stray; /* set to a quote that opens a field by mistake, and so is text */
};

/* The '\n' that ends the record at the start of `text`, or NULL if that is not there yet. */
const char *record_end(struct span text, struct splitter *splitter);

/* Walks a record's fields. `at` passes `end` once the last is taken. */
struct fields {
    const char *at, *end;
    char separator;
};

static inline struct fields fields_of(struct span record, char separator) {
    return (struct fields){record.text, record.text + record.length, separator};
}

static inline bool fields_left(const struct fields *fields) {
    return fields->at <= fields->end;
}

/* The next field as written, quotes included. */
struct span fields_take(struct fields *fields);

/* Trimmed and without its outer quotes: enough to tell a number or a missing value. */
struct span field_peek(struct span field);

/* The field's text, which may be in `spare`; check that for failure. */
struct span field_text(struct span field, struct buffer *spare);

/* Whether a cell, as field_peek gives it, is a number with either decimal mark, or a date. */
bool cell_is_value(struct span cell);

struct record_size {
    size_t fields, filled;
    size_t extent; /* up to the last that is filled */
};

/* Gives up counting at a million fields, which is past any limit. */
struct record_size record_measure(struct span record, char separator);

#endif
