#pragma once
#include "cell.h"
#include "fixed.h"

#define READS_STATISTICS

/* With sixteen fraction bits. Words: the table's size, and a second input. */
static APART int32_t statistic(struct tape *at, unsigned part, const char *const *categories,
                               size_t input) {
    const unsigned char *text = categories ? (const unsigned char *)categories[input] : NULL;
    const ROM int8_t *table = at->byte;
    const uint32_t buckets = (uint32_t)*at->word++;
    const size_t other = (size_t)*at->word++;
    at->byte += buckets;
#ifdef READS_GRAMS
    if (part == TAKE_GRAMS) {
        int32_t root;
        const int32_t sum = sum_grams(table, buckets, text, &root);
        return clamped(sum / root, 8000) * 65536 + sum % root * 65536 / root;
    }
#endif
    uint32_t key = cell_key(text);
    if (part == TAKE_PAIR)
        key = chain(key, cell_key(categories ? (const unsigned char *)categories[other] : NULL));
    return look_up(table, buckets, key) * 65536;
}
