#pragma once
#include "missing.h"

#define READS_GRAMS

/* A table's sum over the words, pairs of words and n-grams of characters, and its divisor. */
static int32_t sum_grams(const ROM int8_t *table, uint32_t buckets, const unsigned char *text,
                         int32_t *divisor) {
    const uint32_t offset = 0x2545f491u;
    uint32_t before[3] = {0, 0, 0}, letters = 0, rank = 0, last = 0, places = 0, root = 4;
    int32_t sum = 0;
    for (uint32_t read = 0, ended = !text || is_missing(text); !ended; read++) {
        ended = !*text || read == 65536u;
        const uint32_t code = ended ? 0u : next_code(&text);
        if (code >= 0x80u || code - 97u < 26u || code - 48u < 10u) {
            letters += scramble(code + (++rank << 16));
        } else if (rank) {
            sum += 2 * (look_up(table, buckets, letters) +
                        look_up(table, buckets, chain(last, letters) + offset));
            last = letters;
            letters = rank = 0;
        }
        if (!code && !before[0])
            continue;
        const int wide = code >= 0x2e80u;
        const uint32_t one = wide ? 0u : chain(before[1], before[0]);
        const uint32_t two = wide ? before[0] : chain(chain(before[2], before[1]), before[0]);
        sum += look_up(table, buckets, chain(one, code)) +
               look_up(table, buckets, chain(two, code) + offset);
        places++;
        before[2] = code ? before[1] : 0u;
        before[1] = code ? before[0] : 0u;
        before[0] = code;
    }
    while ((root + 1u) * (root + 1u) <= 16u * places + 16u)
        root++;
    *divisor = (int32_t)root;
    return sum;
}
