#include "data/features/hashing.h"

#include "data/cells/numbers.h"

#include <math.h>
#include <string.h>

uint32_t alphabet_code(const struct alphabet *alphabet, uint32_t character) {
    if (character < 0x80)
        return character <= ' ' || character == 0x7f ? 0 : (uint32_t)lower_case((char)character);
    int after = 0;
    for (int end = alphabet->count; after < end;) {
        const int middle = (after + end) / 2;
        if (alphabet->runs[middle].first <= character)
            after = middle + 1;
        else
            end = middle;
    }
    const struct character_run *run = after ? &alphabet->runs[after - 1] : NULL;
    return run && run->code ? run->code + (character - run->first) : 0;
}

uint32_t next_character(const char **text) {
    uint32_t character = (unsigned char)*(*text)++;
    if (character < 0x80)
        return character;
    int more = (character >= 0xc0) + (character >= 0xe0) + (character >= 0xf0);
    character &= more ? 0x3fU >> more : 0;
    for (; more > 0 && (**text & 0xc0) == 0x80; more--)
        character = character << 6 | (*(*text)++ & 0x3f);
    return more ? 0 : character;
}

static uint32_t next_code(const struct alphabet *alphabet, const char **text) {
    return alphabet_code(alphabet, next_character(text));
}

/* A sum, and not a chain, so that ONNX needs no loop for it. */
static uint32_t letter_key(uint32_t code, uint32_t rank) {
    return key_scramble(code + rank * RANK_STEP);
}

const char MISSING_MARKS[MISSING_MARK_COUNT][5] = {"na", "n/a",  "nan",  "-nan", "null",
                                                   "?",  "#n/a", "<na>", "nat",  "\\n"};

static bool is_missing_mark(const struct alphabet *alphabet, const char *text) {
    char codes[4] = {0};
    for (uint32_t read = 0, count = 0; *text && read < MOST_CHARACTERS_READ; read++) {
        const uint32_t code = next_code(alphabet, &text);
        if (code && (code >= 0x80 || count == sizeof codes))
            return false;
        if (code)
            codes[count++] = (char)code;
        if (codes[0] != 'n' && code_is_letter((uint32_t)codes[0])) /* most cells end here */
            return false;
    }
    for (int i = 0; i < MISSING_MARK_COUNT; i++)
        if (memcmp(codes, MISSING_MARKS[i], sizeof codes) == 0)
            return true;
    return false;
}

uint32_t cell_key(const struct alphabet *alphabet, const char *text) {
    return is_missing_mark(alphabet, text) ? 0 : spelling_key(alphabet, text);
}

uint32_t spelling_key(const struct alphabet *alphabet, const char *text) {
    uint32_t key = 0;
    for (uint32_t read = 0, rank = 0; *text && read < MOST_CHARACTERS_READ; read++) {
        const uint32_t code = next_code(alphabet, &text);
        key += code ? letter_key(code, ++rank) : 0;
    }
    return key;
}

static inline void add(struct tally *tally, uint32_t bucket, float amount) {
    if (tally->table) {
        tally->sum += amount * (float)tally->table[bucket];
        return;
    }
    tally->touched[tally->touched_count] = bucket;
    tally->touched_count += tally->amounts[bucket] == 0 && tally->touched_count < tally->buckets;
    tally->amounts[bucket] += amount;
}

static inline void add_key(struct tally *tally, uint32_t key, float amount) {
    add(tally, key_bucket(key, tally->buckets), amount);
}

/* The text is followed by a blank, and an n-gram reaches back no further than to the last one. */
float tally_grams(const struct alphabet *alphabet, const char *text, struct tally *tally) {
    uint32_t before[3] = {0}, word = 0, rank = 0, last_word = 0, places = 0;
    bool ended = is_missing_mark(alphabet, text);
    for (uint32_t read = 0; !ended; read++) {
        ended = !*text || read == MOST_CHARACTERS_READ;
        const uint32_t code = ended ? 0 : next_code(alphabet, &text);
        if (code_is_letter(code)) {
            word += letter_key(code, ++rank);
        } else if (rank) {
            add_key(tally, word, WORD_AMOUNT);
            add_key(tally, key_chain(last_word, word) + LONG_GRAM_OFFSET, WORD_AMOUNT);
            last_word = word;
            word = rank = 0;
        }
        if (!code && !before[0])
            continue;
        const bool wide = code >= FIRST_WIDE;
        const uint32_t one = wide ? 0 : key_chain(before[1], before[0]);
        const uint32_t two =
            wide ? before[0] : key_chain(key_chain(before[2], before[1]), before[0]);
        add_key(tally, key_chain(one, code), 1);
        add_key(tally, key_chain(two, code) + LONG_GRAM_OFFSET, 1);
        places++;
        before[2] = code ? before[1] : 0;
        before[1] = code ? before[0] : 0;
        before[0] = code;
    }
    return 1 / floorf(sqrtf((float)(16 * places + 16)));
}

/* Gives the end of the entry; or NULL, if the word at `at` is none. */
static const char *scan_entry(const char *at, uint32_t *index, float *value) {
    const char *const first = at;
    double number;
    for (*index = 0; is_digit(*at) && *index <= MOST_ENTRY; at++)
        *index = *index * 10 + (uint32_t)(*at - '0');
    if (at == first || *index > MOST_ENTRY || *at != ':' ||
        !(at = number_scan(at + 1, '.', &number)) || (*at && *at != ' '))
        return NULL;
    *value = (float)number;
    return at;
}

bool next_entry(const char **text, uint32_t *index, float *value) {
    for (const char *at = *text; *at; at += strcspn(at, " ")) {
        while (*at == ' ')
            at++;
        const char *end = scan_entry(at, index, value);
        if (end) {
            *text = end;
            return true;
        }
    }
    return false;
}

void tally_entries(const char *text, struct tally *tally) {
    uint32_t index;
    for (float value; next_entry(&text, &index, &value);)
        add(tally, index % tally->buckets, value);
}

float entry_value(const char *text, uint32_t index) {
    char wanted[12], *first = wanted + sizeof wanted - 2;
    memcpy(first, ":", 2);
    do
        *--first = (char)('0' + index % 10);
    while (index /= 10);
    for (const char *at = text; (at = strstr(at, first)); at++) {
        const char *word = at;
        while (word > text && word[-1] == '0')
            word--;
        float value;
        if ((word == text || word[-1] == ' ') && scan_entry(at, &index, &value))
            return value;
    }
    return 0;
}
