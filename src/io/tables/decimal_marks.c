#include "io/tables/decimal_marks.h"

#include "base/memory.h"
#include "data/table/names.h"
#include "io/tables/records.h"

#include <math.h>
#include <stdio.h>

enum {
    SETTLING_LEAD = 10, /* of cells that read only one way */
    FIRM = 3,           /* fewer cells may be slips */
    MOST_VOTING_WORDS = 1 << 16,
    PREVIEWED_RECORDS = 100
};

enum scale { ANY_SCALE, UNITS, THOUSANDS }; /* of 1,234 and 1.234 alike */

struct mark_evidence {
    size_t votes[2];            /* cells that are numbers only with a point; only with a comma */
    size_t bare;                /* cells such as 1.234 between commas, which need no deciding */
    size_t whole;               /* distinct cells such as 950 */
    char unsure[SPELLING_SIZE]; /* the first cell that reads both ways */
    bool marked, dotted;        /* some number has a mark; has a point */
    bool input, trained_comma;  /* of a number that the model reads */
    enum scale scale;
    bool input_comma, mixed; /* how its unsure cells read alone; they differ in that */
};

static bool is_settled(const struct mark_evidence *column) {
    const size_t point = column->votes[0] + (column->votes[1] ? 0 : column->bare);
    return MAX(point, column->votes[1]) >= MIN(point, column->votes[1]) + SETTLING_LEAD;
}

/* By the least and the largest training value. A largest one that is whole and not round suggests
 * that all were whole. */
static enum scale scale_of(const struct input *input) {
    const double low = input->low + input->conversion.origin,
                 high = input->high + input->conversion.origin;
    if (low < high && low > -500 && high < 500)
        return UNITS;
    const bool whole = low == floor(low) && high == floor(high) && fmod(high, 5) != 0 && high < 1e6;
    return low < high && (low > 500 || (high > 1000 && whole)) ? THOUSANDS : ANY_SCALE;
}

/* Whether an input's unsure cell with this mark is read with a decimal comma. */
static bool reads_comma(const struct decimal_marks *marks, const struct mark_evidence *column,
                        int mark) {
    const char separator = marks->batch->separator;
    if (separator == ',' && mark == MARK_POINT && !marks->batch->pad)
        return false;
    if (column->scale != ANY_SCALE)
        return (column->scale == UNITS) == (mark == MARK_COMMA);
    return column->trained_comma || (separator == ';' && mark == MARK_COMMA);
}

static void count_cell(const struct decimal_marks *marks, struct mark_evidence *column,
                       struct span cell, bool bare) {
    const bool point = memchr(cell.text, '.', cell.length);
    struct decimal_votes votes = {0};
    if (!(point || memchr(cell.text, ',', cell.length)) || !number_vote(cell, &votes))
        return;
    column->marked = true;
    column->dotted |= point;
    column->votes[0] += votes.point;
    column->votes[1] += votes.comma;
    column->bare += bare && votes.unsure.length;
    if (!votes.unsure.length || (bare && !column->input))
        return;
    const bool comma = reads_comma(marks, column, point ? MARK_POINT : MARK_COMMA);
    column->mixed |= *column->unsure && comma != column->input_comma;
    column->input_comma = comma;
    if (!*column->unsure)
        (void)snprintf(column->unsure, SPELLING_SIZE, "%.*s", span_shown(cell), cell.text);
}

/* Columns that training spelled with different marks say nothing about each other. */
struct majorities {
    size_t columns[2][2]; /* by the trained mark, then by the mark that they show */
};

static struct majorities count_columns(const struct decimal_marks *marks) {
    struct majorities all = {0};
    for (size_t i = 0; i < marks->reader->table.column_count; i++) {
        const struct mark_evidence *column = &marks->columns[i];
        all.columns[column->trained_comma][0] += column->votes[0] > column->votes[1];
        all.columns[column->trained_comma][1] += column->votes[1] > column->votes[0];
    }
    return all;
}

