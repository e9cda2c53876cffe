#pragma once
#include "missing.h"

#define READS_CELLS

static uint32_t cell_key(const unsigned char *text) {
    uint32_t key = 0, rank = 0;
    if (!text || is_missing(text))
        return 0u;
    for (uint32_t read = 0; *text && read < 65536u; read++) {
        const uint32_t code = next_code(&text);
        key += code ? scramble(code + (++rank << 16)) : 0u;
    }
    return key;
}
