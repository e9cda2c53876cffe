/* Sorting numbers, and comparisons for qsort and bsearch. Each comparison also takes structs that
 * begin with such a value. */
#ifndef SAEP_BASE_SORTING_H
#define SAEP_BASE_SORTING_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Ascending, and for thousands several times as quick as qsort. False without memory. */
bool sort_words(uint32_t *words, size_t count);
bool sort_floats(float *values, size_t count); /* none may be NaN */

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline int floats_ascending(const void *first, const void *second) {
    return COMPARE(*(const float *)first, *(const float *)second);
}

static inline int doubles_ascending(const void *first, const void *second) {
    return COMPARE(*(const double *)first, *(const double *)second);
}

static inline int words_ascending(const void *first, const void *second) {
    return COMPARE(*(const uint32_t *)first, *(const uint32_t *)second);
}

static inline int texts_ascending(const void *first, const void *second) {
    return strcmp(*(const char *const *)first, *(const char *const *)second);
}

#endif
