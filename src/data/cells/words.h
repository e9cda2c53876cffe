/* Distinct texts, numbered in the order they came. All zero is an empty set. */
#ifndef SAEP_DATA_CELLS_WORDS_H
#define SAEP_DATA_CELLS_WORDS_H

#include "base/buffer.h"

#define NO_WORD UINT32_MAX

struct words {
    struct buffer bytes; /* each word, then a 0 */
    size_t *starts;
    size_t count, capacity;
    uint64_t *slots; /* open addressing: half of the hash, then the word's number + 1 */
    size_t slot_count;
};

/* The word's number, adding it if it is new; NO_WORD if memory runs out. */
uint32_t words_add(struct words *words, const char *text, size_t length);

/* The word's number, or NO_WORD. */
uint32_t words_find(const struct words *words, const char *text, size_t length);

static inline const char *words_text(const struct words *words, size_t word) {
    return words->bytes.bytes + words->starts[word];
}

size_t words_memory(const struct words *words); /* in bytes */
void words_free(struct words *words);

#endif
