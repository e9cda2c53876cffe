#include "base/sorting.h"

#include "base/memory.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, PLACES = 32 / DIGIT_BITS };

typedef uint32_t __attribute__((may_alias)) word;

/* A float's bits are in order once the sign is flipped, and for a negative one all of them. */
static uint32_t digit_of(uint32_t bits, bool is_float, int place) {
    bits ^= !is_float ? 0 : bits >> 31 ? UINT32_MAX : 1U << 31;
    return bits >> place * DIGIT_BITS & (DIGITS - 1);
}

/* The lowest digit first. An even number of passes ends where it began. */
static inline bool radix_sort(word *from, size_t count, bool floats) {
    OWNED uint32_t *spare = NEW(uint32_t, count);
    word *to = spare;
    for (int place = 0; spare && place < PLACES; place++) {
        size_t starts[DIGITS + 1] = {0};
        for (size_t i = 0; i < count; i++)
            starts[digit_of(from[i], floats, place) + 1]++;
        for (size_t digit = 1; digit < DIGITS; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++)
            to[starts[digit_of(from[i], floats, place)]++] = from[i];
        word *sorted = to;
        to = from;
        from = sorted;
    }
    return spare;
}

bool sort_words(uint32_t *words, size_t count) {
    return radix_sort(words, count, false);
}

bool sort_floats(float *values, size_t count) {
    return radix_sort((word *)values, count, true);
}
