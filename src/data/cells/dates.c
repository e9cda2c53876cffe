#include "data/cells/dates.h"

#include <math.h>
#include <stdio.h>

enum { SECONDS_A_DAY = 86400, DAYS_BEFORE_1970 = 719162, CENTURY_PIVOT = 69 };
enum { FIRST_COMPACT_YEAR = 1800, LAST_COMPACT_YEAR = 2199 };

static int month_length(int year, int month) {
    static const int lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    const bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return lengths[month - 1] + (month == 2 && leap);
}

/* NaN if there is no such day. */
static double days_since_1970(int year, int month, int day) {
    if (year < 1 || month < 1 || month > 12 || day < 1 || day > month_length(year, month))
        return NAN;
    const int past = year - 1;
    int days = past * 365 + past / 4 - past / 100 + past / 400 + day - 1;
    for (int earlier = 1; earlier < month; earlier++)
        days += month_length(year, earlier);
    return days - DAYS_BEFORE_1970;
}

/* Takes up to `most` digits and returns how many. */
static int take_digits(struct span *span, int most, int *value) {
    int digits = 0;
    for (*value = 0; digits < most && span->length && is_digit(*span->text); digits++) {
        *value = *value * 10 + (*span->text - '0');
        span_skip(span, 1);
    }
    return digits;
}

static size_t count_letters(struct span span) {
    size_t length = 0;
    while (length < span.length && is_letter(span.text[length]))
        length++;
    return length;
}

/* Takes three or more letters that begin one of the names, and gives its place from 1; or 0. */
static int take_name(struct span *span, const char *const *names) {
    const size_t length = count_letters(*span);
    for (int i = 0; length >= 3 && names[i]; i++) {
        size_t same = 0;
        while (same < length && lower_case(span->text[same]) == names[i][same])
            same++;
        if (same == length) {
            span_skip(span, length);
            return i + 1;
        }
    }
    return 0;
}

static bool take_month_name(struct span *span, int *month) {
    static const char *const names[] = {"january",  "february", "march",  "april",     "may",
                                        "june",     "july",     "august", "september", "october",
                                        "november", "december", NULL};
    *month = take_name(span, names);
    return *month;
}

static bool take_weekday(struct span *span) {
    static const char *const names[] = {"monday", "tuesday",  "wednesday", "thursday",
                                        "friday", "saturday", "sunday",    NULL};
    return take_name(span, names);
}

static bool take_any(struct span *span, const char *const *prefixes) {
    while (*prefixes && !span_take(span, *prefixes))
        prefixes++;
    return *prefixes;
}

/* A year, a month or a day. A month's name has 0 digits. */
struct part {
    int value, digits;
    char mark; /* what follows it */
};

static int take_parts(struct span *span, struct part parts[3]) {
    static const char *const ordinals[] = {"st", "nd", "rd", "th", NULL};
    static const char *const units[] = {"年", "月", "日", "년", "월", "일", NULL};
    for (int count = 0; count < 3; count++) {
        struct part *part = &parts[count];
        part->digits = take_digits(span, 4, &part->value);
        if (part->digits == 3 || (!part->digits && !take_month_name(span, &part->value)))
            return 0;
        if (part->digits && part->digits <= 2)
            take_any(span, ordinals);
        part->mark = '-';
        const bool unit = take_any(span, units);
        if (count == 2 || !span->length)
            return count + 1;
        /* 31JAN2024 has no marks, but JAN2024 and 31JAN24 are as likely codes. */
        const bool joined = count ? !part->digits && parts[0].digits && span->length >= 4
                                  : part->digits && count_letters(*span) == 3;
        if (*span->text && strchr("-/., ", *span->text)) {
            part->mark = unit ? '-' : *span->text;
            span_skip(span, 1);
        } else if (!unit && !joined) {
            return 0;
        }
        span_take(span, " ");
    }
    return 0;
}

static struct date_readings one_reading(int year, int month, int day) {
    const double days = days_since_1970(year, month, day);
    return (struct date_readings){days, days};
}

