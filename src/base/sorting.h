/* Comparisons for qsort and bsearch. Each also takes structs that begin with such a value. */
#ifndef SAEP_BASE_SORTING_H
#define SAEP_BASE_SORTING_H

#include <stdint.h>
#include <string.h>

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
