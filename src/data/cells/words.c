#include "data/cells/words.h"

#include "base/memory.h"

#include <string.h>
#include <xxhash.h>

/* Only the half that a slot stores, so that growing needs no second look at the words. */
static inline uint32_t hash_word(const char *text, size_t length) {
    return (uint32_t)XXH3_64bits(text, length);
}

static size_t words_length(const struct words *words, size_t word) {
    const size_t end = word + 1 < words->count ? words->starts[word + 1] : words->bytes.length;
    return end - words->starts[word] - 1;
}

/* The word's slot, or the empty one where it belongs. */
static inline uint64_t *find_slot(const struct words *words, uint32_t hash, const char *text,
                                  size_t length) {
    for (size_t at = hash;; at++) {
        uint64_t *slot = &words->slots[at & (words->slot_count - 1)];
        const uint32_t word = (uint32_t)*slot - 1;
        if (!*slot || (*slot >> 32 == hash && words_length(words, word) == length &&
                       memcmp(words_text(words, word), text, length) == 0))
            return slot;
    }
}

static bool grow_slots(struct words *words) {
    const size_t count = words->slot_count ? words->slot_count * 2 : 16;
    uint64_t *slots = NEW(uint64_t, count);
    if (!slots)
        return false;
    for (size_t i = 0; i < words->slot_count; i++) {
        if (!words->slots[i])
            continue;
        size_t at = (size_t)(words->slots[i] >> 32);
        while (slots[at & (count - 1)])
            at++;
        slots[at & (count - 1)] = words->slots[i];
    }
    free(words->slots);
    words->slots = slots;
    words->slot_count = count;
    return true;
}

uint32_t words_add(struct words *words, const char *text, size_t length) {
    if (words->count * 2 >= words->slot_count && !grow_slots(words))
        return NO_WORD;
    const uint32_t hash = hash_word(text, length);
    uint64_t *slot = find_slot(words, hash, text, length);
    if (*slot)
        return (uint32_t)*slot - 1;
    if (words->count >= INT32_MAX ||
        !memory_reserve(&words->starts, &words->capacity, words->count + 1, sizeof *words->starts))
        return NO_WORD;
    words->starts[words->count] = words->bytes.length;
    buffer_add(&words->bytes, text, length);
    buffer_add(&words->bytes, "", 1);
    if (words->bytes.failed)
        return NO_WORD;
    *slot = (uint64_t)hash << 32 | ++words->count;
    return (uint32_t)words->count - 1;
}

uint32_t words_find(const struct words *words, const char *text, size_t length) {
    if (!words->count)
        return NO_WORD;
    return (uint32_t)*find_slot(words, hash_word(text, length), text, length) - 1;
}

size_t words_memory(const struct words *words) {
    return words->bytes.length + (words->count + words->slot_count) * sizeof(uint64_t);
}

void words_free(struct words *words) {
    buffer_free(&words->bytes);
    free(words->starts);
    free(words->slots);
    *words = (struct words){0};
}
