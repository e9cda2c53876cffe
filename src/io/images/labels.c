#include "io/images/labels.h"

#include "base/memory.h"
#include "data/images/pictures.h"

#define NONE SIZE_MAX
#define SEVERAL (SIZE_MAX - 1)

/* The row that names a picture, and how many bytes of its path it gives. */
struct match {
    size_t row, length;
    size_t rival; /* another row that names it as well, or NONE */
};

/* The test part's pictures are numbered after the first part's. */
struct join {
    const struct table *table;
    struct raw *parts[2];
    size_t first_count, count;
    struct words spellings; /* each path and its tails, with and without the extension */
    size_t *pictures;       /* for each spelling; or SEVERAL */
    size_t capacity;
    struct match *matches; /* for each picture */
    struct buffer text;
};

static bool is_number(struct span text) {
    size_t digits = 0;
    while (digits < text.length && is_digit(text.text[digits]))
        digits++;
    return digits == text.length;
}

/* A spreadsheet turns the id 0042 into 42. */
static struct span without_zeros(struct span text) {
    while (text.length > 1 && *text.text == '0' && is_number(text))
        span_skip(&text, 1);
    return text;
}

static struct span stem_of(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && !strchr(dot, '/') ? (struct span){path, (size_t)(dot - path)} : span_of(path);
}

static const char *next_tail(const char *path) {
    const char *slash = strchr(path, '/');
    return slash ? slash + 1 : NULL;
}

/* Where both parts have a "1.png", that name alone is the first part's. */
static bool add_spelling(struct join *join, struct span text, size_t picture) {
    const size_t before = join->spellings.count;
    text = without_zeros(text);
    const uint32_t word = words_add(&join->spellings, text.text, text.length);
    if (word == NO_WORD ||
        !memory_reserve(&join->pictures, &join->capacity, word + 1, sizeof *join->pictures))
        return false;
    size_t *owner = &join->pictures[word];
    if (word == before)
        *owner = picture;
    else if (*owner != picture && (*owner < join->first_count) == (picture < join->first_count))
        *owner = SEVERAL;
    return true;
}

static bool add_spellings(struct join *join) {
    for (size_t i = 0; i < join->count; i++) {
        const struct raw *part = join->parts[i >= join->first_count];
        size_t length = strlen(part->name);
        while (length > 0 && part->name[length - 1] == '/')
            length--;
        join->text.length = 0;
        buffer_print(&join->text, "%.*s/%s", (int)length, part->name,
                     part->pictures->names[i < join->first_count ? i : i - join->first_count]);
        for (const char *tail = join->text.bytes; tail; tail = next_tail(tail))
            if (join->text.failed || !add_spelling(join, span_of(tail), i) ||
                !add_spelling(join, stem_of(tail), i))
                return false;
    }
    return !join->text.failed;
}

/* By the longest tail of the cell that is known, as it may come from another machine. A stray
 * extension is passed over, but "2.5" does not name "2.png". */
static size_t find_picture(struct join *join, const char *cell, size_t *length) {
    join->text.length = 0;
    buffer_text(&join->text, cell);
    for (char *at = join->text.bytes; at && (at = strchr(at, '\\'));)
        *at = '/';
    for (const char *tail = join->text.bytes; tail; tail = next_tail(tail)) {
        const struct span stem = stem_of(tail);
        const bool has_extension = tail[stem.length] && is_letter(tail[stem.length + 1]);
        for (int shortened = 0; shortened <= has_extension; shortened++) {
            const struct span text = without_zeros(shortened ? stem : span_of(tail));
            const uint32_t word = words_find(&join->spellings, text.text, text.length);
            *length = text.length;
            if (word != NO_WORD)
                return join->pictures[word];
        }
    }
    return NONE;
}

struct tally {
    size_t pictures, rows, ambiguous;
    size_t example; /* of an ambiguous row */
    bool numbers;   /* every cell that names a picture is one */
};

static struct tally match_column(struct join *join, const struct column *column) {
    struct tally tally = {.numbers = true};
    for (size_t i = 0; i < join->count; i++)
        join->matches[i] = (struct match){NONE, 0, NONE};
    for (size_t row = 0; row < join->table->rows; row++) {
        char spare[SPELLING_SIZE];
        size_t length = 0;
        const char *cell = column_text(column, row, spare);
        const size_t picture = *cell ? find_picture(join, cell, &length) : NONE;
        if (picture == NONE)
            continue;
        tally.rows++;
        tally.numbers &= is_number(span_of(cell));
        if (picture == SEVERAL) {
            tally.example = tally.ambiguous++ ? tally.example : row;
            continue;
        }
        struct match *match = &join->matches[picture];
        tally.pictures += match->row == NONE;
        if (length > match->length)
            *match = (struct match){row, length, NONE};
        else if (length == match->length)
            match->rival = row;
    }
    return tally;
}

static const char *title_of(const struct table *table, const struct column *column,
                            char spare[SPELLING_SIZE]) {
    if (table->headless)
        return column_text(column, 0, spare);
    return column->unnamed ? "" : column->name;
}

static bool is_target(const struct table *table, const struct column *column, const char *target) {
    char spare[SPELLING_SIZE];
    return is_given(target) && (span_is(span_of(column->name), target) ||
                                span_is(span_of(title_of(table, column, spare)), target));
}