static struct date_readings read_parts(const struct part parts[3], int count) {
    const struct date_readings none = {NAN, NAN};
    const struct part a = parts[0], b = parts[1], c = parts[2];
    if (count == 2 && a.digits == 4 && b.digits == 2 && a.mark == '-')
        return one_reading(a.value, b.value, 1);
    if (count == 2 && !a.digits && b.digits == 4)
        return one_reading(b.value, a.value, 1);
    const bool named = !a.digits || !b.digits;
    if (count != 3 || !c.digits || (!a.digits && !b.digits) ||
        (!named && (a.mark != b.mark || a.mark == ' ' || a.mark == ',')))
        return none;
    if (a.digits == 4)
        return one_reading(a.value, b.value, c.value);
    /* 1.2.10 is a version. */
    const bool padded = a.digits == 2 && b.digits == 2;
    if (c.digits == 1 || (c.digits == 2 && !named && !padded && a.mark != '/'))
        return none;
    const int century = c.value < CENTURY_PIVOT ? 2000 : 1900;
    const int year = c.value + (c.digits == 2 ? century : 0);
    if (!a.digits)
        return one_reading(year, a.value, b.value);
    if (!b.digits || a.mark == '.')
        return one_reading(year, b.value, a.value);
    return (struct date_readings){days_since_1970(year, a.value, b.value),
                                  days_since_1970(year, b.value, a.value)};
}

/* 20240131, or a quarter or a month as statistics have them: 2024-Q1, 2024Q1, 2024M01. */
static double take_compact_date(struct span *span) {
    struct span rest = *span;
    int year, month = 0, day = 1;
    if (take_digits(&rest, 4, &year) != 4 || year < FIRST_COMPACT_YEAR || year > LAST_COMPACT_YEAR)
        return NAN;
    if (span_take(&rest, "q") || span_take(&rest, "-q") || span_take(&rest, " q"))
        month = take_digits(&rest, 1, &month) ? 3 * month - 2 : 0;
    else if (span_take(&rest, "m")
                 ? take_digits(&rest, 2, &month) != 2
                 : take_digits(&rest, 2, &month) + take_digits(&rest, 2, &day) != 4)
        return NAN;
    *span = span_is(rest, ".0") ? span_of("") : rest; /* from a column of floats */
    return days_since_1970(year, month, day);
}

/* A name that several zones share, or a place such as Europe/Paris, leaves the time as written. */
static int take_zone_name(struct span *span) {
    static const struct {
        char name[5];
        short minutes;
    } zones[] = {
        {"z", 0},       {"utc", 0},    {"gmt", 0},    {"est", -300}, {"edt", -240}, {"cst", -360},
        {"cdt", -300},  {"mst", -420}, {"mdt", -360}, {"pst", -480}, {"pdt", -420}, {"akst", -540},
        {"akdt", -480}, {"hst", -600}, {"west", 60},  {"bst", 60},   {"cet", 60},   {"cest", 120},
        {"mez", 60},    {"mesz", 120}, {"eet", 120},  {"eest", 180}, {"msk", 180},  {"sast", 120},
        {"hkt", 480},   {"sgt", 480},  {"jst", 540},  {"kst", 540},  {"awst", 480}, {"acst", 570},
        {"acdt", 630},  {"aest", 600}, {"aedt", 660}, {"nzst", 720}, {"nzdt", 780}, {"brt", -180}};
    const struct span name = {span->text, count_letters(*span)};
    for (size_t i = 0; name.length && i < COUNT_OF(zones); i++) {
        if (span_is(name, zones[i].name)) {
            span_skip(span, name.length);
            return 60 * zones[i].minutes;
        }
    }
    const bool place =
        name.length >= 2 && name.length < span->length && name.text[name.length] == '/';
    while (place && span->length && *span->text != ' ')
        span_skip(span, 1);
    if (!place && name.length >= 2 && name.length <= 5 &&
        strchr("TB", name.text[name.length - 1]) &&
        !take_month_name(&(struct span){name.text, name.length}, &(int){0}))
        span_skip(span, name.length);
    return 0;
}

/* Seconds ahead of UTC, from "Z", "EST", "+01:00", "GMT+2" or "+0100 (CET)". */
static int take_zone(struct span *span) {
    *span = span_trim(*span);
    const int named = take_zone_name(span);
    struct span rest = span_trim(*span);
    const bool behind = span_take(&rest, "-") || span_take(&rest, "−");
    int hours, minutes;
    if ((!behind && !span_take(&rest, "+")) || !take_digits(&rest, 2, &hours))
        return named;
    span_take(&rest, ":");
    take_digits(&rest, 2, &minutes);
    *span = span_trim(rest);
    take_zone_name(span);
    if (span->length && strchr("[(", *span->text) && strchr("])", span->text[span->length - 1]))
        span_skip(span, span->length);
    return (behind ? -60 : 60) * (hours * 60 + minutes);
}

