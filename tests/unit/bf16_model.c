/* Each instruction follows its pseudocode in Intel's Software Developer's Manual, volume 2. What
 * would be a fault there fails the test. */
#include "bf16_model.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum bf16_flaw bf16_flaw;

#define INLINE static inline
#define UNROLL
#define ISA_NAME(family) family##_generic

enum { LANES = 16, HALVES = 2 * LANES };

typedef union {
    float floats[LANES];
    uint32_t words[LANES];
    uint16_t halves[HALVES];
} vec;

static vec vec_load_left(const float *from, size_t left) {
    vec v = {0};
    memcpy(&v, from, MIN(left, LANES) * sizeof *from);
    return v;
}

static void vec_store_left(float *to, vec v, size_t left) {
    memcpy(to, &v, MIN(left, LANES) * sizeof *to);
}

#define vec_load(from) vec_load_left(from, LANES)
#define vec_store(to, v) vec_store_left(to, v, LANES)

static vec vec_all(float x) {
    vec v;
    for (int i = 0; i < LANES; i++)
        v.floats[i] = x;
    return v;
}

static vec vec_max(vec a, vec b) {
    for (int i = 0; i < LANES; i++)
        a.floats[i] = a.floats[i] > b.floats[i] ? a.floats[i] : b.floats[i];
    return a;
}

static uint16_t narrowed(uint32_t x) {
    if (!(x & 0x7f800000))
        return x >> 16 & 0x8000;
    if ((x & 0x7fffffff) > 0x7f800000)
        return (uint16_t)(x >> 16 | 0x40);
    if (bf16_flaw != FLAW_TRUNCATES)
        x += 0x7fff + (bf16_flaw == FLAW_TIES_GO_UP || (x >> 16 & 1));
    return (uint16_t)(x >> 16);
}

static float flushed(float x) {
    return fabsf(x) < 0x1p-126F ? copysignf(0, x) : x;
}

static float widened(uint16_t half) {
    const uint32_t bits = (uint32_t)half << 16;
    float x;
    memcpy(&x, &bits, sizeof x);
    return flushed(x);
}

static float add_product(float sum, const vec *a, int a_half, const vec *b, int b_half) {
    b_half ^= bf16_flaw == FLAW_CROSSES_PAIRS;
    return flushed(fmaf(widened(a->halves[a_half]), widened(b->halves[b_half]), flushed(sum)));
}

/* VCVTNE2PS2BF16 */
static vec round_to_halves(vec first, vec second) {
    vec v;
    for (int i = 0; i < HALVES; i++)
        v.halves[i] = narrowed(i < LANES ? first.words[i] : second.words[i - LANES]);
    return v;
}

/* VPERMW */
static vec permute_halves(const uint16_t *places, vec halves) {
    vec v;
    for (int i = 0; i < HALVES; i++)
        v.halves[i] = halves.halves[places[i] % HALVES];
    return v;
}

/* VDPBF16PS */
static vec dot_pairs(vec sums, vec a, vec b) {
    for (int half = HALVES; half-- > 0;)
        sums.floats[half / 2] = add_product(sums.floats[half / 2], &a, half, &b, half);
    return sums;
}

static _Thread_local struct tile {
    int rows, words;
    vec values[16];
} tiles[8];

/* LDTILECFG */
static void TILES_CONFIGURE(const void *configuration) {
    const uint8_t *bytes = configuration;
    uint8_t rest[64];
    memcpy(rest, bytes, sizeof rest);
    rest[0] -= 1; /* the palette */
    for (int i = 0; i < 8; i++) {
        tiles[i] = (struct tile){bytes[48 + i], .words = bytes[16 + 2 * i] / 4};
        assert_true(tiles[i].rows <= 16 && tiles[i].words <= LANES);
        rest[48 + i] = rest[16 + 2 * i] = 0;
    }
    assert_memory_equal(rest, (uint8_t[64]){0}, sizeof rest);
}

static void TILES_RELEASE(void) {
    memset(tiles, 0, sizeof tiles);
}

/* TILELOADD */
static void TILE_LOAD(int number, const void *from, size_t row_bytes) {
    struct tile *tile = &tiles[number];
    assert_true(tile->rows > 0);
    for (size_t row = 0; row < (size_t)tile->rows; row++)
        memcpy(&tile->values[row], (const char *)from + row * row_bytes, 4 * (size_t)tile->words);
}

/* TILESTORED */
static void TILE_STORE(int number, void *to, size_t row_bytes) {
    const struct tile *tile = &tiles[number];
    assert_true(tile->rows > 0);
    for (size_t row = 0; row < (size_t)tile->rows; row++)
        memcpy((char *)to + row * row_bytes, &tile->values[row], 4 * (size_t)tile->words);
}

/* TDPBF16PS */
static void TILE_MULTIPLY(int sums, int first, int second) {
    struct tile *c = &tiles[sums];
    const struct tile *a = &tiles[first], *b = &tiles[second];
    assert_true(c != a && c != b && a != b && c->rows > 0);
    assert_true(c->rows == a->rows && c->words == b->words && a->words == b->rows);
    for (int m = 0; m < c->rows; m++)
        for (int n = 0; n < c->words; n++) {
            float parts[2] = {0, 0}, *sum = &c->values[m].floats[n];
            for (int k = 0; k < 2 * a->words; k++)
                parts[k % 2] =
                    add_product(parts[k % 2], &a->values[m], k, &b->values[k / 2], 2 * n + k % 2);
            *sum = flushed(flushed(*sum) + flushed(parts[0] + parts[1]));
        }
}

#include "kernels/bf16_product.h"

const struct bf16_kernels BF16_MODEL = {multiply_by_dots, multiply_by_tiles};
