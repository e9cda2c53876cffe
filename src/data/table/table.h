/* A table as it was read, before any column has a kind or a role. */
#ifndef SAEP_DATA_TABLE_TABLE_H
#define SAEP_DATA_TABLE_TABLE_H

#include "data/cells/numbers.h"
#include "data/cells/words.h"

#include <math.h>

enum { MAX_COLUMNS = 100000, MAX_CLASSES = 10000 };

/* Whether a column keeps what a float loses of its numbers. Whole numbers never lose anything. */
enum rounding { ROUND_IF_HARMLESS, ROUND_ALWAYS, ROUND_NEVER };

/* A cell is a number, a word or missing. Words keep their spelling, and may spell numbers or dates;
 * `numbers` is the compact form for cells whose spelling does not matter. Each array is allocated
 * by the first cell that needs it. All zero is an empty column. */
struct column {
    char *name;
    size_t rows, capacity;
    float *numbers;  /* NaN where the cell is a word or missing */
    uint32_t *codes; /* into `words`; NO_WORD where the cell is a number or missing */
    struct words words;
    bool as_text;       /* every cell is kept as a word */
    bool verbatim;      /* so are "NA" and its like, with their outer spaces */
    bool categorical;   /* the format declares it a category */
    bool sparse;        /* each word is a row's entries of a sparse matrix: "3:0.5 17:1" */
    bool decimal_comma; /* how to read "1,234" and "1.234" */
    bool customary;     /* such a file would be read so anyway, so a model need not remember it */
    bool unnamed;       /* the name is ours: column_1, column_2, ... */
    bool skipped;       /* nobody asked for it, so its cells were not stored */
    bool has_na_value;  /* "NA" is a word here: it is declared, or the other words are its like */
    enum rounding rounding;
    int32_t *rests; /* optional: see number_rest */
    size_t rest_capacity, reviewed_rows;
    struct buffer na_cells; /* a byte a row, up to the last: whether "NA" was taken as missing */
    size_t code_words;      /* words such as "EU", among which "NA" would be at home */
};

/* An empty column whose cells will be classes, exactly as they are spelled. */
#define LABEL_COLUMN ((struct column){.as_text = true, .verbatim = true, .categorical = true})

/* A double's distance from its nearest float, in its own last places: 29 bits and a sign. */
static inline int32_t number_rest(double value) {
    const double rounded = (float)value;
    uint64_t bits[2];
    memcpy(&bits[0], &value, sizeof value);
    memcpy(&bits[1], &rounded, sizeof rounded);
    return isnormal((float)value) ? (int32_t)(bits[0] - bits[1]) : 0;
}

/* A cell of `numbers` with its rest; NaN for a word too. */
static inline double column_number(const struct column *column, size_t row) {
    double value = column->numbers ? column->numbers[row] : NAN;
    if (!column->rests || !isnormal(value))
        return value;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits += (uint64_t)(int64_t)column->rests[row];
    memcpy(&value, &bits, sizeof bits);
    return value;
}

static inline uint32_t column_word(const struct column *column, size_t row) {
    return column->codes ? column->codes[row] : NO_WORD;
}

/* Whether a missing cell was spelled "NA", which a model may know as a value. */
static inline bool column_was_na(const struct column *column, size_t row) {
    return row < column->na_cells.length && column->na_cells.bytes[row];
}

struct table {
    struct column *columns;
    size_t column_count, rows;
    struct column *labels, *weights; /* optional: given apart from the table */
    bool headless;                   /* no names came with it, so columns match by position */
    bool target_last;                /* the format's custom, where no target is named */
    bool target_elsewhere;           /* the target that is named may be in the test part alone */
    size_t unlabelled;               /* rows dropped for want of a target */
};

/* Each appends a cell, and is false if memory runs out. Text is trimmed, and "NA" and its like are
 * missing; so is a NaN. */
bool column_add_text(struct column *column, const char *text, size_t length);
bool column_add_number(struct column *column, double value);
bool column_add_integer(struct column *column, uint64_t bits, bool is_signed);
bool column_add_boolean(struct column *column, bool value); /* spelled as Python does */
bool column_add_missing(struct column *column);

/* Appends `count` native floats or doubles, of `size` bytes, that lie `stride` bytes apart. */
bool column_add_reals(struct column *column, const void *items, size_t size, size_t stride,
                      size_t count);

/* Room for `rows` cells, so that growing to them copies nothing. */
bool column_reserve(struct column *column, size_t rows);

/* For readers that fill cells out of order: grows to `rows`. The caller must then write each new
 * cell, to `numbers` (which exists unless the column is as_text) or with column_set_text. */
bool column_extend(struct column *column, size_t rows);
bool column_set_text(struct column *column, size_t row, struct span text);

/* Such a reader first asks for `rests`, which stays NULL in a column that rounds, and writes them
 * too. Afterwards the review drops them if rounding turns out to be harmless. */
bool column_expect_rests(struct column *column);
void column_review(struct column *column);

/* Copies a cell within the column. */
void column_move(struct column *column, size_t from, size_t to);

bool column_is_missing(const struct column *column, size_t row);

/* A cell as text; "" if it is missing. The result may be `spelled`. */
const char *column_text(const struct column *column, size_t row, char spelled[SPELLING_SIZE]);

/* Makes every cell a word: where some are numbers, points `*source` to `copy`, which the
 * caller frees in any case. */
saep_status column_as_words(const struct column **source, struct column *copy, saep_error *error);
saep_status column_append(struct column *column, const struct column *more, saep_error *error);
void column_clear(struct column *column); /* keeps the name and the flags */
void column_free(struct column *column);

saep_status table_check_width(size_t column_count, saep_error *error); /* against MAX_COLUMNS */

/* Empty columns, if not too many. Set the names, then call table_settle_names. */
saep_status table_start(struct table *table, size_t column_count, saep_error *error);

/* Names the nameless, and numbers repeated names as pandas does: a, a.1, a.2. */
saep_status table_settle_names(struct table *table, saep_error *error);

/* Appends the rows of `more`, matching columns by name. */
saep_status table_append(struct table *table, const struct table *more, saep_error *error);

/* Removes, in place, the rows in which `column` is missing. */
void table_drop_unlabelled(struct table *table, struct column *column);
void table_free(struct table *table);

#endif
