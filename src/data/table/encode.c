#include "data/table/encode.h"

#include "base/memory.h"
#include "data/cells/personal.h"
#include "data/table/answers.h"
#include "data/table/conversion.h"

#include <math.h>
#include <stdio.h>

enum { EXAMPLE_SIZE = 64, MOST_WARNINGS = 10, LISTED_BYTES = 600 };

/* Rows that must all be empty before that is news, for a column that was full and one that was not.
 */
enum { EMPTY_ROWS = 5, EMPTY_SPARSE_ROWS = 300 };
enum { FAR_DAYS = 3650 }; /* later dates are what a model is for */

struct tally {
    size_t unusable, infinite;
    size_t rows, present, far; /* counted only for a finished model */
    char example[EXAMPLE_SIZE];
    char unsure[EXAMPLE_SIZE],
        contrary[EXAMPLE_SIZE]; /* dates: both ways, and only the other way */
    bool confirmed;             /* some date reads only in the order chosen */
    struct matcher levels;      /* built at the first word that is no level */
};

static void remember(char example[EXAMPLE_SIZE], const char *text) {
    if (!*example)
        (void)snprintf(example, EXAMPLE_SIZE, "%.*s",
                       SHOWN(text_is_personal(text) ? "(personal data)" : text));
}

static saep_status refuse_missing(const struct table_encoder *encoder,
                                  const struct name_index *index, saep_error *error) {
    struct listing missing = {0};
    const char *first = NULL;
    for (size_t i = 0; i < encoder->schema->input_count; i++) {
        if (encoder->columns[i])
            continue;
        first = first ? first : encoder->schema->inputs[i].name;
        listing_add(&missing, encoder->schema->inputs[i].name, LISTED_BYTES);
    }
    saep_status status = first ? SAEP_BAD_DATA : SAEP_OK;
    if (first && index->table->headless)
        error_set(error, status,
                  "the data has %zu unnamed column%s, but the model reads %zu; add a header that "
                  "names %s",
                  index->table->column_count, plural(index->table->column_count),
                  encoder->schema->input_count, listing_text(&missing));
    else if (missing.count > 1)
        error_set(error, status, "%zu columns that the model reads are missing: %s", missing.count,
                  listing_text(&missing));
    else if (first)
        status = name_index_refuse(index, "missing input", first, status, error);
    buffer_free(&missing.text);
    return status;
}

saep_status table_encoder_start(struct table_encoder *encoder, struct name_index *index,
                                const struct schema *schema, const struct roles *roles,
                                saep_error *error) {
    struct column **columns = NEW(struct column *, schema->input_count);
    *encoder = (struct table_encoder){schema, roles->date_order, (const struct column **)columns,
                                      NEW(struct tally, schema->input_count)};
    if (!columns || !encoder->tallies)
        return FAIL_MEMORY(error);
    TRY(name_index_match(index, schema, columns, error));
    return refuse_missing(encoder, index, error);
}

static bool reads_day_first(const struct table_encoder *encoder, size_t input) {
    return encoder->date_order == DATES_DETECT ? encoder->schema->inputs[input].day_first
                                               : encoder->date_order == DATES_DAY_FIRST;
}

static double date_value(struct span word, bool day_first, struct tally *tally) {
    struct date_readings readings;
    if (!date_parse(word, &readings))
        return NAN;
    if (isnan(day_first ? readings.day_first : readings.month_first))
        remember(tally->contrary, word.text);
    else if (isnan(day_first ? readings.month_first : readings.day_first))
        tally->confirmed = true;
    else if (readings.day_first != readings.month_first)
        remember(tally->unsure, word.text);
    return date_choose(readings, day_first);
}

