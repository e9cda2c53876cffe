#include "io/tables/sample.h"

#include "base/memory.h"
#include "data/table/table.h"

enum { SAMPLE_RECORDS = 1000, VOTING_RECORDS = 200, PARSED_RECORDS = 10 };

static void find_commonest(struct sample *sample) {
    const size_t voters = MIN(sample->count, VOTING_RECORDS);
    sample->fields = 1;
    sample->agreeing = 0;
    for (size_t i = 0; i < voters; i++) {
        const size_t fields = sample->records[i].size.fields;
        size_t agreeing = 0;
        for (size_t j = i; fields > 1 && j < voters; j++)
            agreeing += sample->records[j].size.fields == fields;
        if (agreeing > sample->agreeing) {
            sample->fields = fields;
            sample->agreeing = agreeing;
        }
    }
}

static void split(struct span head, struct splitter splitter, size_t most, struct sample *sample) {
    sample->separator = splitter.separator;
    sample->count = 0;
    bool gap = false;
    for (const char *end; sample->count < most && (end = record_end(head, &splitter));) {
        const struct span text = {head.text, (size_t)(end - head.text)};
        struct record *record = &sample->records[sample->count];
        *record = (struct record){text, record_measure(text, splitter.separator), gap};
        if (record->size.extent > MAX_COLUMNS) /* it will be refused: a glance at it is enough */
            record->text.length = MAX_COLUMNS;
        gap = !record->size.filled;
        sample->count += !gap;
        span_skip(&head, text.length + 1);
    }
    find_commonest(sample);
}

static bool holds(const struct sample *sample, size_t record, const char *name) {
    double position;
    if (!is_given(name) ||
        (number_parse(span_of(name), false, &position) && position <= (double)sample->fields))
        return false;
    for (struct fields fields = sample_fields(sample, record); fields_left(&fields);)
        if (span_is(field_peek(fields_take(&fields)), name))
            return true;
    return false;
}

bool sample_holds_name(const struct sample *sample, size_t record,
                       const struct read_settings *settings) {
    const struct schema *schema = settings->schema;
    return holds(sample, record, settings->roles.target) ||
           (schema && schema->input_count &&
            (holds(sample, record, schema->inputs[0].name) ||
             holds(sample, record, schema->inputs[schema->input_count - 1].name)));
}

/* What a separator makes of the text. */
struct reading {
    char separator;
    size_t fields;
    double share;  /* of the records, that have so many fields */
    double values; /* numbers and dates in such a record */
    bool named;    /* the first record holds an expected name */
    bool at_edge;  /* the first or the last record has the separator */
};

static struct reading try_separator(struct span head, char separator,
                                    const struct read_settings *settings, struct sample *sample) {
    split(head, (struct splitter){.separator = separator}, VOTING_RECORDS, sample);
    if (!sample->agreeing)
        return (struct reading){0};
    size_t parsed = 0, values = 0;
    for (size_t i = sample->count; parsed < PARSED_RECORDS && i-- > (sample->agreeing > 1);) {
        if (sample->records[i].size.fields != sample->fields)
            continue;
        parsed++;
        for (struct fields fields = sample_fields(sample, i); fields_left(&fields);)
            values += cell_is_value(field_peek(fields_take(&fields)));
    }
    return (struct reading){separator,
                            sample->fields,
                            (double)sample->agreeing / (double)sample->count,
                            (double)values / (double)MAX(parsed, 1),
                            sample_holds_name(sample, 0, settings),
                            sample->records[0].size.fields > 1 ||
                                sample->records[sample->count - 1].size.fields > 1};
}

/* Spaces are common within fields, so against another separator they must show more values. */
static bool spaces_win(struct reading spaces, struct reading best) {
    if (best.share < 0.5)
        return spaces.share > 0.5 && (spaces.values > 0 || spaces.named);
    if (spaces.share < best.share)
        return false;
    return spaces.named ||
           (spaces.values >= best.values + 1.5 &&
            (spaces.share > best.share || spaces.values * 2 > (double)spaces.fields));
}

/* The one on which most records agree. A tie goes to the one that gives more columns, unless
 * those come from cutting numbers at their decimal commas. */
static char detect_separator(struct span head, const struct read_settings *settings, bool labels,
                             struct sample *sample) {
    struct reading best = {.separator = '\n'};
    for (const char *candidate = "\t;|,"; *candidate; candidate++) {
        const struct reading own = try_separator(head, *candidate, settings, sample);
        if ((own.share >= 0.5 || own.at_edge) &&
            (own.share > best.share ||
             (own.share == best.share && own.fields > best.fields && best.values == 0)))
            best = own;
    }
    if (!labels && !best.named && spaces_win(try_separator(head, ' ', settings, sample), best))
        return ' ';
    return best.separator;
}

static saep_status parse_separator(const char *text, char *separator, saep_error *error) {
    static const char *const names[][2] = {{"tab", "\t"},  {"\\t", "\t"},      {"space", " "},
                                           {"comma", ","}, {"semicolon", ";"}, {"pipe", "|"},
                                           {"auto", ""}};
    *separator = text[0];
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (span_is(span_of(text), names[i][0])) {
            *separator = names[i][1][0];
            return SAEP_OK;
        }
    }
    if (text[1] || (unsigned char)*text > '~' || is_digit(*text) || is_letter(*text) ||
        strchr("\".+-\r\n", *text))
        return FAIL(error, SAEP_BAD_USAGE,
                    "--separator '%.*s' must be one punctuation mark, \"tab\" or \"space\"",
                    SHOWN(text));
    return SAEP_OK;
}

/* Excel's "sep=;". */
static char take_declared_separator(struct span *head) {
    struct span rest = *head;
    span_take(&rest, "\"");
    if (!span_take(&rest, "sep=") || rest.length < 2 || !strchr(",;\t|:^~ ", *rest.text))
        return '\0';
    const char *end = memchr(rest.text, '\n', rest.length);
    if (!end)
        return '\0';
    span_skip(head, (size_t)(end + 1 - head->text));
    return *rest.text;
}

saep_status sample_take(struct span head, const struct read_settings *settings, bool sheet,
                        bool labels, struct sample *sample, saep_error *error) {
    char separator = sheet ? ',' : take_declared_separator(&head);
    *sample = (struct sample){.start = head.text, .records = NEW(struct record, SAMPLE_RECORDS)};
    if (!sample->records)
        return FAIL_MEMORY(error);
    if (!sheet && is_given(settings->separator) && strcmp(settings->separator, "auto") != 0)
        TRY(parse_separator(settings->separator, &separator, error));
    if (!separator)
        separator = detect_separator(head, settings, labels, sample);
    split(head, (struct splitter){.separator = separator, .fields = sheet ? SIZE_MAX : 0},
          SAMPLE_RECORDS, sample);
    for (size_t i = 0; i < sample->count; i++) {
        TRY(table_check_width(sample->records[i].size.extent, error));
        if (sheet)
            sample->fields = MAX(sample->fields, sample->records[i].size.fields);
    }
    for (size_t i = 0; sheet && i < sample->count; i++)
        sample->records[i].size.fields = sample->fields;
    if (sample->count)
        return SAEP_OK;
    return FAIL(error, SAEP_BAD_DATA, "%s",
                memchr(head.text, '"', head.length) ? "a quote in its first record is never closed"
                                                    : "it is empty: there is no header and no row");
}
