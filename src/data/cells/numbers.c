#include "data/cells/numbers.h"

#include "data/cells/dates.h"

#include <math.h>
#include <stdio.h>

enum { LONGEST_NUMBER = 400, LARGEST_EXPONENT = 9999, MOST_FLAGS = 3 };

/* Reads the optional "e-12" at `text`, and scales `digits`. Returns where the number ends. */
static const char *scale_digits(const char *text, uint64_t digits, long exponent, double *value) {
    if (lower_case(*text) == 'e') {
        const char *at = text + 1 + (text[1] == '-' || text[1] == '+');
        const long sign = text[1] == '-' ? -1 : 1;
        long written = 0;
        for (; is_digit(*at); text = ++at)
            written = MIN(written * 10 + (*at - '0'), LARGEST_EXPONENT);
        exponent += sign * written;
    }
    exponent = CLAMP(exponent, -LARGEST_EXPONENT, LARGEST_EXPONENT);
    *value = (double)digits;
    for (; exponent > EXACT_POWERS; exponent -= EXACT_POWERS)
        *value *= powers_of_ten[EXACT_POWERS];
    for (; exponent < -EXACT_POWERS; exponent += EXACT_POWERS)
        *value /= powers_of_ten[EXACT_POWERS];
    *value = exponent < 0 ? *value / powers_of_ten[-exponent] : *value * powers_of_ten[exponent];
    return text;
}

const char *number_scan_long(const char *text, char mark, double *value) {
    const uint64_t full = 100000000000000000U; /* further digits only shift these */
    if (!is_digit(*text) && !(*text == mark && is_digit(text[1])))
        return NULL;
    uint64_t digits = 0;
    long exponent = 0;
    for (bool fraction = false; is_digit(*text) || (*text == mark && !fraction); text++) {
        if (*text == mark) {
            fraction = true;
        } else if (digits < full) {
            digits = digits * 10 + (uint64_t)(*text - '0');
            exponent -= fraction;
        } else {
            exponent += !fraction;
        }
    }
    return scale_digits(text, digits, exponent, value);
}

static bool take_minus(struct span *span) {
    return span_take(span, "-") || span_take(span, "−") || span_take(span, "–");
}

static void take_unit(struct span *span, bool (*take)(struct span *, const char *)) {
    static const char *const units[] = {"US$", "R$", "$", "€", "£", "¥", "₹", "₩", "₽", "₺", "%"};
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (take(span, units[i])) {
            span_take_end(span, "\u202f");
            *span = span_trim(*span);
            return;
        }
    }
}

/* Strips the sign and the unit, and says whether the number is negative. */
static bool undress(struct span *span) {
    bool negative = false;
    if (span->length > 2 && span->text[0] == '(' && span_take_end(span, ")"))
        negative = span_take(span, "(");
    if (span->length && !is_digit(span->text[0])) {
        negative = negative || take_minus(span);
        if (!negative)
            span_take(span, "+");
        take_unit(span, span_take);
        negative = negative || take_minus(span);
    }
    if (span->length && !is_digit(span->text[span->length - 1])) {
        take_unit(span, span_take_end);
        negative = negative || span_take_end(span, "-");
    }
    return negative;
}

static size_t count_digits(struct span span) {
    size_t count = 0;
    while (count < span.length && is_digit(span.text[count]))
        count++;
    return count;
}

static bool take_group_mark(struct span *span, bool decimal_comma) {
    static const char *const marks[] = {" ", "'", "’", "\u00a0", "\u202f", "\u2009"};
    if (span_take(span, decimal_comma ? "." : ","))
        return true;
    for (size_t i = 0; span->length > 2 && i < COUNT_OF(marks); i++)
        if (span_take(span, marks[i]))
            return true;
    return false;
}

/* Copies the number without its thousands separators. Inner groups may have two digits, as in
 * India's 12,34,567. */
static bool ungroup(struct span span, bool decimal_comma, char *plain) {
    size_t digits = count_digits(span);
    const bool may_group = digits >= 1 && digits <= 3 && span.text[0] != '0';
    for (bool grouped = false;; grouped = true) {
        memcpy(plain, span.text, digits);
        plain += digits;
        span_skip(&span, digits);
        if (!may_group || !take_group_mark(&span, decimal_comma)) {
            memcpy(plain, span.text, span.length);
            plain[span.length] = '\0';
            return !grouped || digits == 3;
        }
        const bool comma = span.text[-1] == ',';
        digits = count_digits(span);
        if (digits != 3 && !(digits == 2 && comma))
            return false;
    }
}

