#include "data/table/kinds.h"

#include "base/memory.h"
#include "data/cells/personal.h"
#include "data/table/conversion.h"
#include "data/table/integers.h"
#include "data/table/names.h"

#include <math.h>

enum {
    LEAST_ROWS = 3,    /* of a level, among more than FEW_LEVELS */
    LEVEL_BYTES = 12,  /* beside its text: its weights in a few small members */
    LEAST_COUNTER = 10 /* fewer rows may count up by chance */
};

struct level {
    const char *text;
    uint32_t rows;
};

static int by_text(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static int by_rows(const void *first, const void *second) {
    const struct level *a = first, *b = second;
    return a->rows == b->rows ? strcmp(a->text, b->text)
                              : (a->rows < b->rows) - (a->rows > b->rows);
}

void kind_settle_levels(struct input *input, size_t bytes) {
    size_t kept = 0;
    for (size_t i = 0, used = 0; i < input->level_count; i++) {
        used += strlen(input->levels[i]) + LEVEL_BYTES;
        if (i < FEW_LEVELS || (used <= bytes && i < MOST_LEVELS))
            kept++;
        else
            free(input->levels[i]);
    }
    input->level_count = kept;
    if (kept)
        qsort(input->levels, kept, sizeof *input->levels, by_text);
}

/* True, TRUE and 1 are one level, by its commonest spelling, in a column that holds nothing else.
 */
static size_t merge_truths(struct level *levels, size_t count) {
    size_t other = 0;
    for (size_t i = 0; i < count; i++) {
        const int truth = span_truth(span_of(levels[i].text), false);
        if (truth < 0)
            return count;
        other = other || truth == span_truth(span_of(levels->text), false) ? other : i;
    }
    if (other)
        levels[1] = levels[other];
    return other ? 2 : MIN(count, 1);
}

static saep_status choose_levels(const struct column *column, const uint32_t *counts,
                                 size_t distinct, struct finding *finding, saep_error *error) {
    struct input *input = &finding->input;
    struct level *levels = NEW(struct level, distinct);
    if (!levels)
        return FAIL_MEMORY(error);
    size_t count = 0;
    for (size_t word = 0; word < column->words.count; word++) {
        const char *text = words_text(&column->words, word);
        if (counts[word] < (distinct <= FEW_LEVELS ? 1 : LEAST_ROWS))
            continue;
        if (finding->categorical || !text_is_personal(text))
            levels[count++] = (struct level){text, counts[word]};
        else
            finding->verdict = VERDICT_PERSONAL;
    }
    if (count || finding->verdict == VERDICT_INPUT)
        finding->verdict = count ? VERDICT_INPUT : VERDICT_RARE;
    qsort(levels, count, sizeof *levels, by_rows);
    count = merge_truths(levels, count);
    input->levels = NEW(char *, count);
    bool copied = input->levels;
    for (; copied && input->level_count < count; input->level_count++) {
        input->levels[input->level_count] = text_copy(levels[input->level_count].text);
        copied = input->levels[input->level_count];
    }
    free(levels);
    return copied ? SAEP_OK : FAIL_MEMORY(error);
}

static saep_status find_category(const struct column *column, struct selection rows,
                                 struct finding *finding, saep_error *error) {
    struct column spare;
    struct survey survey = {0};
    saep_status status = column_as_words(&column, &spare, error);
    if (status == SAEP_OK)
        status = survey_column(column, rows, &survey, error);
    size_t distinct = 0;
    for (size_t word = 0; status == SAEP_OK && word < column->words.count; word++)
        distinct += survey.counts[word] > 0;
    finding->input.kind = INPUT_CATEGORY;
    if (distinct == 1 && survey.numbers + survey.others == rows.count)
        finding->verdict = VERDICT_CONSTANT;
    else if (!finding->categorical && distinct == survey.numbers + survey.others &&
             distinct >= LEAST_COUNTER / 2 && distinct * 2 > rows.count)
        finding->verdict = VERDICT_IDENTIFIER;
    else if (status == SAEP_OK)
        status = choose_levels(column, survey.counts, distinct, finding, error);
    free(survey.counts);
    column_free(&spare);
    return status;
}

/* "39.1 mm" in every cell. */
static const char *find_unit(const struct column *column) {
    const char *unit = NULL;
    for (size_t word = 0; word < column->words.count; word++) {
        double value;
        const char *rest = number_scan(words_text(&column->words, word), '.', &value);
        if (!rest || (unit && strcmp(rest, unit) != 0))
            return NULL;
        unit = rest;
    }
    return column->words.count > FEW_NUMBERS / 2 ? words_text(&column->words, 0) : NULL;
}

/* Counts up from 0 or 1, with gaps only where rows were dropped. A measurement may do so too, and
 * its name tells it apart: a unit, or the x1, x2, ... of an array. */
static bool is_counter(const struct table *table, const struct column *column) {
    static const char *const measures[] = {
        "x",     "t",      "n",     "time", "second", "minute", "hour",  "day",  "week",
        "month", "year",   "age",   "step", "rank",   "period", "epoch", "size", "dose",
        "depth", "length", "count", "days", "hours",  "years",  "level", NULL};
    const struct span name = span_of(column->name);
    if (table->rows < LEAST_COUNTER || span_is_any(name, measures) ||
        is_digit(name.text[name.length - 1]))
        return false;
    double last = -1;
    size_t gaps = 0;
    for (size_t row = 0; row < table->rows; row++) {
        const double value = cell_number(column, row);
        const double skipped = value - last - 1 - (row == 0 && value >= 1);
        if (!(skipped >= 0 && skipped <= (double)(table->unlabelled - gaps)))
            return false;
        gaps += (size_t)skipped;
        last = value;
    }
    return true;
}

static saep_status all_distinct(const struct column *column, struct selection rows, bool *distinct,
                                saep_error *error) {
    struct words seen = {0};
    bool added = true;
    *distinct = true;
    for (size_t i = 0; added && *distinct && i < rows.count; i++) {
        const size_t row = selected(rows, i);
        if (column_is_missing(column, row))
            continue;
        const double key[] = {column_word(column, row),
                              column_word(column, row) == NO_WORD ? column_number(column, row) : 0};
        const size_t known = seen.count;
        added = words_add(&seen, (const char *)key, sizeof key) != NO_WORD;
        *distinct = seen.count > known;
    }
    words_free(&seen);
    return added ? SAEP_OK : FAIL_MEMORY(error);
}

static saep_status find_number(const struct kind_source *source, size_t index,
                               const struct survey *survey, struct finding *finding,
                               saep_error *error) {
    const struct table *table = source->table;
    const struct selection rows = source->rows;
    const struct column *column = &table->columns[index];
    const bool is_index = index == 0 && column->unnamed && !table->headless;
    bool distinct = false, codes = false;
    if (!survey->fractions && !finding->ordered)
        TRY(integers_are_codes(table, column, rows, survey, source->targets, &codes, error));
    if (codes)
        return find_category(column, rows, finding, error);
    finding->input.kind = INPUT_NUMBER;
    finding->input.decimal_comma = column->decimal_comma && !column->customary;
    if (!survey->fractions && (is_index || name_is_identifier(column->name)))
        TRY(all_distinct(column, rows, &distinct, error));
    if (distinct)
        finding->verdict = VERDICT_IDENTIFIER;
    else if (!survey->distinct_numbers)
        finding->verdict = VERDICT_EMPTY;
    else if (survey->distinct_numbers == 1 && survey->numbers == rows.count)
        finding->verdict = VERDICT_CONSTANT;
    else if (!survey->fractions && is_counter(table, column))
        finding->verdict = VERDICT_COUNTER;
    return SAEP_OK;
}

static bool find_date(const struct column *column, struct selection rows,
                      const struct survey *survey, enum date_order order, struct finding *finding) {
    const struct date_survey dates = survey_dates(column, survey->counts);
    const size_t others = survey->numbers + survey->others - dates.dates;
    if (!dates.dates || others * (others <= 2 ? 3 : 10) > dates.dates)
        return false;
    finding->input.kind = INPUT_DATE;
    finding->input.day_first = dates_are_day_first(&dates, order, column->decimal_comma);
    if (order == DATES_DETECT && !dates.day_first && !dates.month_first)
        finding->unsure_date = dates.unsure;
    if (survey->distinct_others + survey->distinct_numbers == 1 && dates.dates == rows.count)
        finding->verdict = VERDICT_CONSTANT;
    return true;
}

/* Such as 20240311. Placeholders such as 0 are allowed for, as words are among other dates. */
static saep_status find_integer_dates(const struct kind_source *source, const struct column *column,
                                      struct finding *finding, bool *found, saep_error *error) {
    enum { PROBES = 16 };
    size_t dates = 0, others = 0;
    for (size_t i = 0; i < MIN(source->rows.count, PROBES); i++) {
        const double value =
            cell_number(column, selected(source->rows, sampled(source->rows.count, i, PROBES)));
        char text[SPELLING_SIZE];
        struct date_readings readings;
        const bool date =
            value > 1e7 && date_parse(span_of(number_spell(value, false, text)), &readings);
        dates += date;
        others += !date && !isnan(value);
    }
    *found = false;
    if (dates <= others)
        return SAEP_OK;
    struct column spare;
    struct survey survey = {0};
    saep_status status = column_as_words(&column, &spare, error);
    if (status == SAEP_OK)
        status = survey_column(column, source->rows, &survey, error);
    /* Of serial numbers that begin like a date, many are none. */
    struct date_readings readings;
    others = 0;
    for (size_t word = 0; status == SAEP_OK && word < column->words.count; word++)
        others += survey.counts[word] &&
                  !date_parse(span_of(words_text(&column->words, word)), &readings);
    *found = status == SAEP_OK && others <= 2 + column->words.count / 100 &&
             find_date(column, source->rows, &survey, source->date_order, finding);
    free(survey.counts);
    column_free(&spare);
    return status;
}

static saep_status find_kind(const struct kind_source *source, size_t index,
                             const struct survey *survey, struct finding *finding,
                             saep_error *error) {
    const struct column *column = &source->table->columns[index];
    const bool open = !finding->categorical && !column->categorical;
    const bool numeric = open && survey_is_numeric(survey);
    bool found = false;
    if (numeric && !survey->fractions && !name_is_identifier(column->name))
        TRY(find_integer_dates(source, column, finding, &found, error));
    if (found ||
        (open && !numeric && find_date(column, source->rows, survey, source->date_order, finding)))
        return SAEP_OK;
    if (!finding->categorical && (column->codes || !survey->fractions))
        TRY(column_is_personal(column, source->rows, &found, error));
    if (found) {
        finding->verdict = VERDICT_PERSONAL;
        return SAEP_OK;
    }
    if (numeric)
        return find_number(source, index, survey, finding, error);
    finding->with_unit = open && !survey->numbers ? find_unit(column) : NULL;
    return find_category(column, source->rows, finding, error);
}

saep_status kind_find(const struct kind_source *source, size_t index, struct finding *finding,
                      saep_error *error) {
    const struct column *column = &source->table->columns[index];
    struct survey survey;
    TRY(survey_column(column, source->rows, &survey, error));
    finding->verdict = survey.numbers || survey.others ? VERDICT_INPUT : VERDICT_EMPTY;
    const saep_status status = finding->verdict == VERDICT_INPUT
                                   ? find_kind(source, index, &survey, finding, error)
                                   : SAEP_OK;
    free(survey.counts);
    if (finding->input.kind != INPUT_CATEGORY &&
        (finding->verdict == VERDICT_INPUT || finding->verdict == VERDICT_COUNTER))
        conversion_choose(column, source->rows, false, &finding->input);
    return status;
}
