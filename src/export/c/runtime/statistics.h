#pragma once

#define READS_STATISTICS

/* own: its table's size, and its second input or its index */
static float statistic(word part, const uint32_t *own, const int8_t *table,
                       const char *const *categories, word input) {
    const unsigned char *text = categories ? (const unsigned char *)categories[input] : NULL;
#ifdef READS_CELLS
    if (part == TAKE_CELL)
        return (float)look_up(table, own[0], cell_key(text));
    if (part == TAKE_PAIR)
        return (float)look_up(
            table, own[0],
            chain(cell_key(text),
                  cell_key(categories ? (const unsigned char *)categories[own[1]] : NULL)));
#endif
#ifdef READS_GRAMS
    if (part == TAKE_GRAMS) {
        int32_t divisor;
        const int32_t sum = sum_grams(table, own[0], text, &divisor);
        return (float)sum * (1.0f / (float)divisor);
    }
#endif
#ifdef READS_ENTRIES
    if (part >= TAKE_ENTRIES)
        return sum_entries(table, own[0], own[1], text);
#endif
    return 0.0f;
}
