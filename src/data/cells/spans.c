#include "data/cells/spans.h"

static bool is_blank(char c) {
    return (unsigned char)c <= ' ';
}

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

bool span_take(struct span *span, const char *prefix) {
    size_t length = 0;
    for (; prefix[length]; length++)
        if (length == span->length || lower_case(span->text[length]) != lower_case(prefix[length]))
            return false;
    span_skip(span, length);
    return true;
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

static bool is_character(uint32_t code) {
    return code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
}

size_t utf8_decode(struct span span, uint32_t *character) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)span.text;
    *character = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    const size_t length = 2 + (size_t)(bytes[0] >= 0xe0) + (size_t)(bytes[0] >= 0xf0);
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8 || length > span.length)
        return 0;
    uint32_t code = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    if (code < least[length] || !is_character(code))
        return 0;
    *character = code;
    return length;
}

void utf8_add(struct buffer *text, uint32_t character) {
    static const unsigned char leads[] = {0, 0, 0xc0, 0xe0, 0xf0};
    uint32_t code = is_character(character) ? character : 0xfffd;
    const size_t length =
        1 + (size_t)(code >= 0x80) + (size_t)(code >= 0x800) + (size_t)(code >= 0x10000);
    unsigned char bytes[4];
    for (size_t i = length - 1; i > 0; i--, code >>= 6)
        bytes[i] = (unsigned char)(0x80 | (code & 0x3f));
    bytes[0] = (unsigned char)(leads[length] | code);
    buffer_add(text, bytes, length);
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
        uint32_t character;
        const size_t length = utf8_decode(span, &character);
        if (!length)
            break;
        span_skip(&span, length);
    }
    return whole - span.length;
}

void utf8_add_mended(struct buffer *text, struct span span) {
    /* Where Windows-1252 differs from Latin-1: the bytes 0x80 to 0x9f. */
    static const uint16_t windows[32] = {
        0x20ac, 0xfffd, 0x201a, 0x0192, 0x201e, 0x2026, 0x2020, 0x2021, 0x02c6, 0x2030, 0x0160,
        0x2039, 0x0152, 0xfffd, 0x017d, 0xfffd, 0xfffd, 0x2018, 0x2019, 0x201c, 0x201d, 0x2022,
        0x2013, 0x2014, 0x02dc, 0x2122, 0x0161, 0x203a, 0x0153, 0xfffd, 0x017e, 0x0178};
    for (;;) {
        const size_t valid = utf8_valid_length(span);
        buffer_add(text, span.text, valid);
        if (valid == span.length)
            return;
        const unsigned char byte = (unsigned char)span.text[valid];
        utf8_add(text, (byte & 0xe0) == 0x80 ? windows[byte & 0x1f] : byte);
        span_skip(&span, valid + 1);
    }
}