/* One spelling of a word in any case, of a whole number (501 for 00501), and of yes or no. */
static const char *plain_level(const struct input *input, const char *text, bool decimal_comma,
                               char spare[SPELLING_SIZE]) {
    bool question = input->level_count <= 2;
    for (size_t i = 0; question && i < input->level_count; i++)
        question = span_truth(span_of(input->levels[i]), true) >= 0;
    const int truth = question ? span_truth(span_of(text), true) : -1;
    double value;
    if (truth >= 0)
        return truth ? "1" : "0";
    if (number_parse(span_of(text), decimal_comma, &value) && value == floor(value) &&
        fabs(value) < LONGEST_INTEGER)
        return number_spell(value, false, spare);
    const size_t length = strlen(text);
    if (length < 2 || length >= SPELLING_SIZE) /* "a" and "A" are letters of an alphabet */
        return text;
    for (size_t i = 0; i <= length; i++)
        spare[i] = lower_case(text[i]);
    return spare;
}

static bool level_value(const struct input *input, const char *text, bool decimal_comma,
                        struct tally *tally, float *value) {
    char spare[SPELLING_SIZE];
    long level = input_find_level(input, text);
    if (level < 0) {
        for (size_t i = tally->levels.keys.count ? 0 : input->level_count; i > 0; i--)
            if (!matcher_add(&tally->levels, plain_level(input, input->levels[i - 1], false, spare),
                             i - 1))
                return false;
        const uint32_t found =
            matcher_find(&tally->levels, plain_level(input, text, decimal_comma, spare));
        level = found == NO_WORD ? -1 : (long)found;
    }
    *value = level < 0 ? NAN : (float)level;
    return true;
}

struct meaning {
    float value;
    bool missing; /* rather than unusable: a verbatim "NA" */
};

/* What each of the column's words stands for. */
static bool read_words(struct table_encoder *encoder, size_t index, const struct column *column,
                       struct meaning *meanings) {
    const struct input *input = &encoder->schema->inputs[index];
    struct tally *tally = &encoder->tallies[index];
    struct buffer trimmed = {0};
    bool read = true;
    for (size_t word = 0; read && word < column->words.count; word++) {
        struct span text = span_of(words_text(&column->words, word));
        if (column->verbatim) {
            text = span_trim(text);
            trimmed.length = 0;
            buffer_add(&trimmed, text.text, text.length);
            text.text = trimmed.bytes;
        }
        meanings[word] = (struct meaning){NAN, false};
        if (trimmed.failed)
            read = false;
        else if (input->kind == INPUT_CATEGORY)
            read =
                level_value(input, text.text, column->decimal_comma, tally, &meanings[word].value);
        else if (input->kind == INPUT_DATE)
            meanings[word].value =
                (float)(date_value(text, reads_day_first(encoder, index), tally) -
                        input->conversion.origin);
        else
            meanings[word].value = (float)convert_word(column, word, input->conversion);
        meanings[word].missing = read && span_is_missing(text);
    }
    buffer_free(&trimmed);
    return read;
}

/* Whether the column's own array already is what the data set needs. */
static bool can_borrow(const struct column *column, const struct meaning *meanings,
                       struct selection rows) {
    if (rows.kept || !column->numbers)
        return false;
    for (size_t word = 0; word < column->words.count; word++)
        if (!isnan(meanings[word].value))
            return false;
    struct survey survey = {0};
    survey_floats(column->numbers, rows.count, &survey);
    return !survey.infinite;
}

/* With no `values`, only counts. */
static void fill_values(const struct column *column, const struct input *input,
                        const struct meaning *meanings, struct selection rows, struct tally *tally,
                        float *values) {
    const long na = input_find_level(input, "NA");
    for (size_t i = 0; i < rows.count; i++) {
        const size_t row = selected(rows, i);
        const uint32_t code = column_word(column, row);
        float value = (float)(column_number(column, row) - input->conversion.origin);
        if (na >= 0 && column_was_na(column, row))
            value = (float)na;
        if (code != NO_WORD) {
            value = meanings[code].value;
            if (isnan(value) && !meanings[code].missing && !tally->unusable++)
                remember(tally->example, words_text(&column->words, code));
        }
        tally->infinite += isinf(value) != 0;
        if (values)
            values[i] = isinf(value) ? NAN : value;
    }
}

