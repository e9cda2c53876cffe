#include "base/memory.h"
#include "data/table/names.h"
#include "data/table/table.h"

#include <inttypes.h>
#include <stdio.h>

enum { FIRST_REVIEW = 128 }; /* rows */

bool column_reserve(struct column *column, size_t rows) {
    if (rows <= column->capacity)
        return true;
    const size_t capacity = MAX(rows, column->capacity + column->capacity / 2);
    if ((column->numbers &&
         !memory_reserve(&column->numbers, &(size_t){0}, capacity, sizeof(float))) ||
        (column->codes &&
         !memory_reserve(&column->codes, &(size_t){0}, capacity, sizeof(uint32_t))))
        return false;
    column->capacity = capacity;
    return true;
}

static bool need_numbers(struct column *column) {
    if (column->numbers)
        return true;
    if (!memory_reserve(&column->numbers, &(size_t){0}, column->capacity + 1, sizeof(float)))
        return false;
    for (size_t row = 0; row < column->rows; row++)
        column->numbers[row] = NAN;
    return true;
}

static bool need_codes(struct column *column) {
    if (column->codes)
        return true;
    if (!memory_reserve(&column->codes, &(size_t){0}, column->capacity + 1, sizeof(uint32_t)))
        return false;
    memset(column->codes, 0xff, column->rows * sizeof *column->codes);
    return true;
}

/* They grow with the rows, not with the capacity, since most columns soon drop them. */
static bool grow_rests(struct column *column, size_t rows) {
    const size_t first = column->rests ? column->rows : 0;
    if (!memory_reserve(&column->rests, &column->rest_capacity, rows + 1, sizeof *column->rests))
        return false;
    memset(column->rests + first, 0, (rows - first) * sizeof *column->rests);
    return true;
}

bool column_expect_rests(struct column *column) {
    return column->rests || !column->numbers || column->rounding == ROUND_ALWAYS ||
           grow_rests(column, column->rows);
}

static bool is_long_integer(double value) {
    return fabs(value) > LONGEST_FLOAT_INTEGER && fabs(value) <= LONGEST_INTEGER &&
           value == floor(value);
}

/* Rounding is harmless where nearly all numbers differ early from the one before. */
static bool needs_rests(const struct column *column) {
    size_t close = 0, changes = 0;
    double last = NAN;
    for (size_t row = 0; row < column->rows; row++) {
        const double value = column_number(column, row);
        if (isnan(value) || value == last)
            continue;
        if (column->rests[row] && is_long_integer(value))
            return true;
        changes += !isnan(last);
        close += column->rests[row] && fabs(value - last) < fabs(value) * 0x1p-10;
        last = value;
    }
    return changes ? close * 16 >= changes : last != 0;
}

void column_review(struct column *column) {
    if (!column->rests || column->rounding == ROUND_NEVER ||
        column->rows < MAX(FIRST_REVIEW, 2 * column->reviewed_rows))
        return;
    column->reviewed_rows = column->rows;
    if (needs_rests(column))
        return;
    free(column->rests);
    column->rests = NULL;
    column->rest_capacity = 0;
    column->rounding = ROUND_ALWAYS;
}

static inline bool set_number(struct column *column, size_t row, double value) {
    column->numbers[row] = (float)value;
    if (!column->rests && column->rounding == ROUND_ALWAYS && !is_long_integer(value))
        return true;
    const int32_t rest = number_rest(value);
    if (rest && !column->rests && !grow_rests(column, column->rows))
        return false;
    if (column->rests)
        column->rests[row] = rest;
    return true;
}

bool column_extend(struct column *column, size_t rows) {
    if (column->skipped) {
        column->rows = rows;
        return true;
    }
    column_review(column);
    if (!column_reserve(column, rows) || (column->rests && !grow_rests(column, rows)) ||
        !(column->as_text ? need_codes(column) : need_numbers(column)))
        return false;
    if (column->codes)
        memset(column->codes + column->rows, 0xff, (rows - column->rows) * sizeof *column->codes);
    column->rows = rows;
    return true;
}

