#pragma once

/* Moves past a character of UTF-8, and gives it in lower case; 0 for a blank. */
static uint32_t next_code(const unsigned char **text) {
    uint32_t character = *(*text)++, code = 0;
    if (character >= 0x80u) {
        int more = (character >= 0xc0u) + (character >= 0xe0u) + (character >= 0xf0u);
        character &= more ? 0x3fu >> more : 0u;
        for (; more > 0 && (**text & 0xc0u) == 0x80u; more--)
            character = character << 6 | (*(*text)++ & 0x3fu);
        character = more ? 0u : character;
    }
    if (character < 0x80u)
        return character <= 32u || character == 127u
                   ? 0u
                   : character + (character - 65u < 26u ? 32u : 0u);
    for (const ROM uint32_t *run = ALPHABET; run[0] && run[0] <= character; run += 2)
        code = run[1] ? run[1] + (character - run[0]) : 0u;
    return code;
}

static uint32_t scramble(uint32_t key) {
    const uint32_t mixed = key * 0x5bd1e995u + 0x3c6ef372u, high = mixed >> 16;
    return mixed * (2u * high + 1u) + high;
}

static uint32_t chain(uint32_t first, uint32_t second) {
    return first * 0x01000193u + second;
}

static int32_t look_up(const ROM int8_t *table, uint32_t buckets, uint32_t key) {
    return table[(scramble(key) >> 4) % buckets];
}