/* Sets `*guessed` where the cells do not bear the choice out. */
static bool has_comma(const struct decimal_marks *marks, const struct mark_evidence *column,
                      const struct majorities *all, bool *guessed) {
    const enum decimal_mark given = marks->reader->settings->decimal;
    const size_t *others = all->columns[column->trained_comma];
    const bool comma = strchr(column->unsure, ',');
    if (marks->batch->pad && !column->marked) /* a sheet's stored numbers */
        return false;
    if (given != DECIMAL_DETECT)
        return given == DECIMAL_COMMA;
    if (column->input && *column->unsure) {
        *guessed = column->votes[!column->input_comma] > column->votes[column->input_comma];
        return column->input_comma;
    }
    if (column->votes[0] != column->votes[1])
        return column->votes[1] > column->votes[0];
    if (column->bare || (marks->batch->separator == ',' && !*column->unsure))
        return false;
    if (others[0] != others[1])
        return others[1] > others[0];
    if (*column->unsure && column->whole >= FIRM) /* beside 950, 1.234 is a thousand and more */
        return !comma;
    *guessed = *column->unsure && (comma || marks->batch->separator == ';');
    return comma && marks->batch->separator == ';';
}

static unsigned char marks_to_watch(const struct decimal_marks *marks, size_t index) {
    const struct mark_evidence *evidence = &marks->columns[index];
    const struct column *column = &marks->reader->table.columns[index];
    if (column->skipped)
        return 0;
    if (marks->reader->settings->decimal != DECIMAL_DETECT)
        return marks->batch->pad && !evidence->marked ? MARK_POINT | MARK_COMMA : 0;
    if (column->as_text && !evidence->input) /* its words are counted at the end */
        return 0;
    if (!is_settled(evidence))
        return MARK_POINT | MARK_COMMA;
    if (!evidence->input) /* a model must remember points that group thousands */
        return column->decimal_comma && !evidence->dotted ? MARK_POINT : 0;
    return (unsigned char)(MARK_POINT *
                               (reads_comma(marks, evidence, MARK_POINT) != column->decimal_comma) |
                           MARK_COMMA *
                               (reads_comma(marks, evidence, MARK_COMMA) != column->decimal_comma));
}

static void decide(struct decimal_marks *marks) {
    const struct majorities all = count_columns(marks);
    for (size_t i = 0; i < marks->reader->table.column_count; i++) {
        bool guessed;
        marks->reader->table.columns[i].decimal_comma =
            has_comma(marks, &marks->columns[i], &all, &guessed);
        marks->watched[i] = marks_to_watch(marks, i);
    }
}

saep_status decimal_marks_start(struct decimal_marks *marks, struct table_reader *reader,
                                const struct batch *batch, saep_error *error) {
    const struct schema *schema = reader->settings->schema;
    const size_t width = reader->table.column_count, count = schema ? schema->input_count : 0;
    *marks = (struct decimal_marks){reader, batch, NEW(struct mark_evidence, width),
                                    .watched = NEW(unsigned char, width)};
    OWNED struct column **inputs = NEW(struct column *, count);
    SCOPED(name_index_free) struct name_index index = {0};
    if (!marks->columns || !marks->watched || !inputs)
        return FAIL_MEMORY(error);
    if (schema) {
        TRY(name_index_build(&reader->table, &index, error));
        TRY(name_index_match(&index, schema, inputs, error));
    }
    for (size_t i = 0; i < count; i++)
        if (inputs[i] && input_features(&schema->inputs[i]) == FEATURES_KNOTS)
            marks->columns[inputs[i] - reader->table.columns] =
                (struct mark_evidence){.input = true,
                                       .trained_comma = schema->inputs[i].decimal_comma,
                                       .scale = scale_of(&schema->inputs[i])};
    decide(marks);
    return SAEP_OK;
}

static void count_record(struct decimal_marks *marks, struct span record) {
    const struct batch *batch = marks->batch;
    struct fields fields = fields_of(record, batch->separator);
    for (size_t i = 0; i < marks->reader->table.column_count && fields_left(&fields); i++) {
        const struct span field = fields_take(&fields);
        struct mark_evidence *column = &marks->columns[i];
        const bool bare = batch->separator == ',' && *field.text != '"';
        if (!marks->watched[i] || (bare && batch->pad))
            continue;
        count_cell(marks, column, field_peek(field), bare);
        if (is_settled(column)) {
            bool guessed;
            marks->reader->table.columns[i].decimal_comma =
                has_comma(marks, column, &(struct majorities){0}, &guessed);
            marks->watched[i] = marks_to_watch(marks, i);
        }
    }
}

void decimal_marks_preview(struct decimal_marks *marks) {
    marks->counted = 0;
    if (marks->begun)
        return;
    marks->begun = true;
    while (marks->counted < MIN(marks->batch->count, PREVIEWED_RECORDS))
        count_record(marks, marks->batch->records[marks->counted++]);
    decide(marks);
}