/* Whether there is an AM or a PM, by which `hour` is then set. */
static bool take_half_of_day(struct span *span, int *hour) {
    struct span rest = span_trim(*span);
    span_take(&rest, "\u202f");
    const bool afternoon = span_take(&rest, "pm") || span_take(&rest, "p.m.");
    if (!afternoon && !span_take(&rest, "am") && !span_take(&rest, "a.m."))
        return false;
    if (count_letters(rest) > 4) /* America/Lima */
        return false;
    *hour = *hour % 12 + (afternoon ? 12 : 0);
    *span = rest;
    return true;
}

static double take_fraction(struct span *span) {
    int fraction, finer;
    const int places = take_digits(span, 9, &fraction);
    take_digits(span, 9, &finer);
    return fraction / powers_of_ten[places];
}

/* Seconds since midnight, or NaN. After a date, 130509 and 13 are times too; alone, 36:10 is. */
static double take_clock(struct span *span, bool after_date) {
    int hour, minute = 0, second = 0;
    if (!take_digits(span, after_date ? 2 : 4, &hour))
        return NAN;
    const bool colon = span_take(span, ":");
    if (colon || (after_date && span->length && is_digit(*span->text))) {
        if (take_digits(span, 2, &minute) != 2)
            return NAN;
        if ((colon ? span_take(span, ":") : span->length && is_digit(*span->text)) &&
            take_digits(span, 2, &second) != 2)
            return NAN;
    }
    const bool finer = (colon || after_date) && (span_take(span, ".") || span_take(span, ","));
    const double fraction = finer ? take_fraction(span) : 0;
    const bool half = (colon || hour <= 12) && take_half_of_day(span, &hour);
    if ((after_date ? hour > 24 : !colon && !half) || minute > 59 || second > 60)
        return NAN;
    return hour * 3600 + minute * 60 + second + fraction;
}

static double take_time(struct span *span, bool after_date) {
    const double seconds = take_clock(span, after_date);
    return isnan(seconds) ? NAN : seconds - take_zone(span);
}

bool time_parse(struct span span, double *seconds) {
    static const char *const units[] = {" days, ", " days ", " day, ", NULL};
    struct span rest = span;
    int days;
    if (take_digits(&rest, 6, &days) && take_any(&rest, units))
        span = rest;
    else
        days = 0;
    *seconds = take_clock(&span, false) + (double)days * SECONDS_A_DAY;
    if (isnan(*seconds) || (span.length && *span_trim(span).text == '-')) /* 08:00-09:00 */
        return false;
    take_zone(&span);
    return !span.length;
}

/* Jan 31 13:05:09 EST 2024, as `date` and Java write it. */
static double read_year_last(struct span span) {
    int month, day, year;
    if (!take_month_name(&span, &month))
        return NAN;
    span = span_trim(span);
    if (!take_digits(&span, 2, &day) || !span_take(&span, " "))
        return NAN;
    const double seconds = take_time(&span, false);
    span = span_trim(span);
    return take_digits(&span, 4, &year) == 4 && !span.length
               ? days_since_1970(year, month, day) + seconds / SECONDS_A_DAY
               : NAN;
}

static bool read_date_first(struct span span, struct date_readings *readings) {
    static const char *const joints[] = {"t", ", ", " at ", " - ", " ", "_", NULL};
    struct part parts[3] = {{0}};
    struct span rest = span;
    const double compact = take_compact_date(&rest);
    if (isnan(compact)) {
        rest = span;
        *readings = read_parts(parts, take_parts(&rest, parts));
    } else {
        *readings = (struct date_readings){compact, compact};
    }
    double seconds = 0;
    if (rest.length && (take_any(&rest, joints) || !isnan(compact) ||
                        (parts[2].digits == 4 && span_take(&rest, ":")))) {
        rest = span_trim(rest);
        /* Two digits more make a phone number or a code sooner than an hour. */
        seconds = rest.length > 2 || isnan(compact) ? take_time(&rest, true) : NAN;
    }
    const double time = rest.length ? NAN : seconds / SECONDS_A_DAY;
    readings->month_first += time;
    readings->day_first += time;
    return !isnan(date_choose(*readings, false));
}