/* Numbers may name pictures by chance, but labels repeat and a row index has no title. */
static const struct column *find_key(struct join *join, const char *target, bool *is_key) {
    const struct table *table = join->table;
    const struct column *key = NULL;
    size_t best = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        char spare[SPELLING_SIZE];
        const struct column *column = &table->columns[i];
        const struct tally tally = match_column(join, column);
        const size_t named = tally.pictures + (tally.numbers ? 0 : tally.ambiguous);
        const bool index = i == 0 && tally.numbers && !*title_of(table, column, spare);
        const bool names = !is_target(table, column, target) && !index &&
                           2 * named >= MIN(table->rows, join->first_count) &&
                           (!tally.numbers || 10 * named >= 9 * tally.rows);
        const size_t score = named + (tally.numbers ? 0 : join->count);
        is_key[i] = index || (names && !tally.numbers);
        if (names && score > best) {
            best = score;
            key = column;
        }
    }
    return key;
}

static saep_status find_labels(const struct table *table, const char *target, const bool *is_key,
                               const struct column **labels, saep_error *error) {
    size_t found = 0;
    for (size_t i = 0; i < table->column_count; i++)
        if (is_given(target) ? is_target(table, &table->columns[i], target) : !is_key[i])
            *labels = found++ ? *labels : &table->columns[i];
    if (found == 1 || (found && is_given(target)))
        return SAEP_OK;
    if (is_given(target))
        return FAIL(error, SAEP_BAD_USAGE, "--target: there is no column '%.*s'", SHOWN(target));
    return FAIL(error, SAEP_BAD_USAGE, "say with --target which column holds the labels");
}

static saep_status give_labels(const struct join *join, const struct column *labels, int part,
                               struct run *run, saep_error *error) {
    struct raw *raw = join->parts[part];
    const struct match *matches = join->matches + (part ? join->first_count : 0);
    size_t named = 0;
    char spare[SPELLING_SIZE], other[SPELLING_SIZE];
    for (size_t i = 0; i < raw_rows(raw); i++) {
        named += matches[i].row != NONE;
        if (matches[i].rival != NONE && strcmp(column_text(labels, matches[i].row, spare),
                                               column_text(labels, matches[i].rival, other)) != 0)
            return FAIL(error, SAEP_BAD_DATA, "%s has two labels; keep one row for each picture",
                        raw->pictures->names[i]);
    }
    if (part && !named && raw->pictures->label_count < 2) {
        run_say(run, SAEP_EVENT_NOTE, "%s: the test part has no labels, so only predict uses it",
                raw->name);
        raw_free(raw);
    }
    if (part && !named)
        return SAEP_OK;
    struct column column = {.as_text = labels->as_text,
                            .verbatim = labels->verbatim,
                            .categorical = labels->categorical,
                            .decimal_comma = labels->decimal_comma};
    bool added = true;
    for (size_t i = 0; added && i < raw_rows(raw); i++) {
        const char *text = matches[i].row == NONE ? "" : column_text(labels, matches[i].row, spare);
        added = *text ? column_add_text(&column, text, strlen(text)) : column_add_missing(&column);
    }
    if (added)
        return raw_set_labels(raw, &column, error);
    column_free(&column);
    return FAIL_MEMORY(error);
}

static saep_status join_by(struct join *join, const struct column *key, const struct column *labels,
                           struct run *run, saep_error *error) {
    char spare[SPELLING_SIZE];
    const struct tally tally = match_column(join, key);
    TRY(buffer_status(&join->text, error));
    if (tally.ambiguous)
        return FAIL(error, SAEP_BAD_DATA,
                    "'%s' names several pictures; give it with its folder and extension",
                    column_text(key, tally.example, spare));
    run_say(run, SAEP_EVENT_NOTE, "joined the labels by file name, to %zu of %zu pictures",
            tally.pictures, join->count);
    TRY(give_labels(join, labels, 0, run, error));
    return join->count > join->first_count ? give_labels(join, labels, 1, run, error) : SAEP_OK;
}

saep_status picture_labels_join(const struct table *table, const char *target, struct run *run,
                                struct raw *raw, struct raw *test, bool *joined,
                                saep_error *error) {
    *joined = false;
    if (!raw->pictures || !raw->pictures->names || table->column_count < 2 || !table->rows)
        return SAEP_OK;
    struct join join = {table, {raw, test}, .first_count = raw_rows(raw)};
    join.count = join.first_count + (test ? raw_rows(test) : 0);
    join.matches = NEW(struct match, join.count);
    bool *is_key = NEW(bool, table->column_count);
    const bool ready = join.matches && is_key && add_spellings(&join);
    const struct column *key = ready ? find_key(&join, target, is_key) : NULL, *labels = NULL;
    saep_status status = ready && !join.text.failed ? SAEP_OK : FAIL_MEMORY(error);
    *joined = key != NULL;
    if (status == SAEP_OK && key) {
        is_key[key - table->columns] = true;
        status = find_labels(table, target, is_key, &labels, error);
    }
    if (status == SAEP_OK && key)
        status = join_by(&join, key, labels, run, error);
    words_free(&join.spellings);
    buffer_free(&join.text);
    free(join.pictures);
    free(join.matches);
    free(is_key);
    return status;
}