/* Only the first `rows` are stored for good. */
static saep_status keep_as_text(struct column *column, size_t rows, saep_error *error) {
    if (column->as_text)
        return SAEP_OK;
    column->rows = rows;
    const struct column *words = column;
    struct column copy;
    TRY(column_as_words(&words, &copy, error));
    copy.name = column->name;
    copy.unnamed = column->unnamed;
    column->name = NULL;
    column_free(column);
    *column = copy;
    return SAEP_OK;
}

static bool is_contradicted(const struct decimal_marks *marks, const struct mark_evidence *column,
                            const struct majorities *all) {
    const bool comma = column->input_comma;
    const size_t *others = all->columns[column->trained_comma];
    if (column->mixed)
        return true;
    if (column->votes[0] || column->votes[1])
        return column->votes[!comma] >= column->votes[comma] + FIRM;
    return marks->batch->separator != ',' && others[!comma] && !others[comma];
}

saep_status decimal_marks_review(struct decimal_marks *marks, saep_error *error) {
    const struct batch *batch = marks->batch;
    while (marks->counted < batch->count &&
           batch_saw_watched_mark(batch, marks->reader->table.column_count))
        count_record(marks, batch->records[marks->counted++]);
    const struct majorities all = count_columns(marks);
    for (size_t i = 0; i < marks->reader->table.column_count; i++) {
        const struct mark_evidence *evidence = &marks->columns[i];
        struct column *column = &marks->reader->table.columns[i];
        if (!*evidence->unsure || marks->reader->settings->decimal != DECIMAL_DETECT)
            continue;
        if (evidence->input && is_contradicted(marks, evidence, &all))
            return FAIL(error, SAEP_BAD_DATA,
                        "column '%.*s' is ambiguous: the model reads '%s' with a decimal %s, but "
                        "other cells have the other mark; give --decimal point or comma",
                        SHOWN(column->name), evidence->unsure,
                        evidence->input_comma ? "comma" : "point");
        if (!evidence->input && !is_settled(evidence))
            TRY(keep_as_text(column, marks->reader->table.rows, error));
    }
    decide(marks);
    return SAEP_OK;
}

static void count_words(const struct decimal_marks *marks, const struct column *column,
                        struct mark_evidence *evidence) {
    for (size_t word = 0; word < MIN(column->words.count, MOST_VOTING_WORDS); word++) {
        const struct span text = span_trim(span_of(words_text(&column->words, word)));
        if (is_settled(evidence))
            break;
        evidence->whole += text.length <= 3 && strspn(text.text, "0123456789") == text.length;
        if (!marks->batch->pad || evidence->marked || memchr(text.text, ',', text.length))
            count_cell(marks, evidence, text,
                       marks->batch->separator == ',' && !marks->batch->pad &&
                           !memchr(text.text, ',', text.length));
    }
}

/* Cells with the other mark than their column's are words in it. */
static bool has_both_marks(const struct column *column) {
    struct decimal_votes votes = {0};
    for (size_t word = 0; !column->as_text && word < column->words.count; word++)
        number_vote(span_of(words_text(&column->words, word)), &votes);
    return (column->decimal_comma ? votes.point : votes.comma) >= SETTLING_LEAD;
}

void decimal_marks_finish(struct decimal_marks *marks) {
    struct table *table = &marks->reader->table;
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].as_text && !marks->columns[i].input)
            count_words(marks, &table->columns[i], &marks->columns[i]);
    const struct majorities all = count_columns(marks);
    for (size_t i = 0, doubts = 0; i < table->column_count; i++) {
        struct column *column = &table->columns[i];
        const struct mark_evidence *evidence = &marks->columns[i];
        bool guessed = false;
        column->decimal_comma = has_comma(marks, evidence, &all, &guessed);
        column->customary = marks->batch->separator == ';' && !evidence->dotted;
        const char *mark = column->decimal_comma ? "comma" : "point";
        if (guessed && !doubts++)
            run_say(marks->reader->run, SAEP_EVENT_WARNING,
                    "column '%.*s' is ambiguous: '%s' was read with a decimal %s; give --decimal "
                    "point or comma",
                    SHOWN(column->name), evidence->unsure, mark);
        else if (!marks->batch->pad && has_both_marks(column) && !doubts++)
            run_say(marks->reader->run, SAEP_EVENT_WARNING,
                    "column '%.*s' has both decimal marks; any value such as 1,234 or 1.234 was "
                    "read with a decimal %s",
                    SHOWN(column->name), mark);
    }
}

void decimal_marks_free(struct decimal_marks *marks) {
    free(marks->columns);
    free(marks->watched);
}
