/* Pieces of UTF-8 text that need not end in a 0. Nothing here depends on the locale. */
#ifndef SAEP_DATA_CELLS_SPANS_H
#define SAEP_DATA_CELLS_SPANS_H

#include "base/buffer.h"

#include <string.h>

struct span {
    const char *text;
    size_t length;
};

static inline struct span span_of(const char *text) {
    return (struct span){text, strlen(text)};
}

#define DIGITS "0123456789"
#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

static inline bool is_blank(char c) {
    return (unsigned char)c <= ' ';
}

static inline bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline char lower_case(char c) {
    return (char)(c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c);
}

static inline char upper_case(char c) {
    return (char)(c >= 'a' && c <= 'z' ? c - ('a' - 'A') : c);
}

static inline bool is_letter(char c) {
    return lower_case(c) >= 'a' && lower_case(c) <= 'z';
}

static inline void span_skip(struct span *span, size_t length) {
    span->text += length;
    span->length -= length;
}

/* Without outer spaces, no-break spaces and control characters. */
struct span span_trim(struct span span);

/* These ignore the case of ASCII letters. A list ends with NULL. */
bool span_is(struct span span, const char *word);
bool span_is_any(struct span span, const char *const *words);
bool span_take_end(struct span *span, const char *suffix); /* removes it, if it is there */
bool span_take_any(struct span *span, const char *const *prefixes);

static inline bool span_take(struct span *span, const char *prefix) {
    size_t length = 0;
    for (; prefix[length]; length++)
        if (length == span->length || lower_case(span->text[length]) != lower_case(prefix[length]))
            return false;
    span_skip(span, length);
    return true;
}

/* Empty, "NA" and its like. The span is trimmed already. */
bool span_is_missing(struct span span);

/* 1 for "true" and "1", 0 for "false" and "0", else -1. `loosely`, also yes, no and their like. */
int span_truth(struct span span, bool loosely);

/* For "%.*s" in a message: at most a line's worth, in whole characters. */
int span_shown(struct span span);
#define SHOWN(words) span_shown(span_of(words)), (words)

/* Surrogates and numbers beyond Unicode become U+FFFD. */
void utf8_add(struct buffer *text, uint32_t character);

/* Appends text, with U+FFFD for each byte that is not UTF-8. */
void utf8_add_mended(struct buffer *text, struct span span);

/* The length of the longest prefix that is valid. */
size_t utf8_valid_length(struct span span);

#endif