/* Whether the words so far, the last of which is new, are codes of countries or regions. */
static bool na_fits_in(struct column *column, struct span word) {
    static const char *const regions[] = {"EU",    "EMEA", "APAC", "APJ",
                                          "LATAM", "MENA", "ANZ",  NULL};
    static const char *const places[] = {"country", "region", "continent", "market", "iso", NULL};
    static const char *const answers[] = {"OK", "NO", "NG", "KO", NULL};
    const bool capitals = strspn(word.text, CAPITALS) == word.length;
    const bool code = capitals && word.length == 2;
    column->code_words += code;
    if (capitals && column->words.count <= 16 && span_is_any(word, regions))
        return true;
    if (!code || column->code_words * 4 < column->words.count * 3)
        return false;
    return column->code_words >=
               2 + (size_t)span_is_any(word, answers) +
                   (size_t)span_is_any(span_of(words_text(&column->words, 0)), answers) ||
           (column->name && name_has_word(column->name, places));
}

static bool set_word(struct column *column, size_t row, struct span word) {
    if (!need_codes(column))
        return false;
    const size_t known = column->words.count;
    const uint32_t code = column->codes[row] = words_add(&column->words, word.text, word.length);
    if (code == NO_WORD)
        return false;
    if (code < known || column->has_na_value ||
        !na_fits_in(column, span_of(words_text(&column->words, code))))
        return true;
    column->has_na_value = true;
    for (size_t earlier = 0; earlier < column->rows; earlier++) {
        if (!column_was_na(column, earlier) || !column_is_missing(column, earlier))
            continue;
        column->codes[earlier] = words_add(&column->words, "NA", 2);
        if (column->codes[earlier] == NO_WORD)
            return false;
    }
    buffer_free(&column->na_cells);
    return true;
}

static bool set_na(struct column *column, size_t row) {
    struct buffer *cells = &column->na_cells;
    if (column->has_na_value)
        return set_word(column, row, span_of("NA"));
    if (row >= cells->length)
        buffer_repeat(cells, 0, row + 1 - cells->length);
    if (!cells->failed)
        cells->bytes[row] = 1;
    return !cells->failed;
}

bool column_set_text(struct column *column, size_t row, struct span text) {
    if (column->skipped)
        return true;
    if (column->numbers)
        column->numbers[row] = NAN;
    /* A known word needs no tidying. */
    const uint32_t known = words_find(&column->words, text.text, text.length);
    if (known != NO_WORD) {
        column->codes[row] = known;
        return true;
    }
    if (!column->verbatim)
        text = span_trim(text);
    if (!text.length || (!column->verbatim && span_is_missing(text)))
        return !column->as_text || text.length != 2 || text.text[0] != 'N' || set_na(column, row);
    text.length = strnlen(text.text, text.length); /* levels are C strings */
    double value;
    if (column->as_text || !number_parse(text, column->decimal_comma, &value) ||
        number_needs_spelling(text, value))
        return set_word(column, row, text);
    return need_numbers(column) && set_number(column, row, value);
}

bool column_add_text(struct column *column, const char *text, size_t length) {
    return column_extend(column, column->rows + 1) &&
           column_set_text(column, column->rows - 1, (struct span){text, length});
}

bool column_add_missing(struct column *column) {
    return column_add_text(column, "", 0);
}

bool column_add_boolean(struct column *column, bool value) {
    const char *text = value ? "True" : "False";
    return column_add_text(column, text, strlen(text));
}

bool column_add_number(struct column *column, double value) {
    if (isnan(value) || column->skipped)
        return column_add_missing(column);
    if (column->as_text) {
        char text[SPELLING_SIZE];
        number_spell(value, (double)(float)value == value, text);
        if (column->decimal_comma && strchr(text, '.'))
            *strchr(text, '.') = ',';
        return column_add_text(column, text, strlen(text));
    }
    return column_extend(column, column->rows + 1) && set_number(column, column->rows - 1, value);
}

bool column_add_integer(struct column *column, uint64_t bits, bool is_signed) {
    const bool negative = is_signed && bits >> 63;
    const uint64_t size = negative ? -bits : bits;
    if ((double)size < LONGEST_INTEGER)
        return column_add_number(column, negative ? -(double)size : (double)size);
    char text[SPELLING_SIZE];
    (void)snprintf(text, sizeof text, "%s%" PRIu64, negative ? "-" : "", size);
    return column_add_text(column, text, strlen(text));
}