/* Far is beyond the training range by more than its width. */
static void count_present(const struct input *input, const float *values, size_t rows,
                          struct tally *tally) {
    const double width = (double)input->high - input->low;
    const double margin = input->kind == INPUT_DATE ? MAX(width, FAR_DAYS)
                          : width > 0               ? width
                                                    : INFINITY;
    const float low = (float)(input->low - margin), high = (float)(input->high + margin);
    size_t present = 0, far = 0;
    for (size_t row = 0; row < rows; row++) {
        present += !isnan(values[row]);
        far += (values[row] < low) | (values[row] > high);
    }
    tally->rows += rows;
    tally->present += present;
    tally->far += far;
}

struct filling {
    struct table_encoder *encoder;
    struct selection rows;
    const float **columns; /* one that stays NULL ran out of memory */
    void **owned;
};

static void fill_column(void *context, size_t index) {
    const struct filling *filling = context;
    struct table_encoder *encoder = filling->encoder;
    const struct column *column = encoder->columns[index];
    const struct input *input = &encoder->schema->inputs[index];
    struct column spare = {0};
    if (input->kind != INPUT_NUMBER && column_as_words(&column, &spare, NULL) != SAEP_OK)
        return;
    struct meaning *meanings = NEW(struct meaning, column->words.count);
    if (meanings && read_words(encoder, index, column, meanings)) {
        const bool borrow =
            input->conversion.origin == 0 && can_borrow(column, meanings, filling->rows);
        float *values = borrow ? NULL : NEW(float, filling->rows.count);
        filling->owned[index] = values;
        filling->columns[index] = borrow ? column->numbers : values;
        if (values || (borrow && column->codes))
            fill_values(column, input, meanings, filling->rows, &encoder->tallies[index], values);
        if (input->used && filling->columns[index])
            count_present(input, filling->columns[index], filling->rows.count,
                          &encoder->tallies[index]);
    }
    free(meanings);
    column_free(&spare);
}

saep_status table_encoder_fill(struct table_encoder *encoder, struct selection rows,
                               struct run *run, struct dataset *dataset, saep_error *error) {
    const size_t count = encoder->schema->input_count;
    dataset->rows = rows.count;
    dataset->columns = dataset_allocate(dataset, count, sizeof *dataset->columns);
    struct filling filling = {encoder, rows, dataset->columns, dataset_adopt(dataset, count)};
    if (!filling.columns || !filling.owned)
        return FAIL_MEMORY(error);
    run_each(run, count, fill_column, &filling);
    for (size_t i = 0; i < count; i++)
        if (!dataset->columns[i])
            return FAIL_MEMORY(error);
    return SAEP_OK;
}

static void report_input(const struct table_encoder *encoder, size_t index, bool fitting,
                         struct run *run) {
    const struct input *input = &encoder->schema->inputs[index];
    const struct tally *tally = &encoder->tallies[index];
    const size_t cells = tally->unusable;
    if (cells && input->kind != INPUT_CATEGORY)
        run_say(run, SAEP_EVENT_WARNING,
                "column '%.*s': %zu value%s not %s, such as '%s', taken as missing",
                SHOWN(input->name), cells, cells == 1 ? " that is" : "s that are",
                input->kind == INPUT_DATE ? "a date" : "a number", tally->example);
    else if (cells)
        run_say(run, fitting ? SAEP_EVENT_NOTE : SAEP_EVENT_WARNING,
                "column '%.*s': %zu row%s with a category %s, such as '%s', taken as missing",
                SHOWN(input->name), cells, plural(cells),
                fitting ? "too rare to learn" : "unseen or rare in training", tally->example);
    if (tally->infinite)
        run_say(run, SAEP_EVENT_WARNING,
                "column '%.*s': %zu value%s infinite or beyond float32, taken as missing",
                SHOWN(input->name), tally->infinite, plural(tally->infinite));
    if (*tally->contrary && *tally->unsure)
        run_say(run, SAEP_EVENT_WARNING,
                "column '%.*s': '%s' was read %s first, but '%s' cannot be; give --date-order "
                "day-first or month-first",
                SHOWN(input->name), tally->unsure,
                reads_day_first(encoder, index) ? "day" : "month", tally->contrary);
}

