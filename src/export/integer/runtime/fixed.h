#pragma once

/* Kept apart, the steps' frames do not add up, and their sizes can be known. */
#ifdef __GNUC__
#pragma GCC diagnostic ignored "-Wunused-function" /* by this model */
#define APART __attribute__((noinline))
#define INLINE __attribute__((always_inline)) inline
#else
#define APART
#define INLINE inline
#endif

/* A value is an integer times a power of two. A right shift must keep the sign. */
enum { FULL = 32767, AT_INPUT = -1, AT_OUTPUT = -2, NOWHERE = -3 };

/* How far the constants have been read, and where the values are. */
struct tape {
    const ROM int32_t *word;
    const ROM int16_t *half;
    const ROM int8_t *byte;
    const int16_t *in;
    int16_t *arena, *out;
    const unsigned char *pixels; /* if not NULL, in place of `in` */
};

static INLINE int32_t clamped(int32_t value, int32_t most) {
    return value > most ? most : value < -most ? -most : value;
}

/* A ratio below 2 is eleven bits of a multiplier, and five of a shift. */
static INLINE int32_t scaled(int32_t value, int16_t ratio) {
#ifdef __ARM_FEATURE_SAT
    __asm__("ssat %0, #20, %1" : "=r"(value) : "r"(value >> (ratio & 31)) : "cc");
#else
    value >>= ratio & 31;
    if (value >> 19 != value >> 31)
        value = value >> 31 ^ 0x7ffff;
#endif
    return (value * (int32_t)((uint16_t)ratio >> 5) + 512) >> 10;
}

static INLINE int16_t saturated(int32_t value) {
#ifdef __ARM_FEATURE_SAT
    __asm__("ssat %0, #16, %0" : "+r"(value) : : "cc");
#else
    if (value >> 15 != value >> 31)
        value = value >> 31 ^ FULL;
#endif
    return (int16_t)value;
}
