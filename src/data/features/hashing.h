/* From texts to the buckets of a hashed table. The exports do the same arithmetic, which
 * docs/reference/model-file.md spells out, so none of it may change. */
#ifndef SAEP_DATA_FEATURES_HASHING_H
#define SAEP_DATA_FEATURES_HASHING_H

#include "base/status.h"

/* What the characters beyond ASCII count as, so that predicting needs no Unicode tables. From
 * `first` up to the next run's they are `code`, `code` + 1 and so on; or with a code of 0, blanks.
 */
struct alphabet {
    struct character_run {
        uint32_t first, code;
    } * runs;
    int count;
};

enum {
    LAST_CHARACTER = 0x10ffff,
    MOST_CHARACTERS_READ = 1 << 16,
    FIRST_WIDE = 0x2e80, /* from here on a character is a syllable, a word or a picture */
    WORD_AMOUNT = 2,     /* beside a character n-gram's 1 */
    RANK_STEP = 1 << 16,
    MOST_BUCKETS = 1 << 20,
    MOST_ENTRY = (1 << 24) - 1
};

/* Odd, and small enough for a product with a hash to fit ONNX's signed integers. */
#define SCRAMBLE_FACTOR 0x5bd1e995U
#define SCRAMBLE_OFFSET 0x3c6ef372U
#define CHAIN_FACTOR 0x01000193U
#define LONG_GRAM_OFFSET 0x2545f491U

uint32_t alphabet_code(const struct alphabet *alphabet, uint32_t character);

/* Moves past one character of UTF-8, however it is damaged. */
uint32_t next_character(const char **text);

/* Whether a code is part of a word. */
static inline bool code_is_letter(uint32_t code) {
    return code >= 0x80 || code - 'a' < 26 || code - '0' < 10;
}

static inline uint32_t key_scramble(uint32_t key) {
    const uint32_t mixed = key * SCRAMBLE_FACTOR + SCRAMBLE_OFFSET, high = mixed >> 16;
    return mixed * (2 * high + 1) + high;
}

static inline uint32_t key_bucket(uint32_t key, uint32_t buckets) {
    return (key_scramble(key) >> 4) % buckets;
}

static inline uint32_t key_chain(uint32_t first, uint32_t second) {
    return first * CHAIN_FACTOR + second;
}

/* These count as an empty text, since the exports are given cells that nothing has parsed. */
enum { MISSING_MARK_COUNT = 10 };
extern const char MISSING_MARKS[MISSING_MARK_COUNT][5];

/* Of a whole cell, without its case and its blanks. The second is 0 for a missing mark. */
uint32_t spelling_key(const struct alphabet *alphabet, const char *text);
uint32_t cell_key(const struct alphabet *alphabet, const char *text);

/* Where a text's keys go: through a table into `sum`, or else into amounts[buckets], with each
 * bucket that was empty listed in `touched`. */
struct tally {
    uint32_t buckets;
    const int8_t *table;
    float sum;
    float *amounts;
    uint32_t *touched;
    size_t touched_count;
};

/* Words, pairs of words, and two n-grams of characters at each place. Gives the factor that makes
 * texts of any length comparable. */
float tally_grams(const struct alphabet *alphabet, const char *text, struct tally *tally);

/* Moves past the next "index:value" of a sparse row, skipping other words. False at its end. */
bool next_entry(const char **text, uint32_t *index, float *value);
void tally_entries(const char *text, struct tally *tally);
float entry_value(const char *text, uint32_t index);

#endif
