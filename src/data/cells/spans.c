#include "data/cells/spans.h"

#include "data/cells/fold.h"

#include <utf8proc.h>

static bool is_no_break_space(const char *text) {
    return text[0] == '\xc2' && text[1] == '\xa0';
}

struct span span_trim(struct span span) {
    while (span.length) {
        if (is_blank(span.text[0]))
            span_skip(&span, 1);
        else if (is_blank(span.text[span.length - 1]))
            span.length--;
        else if (span.length >= 2 && is_no_break_space(span.text))
            span_skip(&span, 2);
        else if (span.length >= 2 && is_no_break_space(span.text + span.length - 2))
            span.length -= 2;
        else
            break;
    }
    return span;
}

bool span_is(struct span span, const char *word) {
    return span_take(&span, word) && !span.length;
}

bool span_is_any(struct span span, const char *const *words) {
    for (; *words; words++)
        if (span_is(span, *words))
            return true;
    return false;
}

bool span_take_any(struct span *span, const char *const *prefixes) {
    for (; span->length && *prefixes; prefixes++)
        if (lower_case(*span->text) == lower_case(**prefixes) && span_take(span, *prefixes))
            return true;
    return false;
}

bool span_take_end(struct span *span, const char *suffix) {
    const size_t length = strlen(suffix);
    if (length > span->length ||
        !span_is((struct span){span->text + span->length - length, length}, suffix))
        return false;
    span->length -= length;
    return true;
}

bool span_is_missing(struct span span) {
    /* Exact spellings: "Na" and "Nan" are an element and a name. */
    static const char marks[][5] = {"NA",   "N/A", "n/a",  "NaN",  "nan", "NAN", "-nan", "null",
                                    "NULL", "?",   "#N/A", "<NA>", "NaT", "\\N", "Null"};
    char folded[FOLDED_SIZE];
    span = span_plain(span, folded);
    if (!span.length || span.length > 4)
        return !span.length;
    const char first = lower_case(span.text[0]);
    if (first != 'n' && (is_letter(first) || is_digit(first)))
        return false;
    char padded[5] = {0};
    memcpy(padded, span.text, span.length);
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (memcmp(padded, marks[i], 4) == 0)
            return true;
    return false;
}

int span_truth(struct span span, bool loosely) {
    static const char *const words[] = {"false", "true", "0", "1", "0.0", "1.0",
                                        "no",    "yes",  "n", "y", "f",   "t"};
    char folded[FOLDED_SIZE];
    span = span_plain(span, folded);
    for (size_t i = 0; i < (loosely ? COUNT_OF(words) : COUNT_OF(words) / 2); i++)
        if (span_is(span, words[i]))
            return (int)(i % 2);
    return -1;
}

int span_shown(struct span span) {
    size_t length = MIN(span.length, 60);
    while (length && length < span.length && ((unsigned char)span.text[length] & 0xc0) == 0x80)
        length--;
    return (int)length;
}

void utf8_add(struct buffer *text, uint32_t character) {
    uint8_t bytes[4];
    const int32_t code = utf8proc_codepoint_valid((int32_t)character) ? (int32_t)character : 0xfffd;
    buffer_add(text, bytes, (size_t)utf8proc_encode_char(code, bytes));
}

size_t utf8_valid_length(struct span span) {
    const size_t whole = span.length;
    while (span.length) {
        uint64_t parts[4];
        if (span.length >= sizeof parts) {
            memcpy(parts, span.text, sizeof parts);
            if (!((parts[0] | parts[1] | parts[2] | parts[3]) & 0x8080808080808080U)) {
                span_skip(&span, sizeof parts);
                continue;
            }
        }
        const ptrdiff_t length =
            utf8proc_iterate((const uint8_t *)span.text, (ptrdiff_t)span.length, &(int32_t){0});
        if (length < 0)
            break;
        span_skip(&span, (size_t)length);
    }
    return whole - span.length;
}

void utf8_add_mended(struct buffer *text, struct span span) {
    for (;;) {
        const size_t valid = utf8_valid_length(span);
        buffer_add(text, span.text, valid);
        if (valid == span.length)
            return;
        buffer_text(text, "\ufffd");
        span_skip(&span, valid + 1);
    }
}
