#include "data/table/survey.h"

#include "base/memory.h"

#include <math.h>

static double read_word(const struct column *column, size_t word, bool *flagged) {
    const struct span text = span_trim(span_of(words_text(&column->words, word)));
    double value;
    if (number_parse_either(text, column->decimal_comma, &value))
        return value;
    const struct span bare = number_without_flags(text);
    *flagged =
        bare.length < text.length && number_parse_either(bare, column->decimal_comma, &value);
    return *flagged ? value : NAN;
}

double word_number(const struct column *column, size_t word) {
    return read_word(column, word, &(bool){false});
}

double cell_number(const struct column *column, size_t row) {
    const uint32_t word = column_word(column, row);
    return word == NO_WORD ? column_number(column, row) : word_number(column, word);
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

static inline void count_number(struct survey *survey, double *distinct, double value,
                                size_t times) {
    survey->numbers += times;
    if (isinf((float)value)) {
        survey->infinite += times;
        return;
    }
    survey->fractions |= value != floor(value);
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
    double distinct[FEW_NUMBERS + 1];
    for (size_t i = 0; column->numbers && i < rows.count; i++) {
        if (!rows.kept && !column->rests && found.distinct_numbers > FEW_NUMBERS) {
            survey_floats(column->numbers + i, rows.count - i, &found);
            break;
        }
        const double value = column_number(column, selected(rows, i));
        if (!isnan(value))
            count_number(&found, distinct, value, 1);
    }
    for (size_t i = 0; column->codes && i < rows.count; i++)
        if (column->codes[selected(rows, i)] != NO_WORD)
            found.counts[column->codes[selected(rows, i)]]++;
    size_t flagged_cells = 0, flagged_words = 0;
    for (size_t word = 0; word < column->words.count; word++) {
        if (!found.counts[word])
            continue;
        bool flagged = false;
        const double value = read_word(column, word, &flagged);
        flagged_words += flagged;
        flagged_cells += flagged ? found.counts[word] : 0;
        if (!found.example && (flagged || isnan(value)))
            found.example = words_text(&column->words, word);
        if (isnan(value)) {
            found.others += found.counts[word];
            found.distinct_others++;
        } else {
            count_number(&found, distinct, value, found.counts[word]);
        }
    }
    if (found.distinct_numbers <= FEW_NUMBERS / 2) { /* "1 b" and "1 c" are then names */
        found.numbers -= flagged_cells;
        found.others += flagged_cells;
        found.distinct_others += flagged_words;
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

/* What the spellings of one value share: 1.0 is 1, and so is TRUE. */
static struct span plain_spelling(const char *text) {
    struct span span = span_of(text);
    if (span_is(span, "true") || span_is(span, "false"))
        return span_of(span.length == 4 ? "1" : "0");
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
