#include "data/survey.h"

#include "base/memory.h"

#include <math.h>

double word_number(const struct column *column, size_t word) {
    const struct span text = span_trim(span_of(words_text(&column->words, word)));
    double value;
    return number_parse_either(text, column->decimal_comma, &value) ? value : NAN;
}

double cell_number(const struct column *column, size_t row) {
    if (column->codes && column->codes[row] != NO_WORD)
        return word_number(column, column->codes[row]);
    return column->numbers ? column->numbers[row] : NAN;
}

static inline bool has_fraction(float value) {
    const float size = fabsf(value), whole = 0x1p23F; /* adding it rounds */
    return (size < whole) & (size + whole - whole != size);
}

static inline void add_floats(const float *values, int count, struct survey *survey) {
    uint32_t numbers = 0, infinite = 0, fractions = 0;
    for (int i = 0; i < count; i++) {
        numbers += !isnan(values[i]);
        infinite += fabsf(values[i]) == INFINITY;
        fractions += has_fraction(values[i]);
    }
    survey->numbers += numbers;
    survey->infinite += infinite;
    survey->fractions |= fractions > 0;
}

void survey_floats(const float *values, size_t count, struct survey *survey) {
    enum { PIECE = 256 }; /* a fixed length, which compilers turn into vector code */
    for (; count >= PIECE; count -= PIECE, values += PIECE)
        add_floats(values, PIECE, survey);
    add_floats(values, (int)count, survey);
}

static inline void count_number(struct survey *survey, float *distinct, float value, size_t times) {
    survey->numbers += times;
    if (isinf(value)) {
        survey->infinite += times;
        return;
    }
    survey->fractions |= has_fraction(value);
    if (survey->distinct_numbers > FEW_NUMBERS)
        return;
    bool known = false;
    for (size_t i = 0; i < survey->distinct_numbers; i++)
        known |= distinct[i] == value;
    if (!known)
        distinct[survey->distinct_numbers++] = value;
}

saep_status survey_column(const struct column *column, struct selection rows, struct survey *survey,
                          saep_error *error) {
    struct survey found = {.counts = NEW(uint32_t, column->words.count)};
    *survey = found;
    if (!found.counts)
        return FAIL_MEMORY(error);
    float distinct[FEW_NUMBERS + 1];
    for (size_t i = 0; column->numbers && i < rows.count; i++) {
        if (!rows.kept && found.distinct_numbers > FEW_NUMBERS) {
            survey_floats(column->numbers + i, rows.count - i, &found);
            break;
        }
        const float value = column->numbers[selected(rows, i)];
        if (!isnan(value))
            count_number(&found, distinct, value, 1);
    }
    for (size_t i = 0; column->codes && i < rows.count; i++)
        if (column->codes[selected(rows, i)] != NO_WORD)
            found.counts[column->codes[selected(rows, i)]]++;
    for (size_t word = 0; word < column->words.count; word++) {
        if (!found.counts[word])
            continue;
        const double value = word_number(column, word);
        if (!isnan(value)) {
            count_number(&found, distinct, (float)value, found.counts[word]);
            continue;
        }
        found.others += found.counts[word];
        if (!found.distinct_others++)
            found.example = words_text(&column->words, word);
    }
    *survey = found;
    return SAEP_OK;
}

bool survey_is_numeric(const struct survey *survey) {
    if (survey->others * 20 <= survey->numbers + survey->others)
        return survey->numbers > 0;
    if (survey->others <= 2 && survey->numbers >= 3 * survey->others)
        return true;
    /* Measurements with placeholders, such as "-" or "<0.1", however many those are. */
    return survey->distinct_numbers > FEW_NUMBERS / 2 &&
           survey->distinct_others * 3 <= survey->distinct_numbers;
}

struct date_survey survey_dates(const struct column *column, const uint32_t *counts) {
    struct date_survey survey = {0};
    for (size_t word = 0; word < column->words.count; word++) {
        const char *text = words_text(&column->words, word);
        struct date_readings readings;
        if (counts && !counts[word])
            continue;
        if (!date_parse(span_trim(span_of(text)), &readings))
            continue;
        survey.dates += counts ? counts[word] : 1;
        if (isnan(readings.month_first))
            survey.day_first = text;
        else if (isnan(readings.day_first))
            survey.month_first = text;
        else if (readings.day_first != readings.month_first && !survey.unsure)
            survey.unsure = text;
    }
    return survey;
}

bool dates_are_day_first(const struct date_survey *survey, enum date_order order,
                         bool decimal_comma) {
    if (order != DATES_DETECT)
        return order == DATES_DAY_FIRST;
    return survey->day_first || (survey->unsure && !survey->month_first && decimal_comma);
}

/* What the spellings of one value share: 1.0 is 1, and TRUE is true. */
static struct span plain_spelling(const char *text) {
    struct span span = span_of(text);
    if (span_is(span, "true") || span_is(span, "false"))
        return span_of(span.length == 4 ? "true" : "false");
    const size_t sign = *text == '-', digits = strspn(text + sign, "0123456789");
    const char *mark = text + sign + digits;
    if (!digits || (*mark != '.' && *mark != ','))
        return span;
    const size_t zeros = strspn(mark + 1, "0");
    if (!mark[1 + zeros] && (zeros != 3 || *mark == '.'))
        span.length = sign + digits;
    return span;
}

uint32_t matcher_find(const struct matcher *matcher, const char *text) {
    const struct span plain = plain_spelling(text);
    uint32_t key = words_find(&matcher->keys, text, strlen(text));
    if (key == NO_WORD)
        key = words_find(&matcher->keys, plain.text, plain.length);
    return key == NO_WORD ? NO_WORD : matcher->indexes[key];
}

static bool add_key(struct matcher *matcher, struct span text, size_t index, bool replace) {
    const size_t known = matcher->keys.count;
    if (!memory_reserve(&matcher->indexes, &matcher->capacity, known + 1, sizeof(uint32_t)))
        return false;
    const uint32_t key = words_add(&matcher->keys, text.text, text.length);
    if (key != NO_WORD && (replace || key == known))
        matcher->indexes[key] = (uint32_t)index;
    return key != NO_WORD;
}

bool matcher_add(struct matcher *matcher, const char *text, size_t index) {
    return add_key(matcher, span_of(text), index, true) &&
           add_key(matcher, plain_spelling(text), index, false);
}

bool matcher_add_all(struct matcher *matcher, char *const *texts, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!matcher_add(matcher, texts[i], i))
            return false;
    return true;
}

void matcher_free(struct matcher *matcher) {
    words_free(&matcher->keys);
    free(matcher->indexes);
    *matcher = (struct matcher){0};
}
