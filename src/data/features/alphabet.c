#include "data/features/alphabet.h"

#include "base/memory.h"

#include <utf8proc.h>

enum { RIGHT_QUOTE = 0x2019, FINAL_SIGMA = 0x3c2, FIRST_THAI = 0xe00, LAST_KHMER = 0x17ff };

void alphabet_note(const char *text, bool *seen) {
    while (*text) {
        const uint32_t character = next_character(&text);
        seen[MIN(character, LAST_CHARACTER) / BLOCK_CHARACTERS] = true;
    }
}

static uint32_t code_of(int32_t character) {
    const utf8proc_property_t *property = utf8proc_get_property(character);
    if (property->decomp_type == UTF8PROC_DECOMP_TYPE_WIDE)
        utf8proc_decompose_char(character, &character, 1, UTF8PROC_COMPOSE | UTF8PROC_COMPAT, NULL);
    if (character < 0x80 || character == RIGHT_QUOTE)
        return alphabet_code(NULL, character == RIGHT_QUOTE ? '\'' : (uint32_t)character);
    const char kind = *utf8proc_category_string(character);
    if (kind == 'P' || kind == 'Z' || kind == 'C')
        return 0;
    return (uint32_t)utf8proc_tolower(character) + (character == FINAL_SIGMA);
}

saep_status alphabet_create(const bool *seen, struct alphabet *alphabet, saep_error *error) {
    size_t capacity = 0;
    uint32_t expected = 0;
    *alphabet = (struct alphabet){0};
    for (uint32_t character = 0x80; character <= LAST_CHARACTER; character++) {
        const bool known = seen[character / BLOCK_CHARACTERS];
        const uint32_t code = known ? code_of((int32_t)character) : 0;
        if (code != expected) {
            if (!memory_reserve(&alphabet->runs, &capacity, (size_t)alphabet->count + 1,
                                sizeof *alphabet->runs))
                return FAIL_MEMORY(error);
            alphabet->runs[alphabet->count++] = (struct character_run){character, code};
        }
        expected = code ? code + 1 : 0;
        character |= known ? 0 : BLOCK_CHARACTERS - 1;
    }
    return SAEP_OK;
}

size_t text_word_count(const char *text) {
    size_t words = 0, unspaced = 0, run = 0;
    bool counted = false; /* since the last blank, so that a code such as AB-12-CD is one word */
    while (*text) {
        const uint32_t character = next_character(&text);
        const char kind = *utf8proc_category_string((int32_t)MIN(character, LAST_CHARACTER));
        const bool letter = kind == 'L' || kind == 'M';
        unspaced += letter && (character >= FIRST_WIDE ||
                               (character >= FIRST_THAI && character <= LAST_KHMER));
        run = letter ? run + 1 : 0;
        words += run == 2 && !counted;
        counted = kind != 'Z' && kind != 'C' && (counted || run == 2);
    }
    return MAX(words, unspaced / 2);
}