static void report_drift(const struct table_encoder *encoder, struct run *run) {
    struct listing empty = {0}, far = {0};
    for (size_t i = 0; i < encoder->schema->input_count; i++) {
        const struct input *input = &encoder->schema->inputs[i];
        const struct tally *tally = &encoder->tallies[i];
        if (!tally->present && !tally->unusable && !tally->infinite &&
            tally->rows >= (input->often_missing ? EMPTY_SPARSE_ROWS : EMPTY_ROWS))
            listing_add(&empty, input->name, LISTED_BYTES);
        if (tally->far * 4 > tally->present)
            listing_add(&far, input->name, LISTED_BYTES);
    }
    if (empty.count)
        run_say(run, SAEP_EVENT_WARNING, "empty in every row, though not in training: %s",
                listing_text(&empty));
    if (far.count)
        run_say(run, SAEP_EVENT_WARNING,
                "far outside the range seen in training, perhaps in another unit: %s",
                listing_text(&far));
    buffer_free(&empty.text);
    buffer_free(&far.text);
}

void table_encoder_report(const struct table_encoder *encoder, bool fitting, struct run *run) {
    report_drift(encoder, run);
    size_t troubled = 0;
    for (size_t i = 0; i < encoder->schema->input_count; i++) {
        const struct tally *tally = &encoder->tallies[i];
        /* The model knows month first only as the custom, not as a fact of its training. */
        if (!fitting && *tally->unsure && !*tally->contrary && !tally->confirmed &&
            encoder->date_order == DATES_DETECT && !reads_day_first(encoder, i))
            run_say(run, SAEP_EVENT_WARNING,
                    "column '%.*s' is ambiguous: '%s' was read month first; give --date-order "
                    "day-first or month-first",
                    SHOWN(encoder->schema->inputs[i].name), tally->unsure);
        if ((tally->unusable || tally->infinite || (*tally->contrary && *tally->unsure)) &&
            ++troubled <= MOST_WARNINGS)
            report_input(encoder, i, fitting, run);
    }
    if (troubled > MOST_WARNINGS)
        run_say(run, SAEP_EVENT_WARNING, "%zu more columns have values that were taken as missing",
                troubled - MOST_WARNINGS);
}

void table_encoder_free(struct table_encoder *encoder) {
    for (size_t i = 0; encoder->tallies && i < encoder->schema->input_count; i++)
        matcher_free(&encoder->tallies[i].levels);
    free(encoder->tallies);
    free(encoder->columns);
    *encoder = (struct table_encoder){0};
}

static saep_status encode_answers(struct name_index *index, const struct schema *schema,
                                  const struct roles *roles, enum purpose purpose, struct run *run,
                                  struct dataset *dataset, struct selection *rows,
                                  saep_error *error) {
    struct cast cast;
    TRY(cast_resolve(index, roles, schema, &cast, error));
    answers_say_unlabelled(run, index->table->unlabelled);
    TRY(cast_select(&cast, run, dataset, rows, error));
    TRY(answers_encode_rows(cast.target, schema, roles, purpose, run, dataset, rows, error));
    return cast_encode(&cast, *rows, roles, run, dataset, error);
}

saep_status table_encode(const struct table *table, const struct schema *schema,
                         const struct roles *roles, enum purpose purpose, struct run *run,
                         struct dataset *dataset, saep_error *error) {
    struct name_index index;
    struct table_encoder encoder = {0};
    struct selection rows = {NULL, table->rows};
    saep_status status = name_index_build(table, &index, error);
    if (status == SAEP_OK)
        status = table_encoder_start(&encoder, &index, schema, roles, error);
    if (status == SAEP_OK && purpose != FOR_PREDICTION)
        status = encode_answers(&index, schema, roles, purpose, run, dataset, &rows, error);
    if (status == SAEP_OK)
        status = table_encoder_fill(&encoder, rows, run, dataset, error);
    if (status == SAEP_OK)
        table_encoder_report(&encoder, false, run);
    table_encoder_free(&encoder);
    name_index_free(&index);
    return status;
}
