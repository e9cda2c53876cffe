#include "base/random.h"

#include "base/maths.h"

#include <math.h>
#include <string.h>

#define XXH_INLINE_ALL /* so that the kernels link no library */
#include <xxhash.h>

uint64_t hash_bytes(uint64_t key, const void *bytes, size_t length) {
    return XXH3_64bits_withSeed(bytes, length, key);
}

uint64_t hash_text(uint64_t key, const char *text) {
    return hash_bytes(key, text, strlen(text));
}

uint32_t random_below(struct random *random, uint32_t bound) {
    return (uint32_t)(((random_bits(random) >> 32) * bound) >> 32);
}

double random_uniform(struct random *random) {
    return (double)(random_bits(random) >> 11) * 0x1p-53;
}

/* Box and Muller's transform. */
double random_normal(struct random *random) {
    const double radius = sqrt(-2 * maths_log(1 - random_uniform(random)));
    return radius * maths_cos(2 * PI * random_uniform(random));
}

void random_shuffle(struct random *random, uint32_t *items, size_t count) {
    for (size_t left = count; left > 1; left--) {
        const uint32_t chosen = random_below(random, (uint32_t)left), last = items[left - 1];
        items[left - 1] = items[chosen];
        items[chosen] = last;
    }
}