bool column_add_reals(struct column *column, const void *items, size_t size, size_t stride,
                      size_t count) {
    const size_t first = column->rows;
    if (!column_extend(column, first + count))
        return false;
    const char *item = items;
    float *numbers = column->skipped ? NULL : column->numbers;
    for (size_t row = first; numbers && size == sizeof(float) && row < first + count;
         row++, item += stride)
        memcpy(&numbers[row], item, sizeof(float));
    for (size_t row = first; numbers && size != sizeof(float) && row < first + count;
         row++, item += stride) {
        double wide;
        memcpy(&wide, item, sizeof wide);
        if (!set_number(column, row, wide))
            return false;
    }
    column_review(column);
    return true;
}

void column_move(struct column *column, size_t from, size_t to) {
    if (column->numbers)
        column->numbers[to] = column->numbers[from];
    if (column->rests)
        column->rests[to] = column->rests[from];
    if (column->codes)
        column->codes[to] = column->codes[from];
    if (to < column->na_cells.length)
        column->na_cells.bytes[to] = (char)column_was_na(column, from);
}

bool column_is_missing(const struct column *column, size_t row) {
    return column_word(column, row) == NO_WORD && (!column->numbers || isnan(column->numbers[row]));
}

/* Fractions are rounded whether or not the column does, so that other rows change no spelling. */
static double spelled_number(const struct column *column, size_t row) {
    const double value = column_number(column, row);
    return is_long_integer(value) ? value : (float)value;
}

const char *column_text(const struct column *column, size_t row, char spelled[SPELLING_SIZE]) {
    if (column_word(column, row) != NO_WORD)
        return words_text(&column->words, column->codes[row]);
    return column_is_missing(column, row)
               ? ""
               : number_spell(spelled_number(column, row), true, spelled);
}

/* A word that is a number is added by value where the two columns differ in their decimal mark. */
static bool add_cell(struct column *column, const struct column *from, size_t row) {
    if (column_word(from, row) == NO_WORD)
        return column_was_na(from, row) ? column_add_text(column, "NA", 2)
                                        : column_add_number(column, column_number(from, row));
    const struct span word = span_of(words_text(&from->words, from->codes[row]));
    double value, ours;
    if (from->decimal_comma != column->decimal_comma &&
        number_parse(word, from->decimal_comma, &value) &&
        number_parse(word, column->decimal_comma, &ours) && ours != value)
        return column_add_number(column, value);
    return column_add_text(column, word.text, word.length);
}

saep_status column_append(struct column *column, const struct column *more, saep_error *error) {
    bool added = column_reserve(column, column->rows + more->rows);
    for (size_t row = 0; added && row < more->rows; row++)
        added = add_cell(column, more, row);
    return added ? SAEP_OK : FAIL_MEMORY(error);
}

saep_status column_as_words(const struct column **source, struct column *copy, saep_error *error) {
    const struct column *column = *source;
    *copy = (struct column){.as_text = true,
                            .categorical = column->categorical,
                            .has_na_value = column->has_na_value,
                            .decimal_comma = column->decimal_comma};
    if (!column->numbers)
        return SAEP_OK;
    /* Spelling a number is slow, so each distinct one is spelled once. */
    SCOPED(words_free) struct words seen = {0};
    OWNED uint32_t *codes = NULL;
    size_t capacity = 0;
    bool added = column_reserve(copy, column->rows) && column_extend(copy, 0);
    for (size_t row = 0; added && row < column->rows; row++) {
        if (!column->numbers || isnan(column->numbers[row])) {
            added = add_cell(copy, column, row);
            continue;
        }
        const size_t known = seen.count;
        const double value = spelled_number(column, row);
        const uint32_t at = words_add(&seen, (const char *)&value, sizeof value);
        added = at != NO_WORD && memory_reserve(&codes, &capacity, at + 1, sizeof *codes) &&
                (at < known ? column_add_missing(copy) : column_add_number(copy, value));
        if (added && at < known)
            copy->codes[row] = codes[at];
        else if (added)
            codes[at] = copy->codes[row];
    }
    if (!added) {
        column_free(copy);
        return FAIL_MEMORY(error);
    }
    *source = copy;
    return SAEP_OK;
}

void column_clear(struct column *column) {
    column->rows = column->reviewed_rows = column->code_words = column->na_cells.length = 0;
    words_free(&column->words);
}

void column_free(struct column *column) {
    free(column->name);
    free(column->numbers);
    free(column->codes);
    free(column->rests);
    buffer_free(&column->na_cells);
    words_free(&column->words);
    *column = (struct column){0};
}