bool date_parse(struct span span, struct date_readings *readings) {
    if (take_weekday(&span) && (span_take(&span, ",") || span_take(&span, " ")))
        span = span_trim(span);
    if (read_date_first(span, readings))
        return true;
    readings->month_first = readings->day_first = read_year_last(span);
    if (!isnan(readings->day_first))
        return true;
    const double seconds = take_time(&span, false);
    span_take(&span, ",");
    if (isnan(seconds) || !read_date_first(span_trim(span), readings))
        return false;
    readings->month_first += seconds / SECONDS_A_DAY;
    readings->day_first += seconds / SECONDS_A_DAY;
    return true;
}

/* The fields of a pattern that are numbers, by their letters. */
#define FIELD_LETTERS "yMdDHkhKmsS"
enum { YEAR, MONTH, DAY, DAY_OF_YEAR, HOUR, MINUTE = HOUR + 4, SECOND, MILLISECOND, ZONE, FIELDS };

/* `width` is how often the letter is repeated; it binds only if another field follows at once. */
static bool take_field(struct span *span, char letter, int width, bool binds, int fields[FIELDS]) {
    if (letter == 'M' && width >= 3)
        return take_month_name(span, &fields[MONTH]);
    if (letter == 'E')
        return take_weekday(span);
    if (letter == 'a') {
        int noon = 0;
        const bool found = take_half_of_day(span, &noon);
        fields[HOUR] += noon;
        return found;
    }
    if (strchr("zZX", letter)) {
        fields[ZONE] = take_zone(span);
        return true;
    }
    const char *known = strchr(FIELD_LETTERS, letter);
    int value;
    const int digits = take_digits(span, binds ? MIN(width, 4) : 4, &value);
    if (!known || !digits)
        return false;
    if (letter == 'y' && width <= 2 && digits == 2)
        value += value < CENTURY_PIVOT ? 2000 : 1900;
    if (strchr("HkhK", letter))
        fields[HOUR] += letter == 'h' ? value % 12 : letter == 'k' ? value % 24 : value;
    else
        fields[known - FIELD_LETTERS] = value;
    return true;
}

double date_parse_pattern(struct span span, const char *pattern) {
    int fields[FIELDS] = {1970, 1, 1, 1};
    bool quoted = false;
    for (int width = 1; *pattern; pattern += width, width = 1) {
        if (*pattern == '\'' && pattern[1] != '\'') {
            quoted = !quoted;
        } else if (!quoted && is_letter(*pattern)) {
            while (pattern[width] == *pattern)
                width++;
            if (!take_field(&span, *pattern, width, is_letter(pattern[width]), fields))
                return NAN;
        } else if (span_take(&span, (char[]){*pattern, '\0'}) || *pattern == ' ') {
            width += *pattern == '\'';
        } else {
            return NAN;
        }
    }
    const double seconds = fields[HOUR] * 3600.0 + fields[MINUTE] * 60 + fields[SECOND] -
                           fields[ZONE] + fields[MILLISECOND] / 1000.0;
    return span.length ? NAN
                       : days_since_1970(fields[YEAR], fields[MONTH], fields[DAY]) +
                             (fields[DAY_OF_YEAR] - 1) + seconds / SECONDS_A_DAY;
}

double date_choose(struct date_readings readings, bool day_first) {
    const bool by_day = day_first ? !isnan(readings.day_first) : isnan(readings.month_first);
    return by_day ? readings.day_first : readings.month_first;
}

const char *date_spell(double days, char text[SPELLING_SIZE]) {
    const double day_length = SECONDS_A_DAY * 1000.0, instant = round(days * day_length);
    const double whole = floor(instant / day_length);
    text[0] = '\0';
    if (!(whole >= -DAYS_BEFORE_1970 && whole <= days_since_1970(9999, 12, 31)))
        return text;
    int year = (int)((whole + DAYS_BEFORE_1970) / 365.2425) + 2, month = 1;
    while (days_since_1970(year, 1, 1) > whole)
        year--;
    int day = (int)(whole - days_since_1970(year, 1, 1)) + 1;
    for (; month < 12 && day > month_length(year, month); month++)
        day -= month_length(year, month);
    const int time = (int)(instant - whole * day_length);
    int length = snprintf(text, SPELLING_SIZE, "%04d-%02d-%02d", year, month, day);
    if (time)
        length += snprintf(text + length, SPELLING_SIZE - (size_t)length, " %02d:%02d:%02d",
                           time / 3600000, time / 60000 % 60, time / 1000 % 60);
    if (time % 1000)
        (void)snprintf(text + length, SPELLING_SIZE - (size_t)length, ".%03d", time % 1000);
    return text;
}