bool number_parse(struct span span, bool decimal_comma, double *value) {
    static const char *const infinities[] = {"inf", "infinity", "∞", NULL};
    const struct span whole = span;
    const bool negative = undress(&span);
    if (!span.length || span.length >= LONGEST_NUMBER)
        return false;
    const char mark = decimal_comma ? ',' : '.';
    if (is_digit(span.text[0]) || span.text[0] == mark) {
        char plain[LONGEST_NUMBER];
        const char *end =
            ungroup(span, decimal_comma, plain) ? number_scan(plain, mark, value) : NULL;
        if ((!end || *end) && !time_parse(span, value))
            return false;
    } else if (span_is_any(span, infinities)) {
        *value = INFINITY;
    } else {
        return false;
    }
    *value = negative ? -*value : *value;
    if (span.length < whole.length && number_is_percentage(whole))
        *value /= 100;
    return true;
}

struct span number_without_flags(struct span span) {
    static const char *const marks[] = {"*", "†", "‡", "ᵉ", "ᵖ", "ʳ"};
    const size_t whole = span.length;
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        while (span_take_end(&span, marks[i]))
            continue;
    if (span.length < whole)
        return span_trim(span);
    struct span rest = span;
    const bool bracket = span_take_end(&rest, ")") || span_take_end(&rest, "]");
    const size_t end = rest.length;
    /* Without brackets only Eurostat's letters, which leave out k, m, g and most other units. */
    while (rest.length && (bracket ? is_letter(rest.text[rest.length - 1])
                                   : strchr("bcdefnprsuz", rest.text[rest.length - 1]) != NULL))
        rest.length--;
    if (rest.length == end || end - rest.length > MOST_FLAGS)
        return span;
    const bool apart = bracket
                           ? span_take_end(&rest, "(") || span_take_end(&rest, "[")
                           : span_take_end(&rest, " ") ||
                                 (end - rest.length == 1 && strchr("epr", rest.text[rest.length]) &&
                                  memchr(rest.text, '.', rest.length));
    return apart ? span_trim(rest) : span;
}

bool number_needs_spelling(struct span span, double value) {
    if (number_is_percentage(span))
        return true;
    const bool plus = span_take(&span, "+");
    span_take(&span, "-");
    return fabs(value) >= (plus ? 1e9 : LONGEST_INTEGER) && count_digits(span) == span.length;
}

bool number_parse_either(struct span span, bool decimal_comma, double *value) {
    return number_parse(span, decimal_comma, value) || number_parse(span, !decimal_comma, value);
}

bool number_vote(struct span span, struct decimal_votes *votes) {
    double with_point = 0, with_comma = 0;
    const bool point = number_parse(span, false, &with_point);
    const bool comma = number_parse(span, true, &with_comma);
    votes->point += point && !comma;
    /* Dots alone, as in 10.200.100.250, are as likely an address as a number. */
    votes->comma += comma && !point && memchr(span.text, ',', span.length);
    if (point && comma && with_point != with_comma && !votes->unsure.length)
        votes->unsure = span;
    return point || comma;
}

/* printf writes the locale's decimal mark, which may be several bytes. */
static void restore_point(char *text) {
    char *mark = text + strspn(text, "-0123456789");
    if (!*mark || is_letter(*mark))
        return;
    const char *rest = mark + strcspn(mark, "0123456789");
    *mark = '.';
    memmove(mark + 1, rest, strlen(rest) + 1);
}

const char *number_spell(double value, bool single, char text[SPELLING_SIZE]) {
    if (fabs(value) <= LONGEST_INTEGER && value == floor(value)) {
        (void)snprintf(text, SPELLING_SIZE, "%lld", (long long)value);
        return text;
    }
    for (int digits = single ? 6 : 15; digits <= 17; digits++) {
        (void)snprintf(text, SPELLING_SIZE, "%.*g", digits, value);
        restore_point(text);
        double back;
        if (!number_scan(text, '.', &back) ||
            (single ? (float)back == (float)value : back == value))
            break;
    }
    return text;
}
