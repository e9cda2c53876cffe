/* Vectors of LANES floats, for `.simd.c` files. The compiler's operators apply lane by lane. */
#ifndef SAEP_KERNELS_SIMD_H
#define SAEP_KERNELS_SIMD_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* A kernel gives the same bits on AVX2, AVX-512 and NEON if no sum's order depends on LANES. */

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 32")

/* Keeps the compiler from working out every address of an unrolled loop in advance and spilling
 * them, which costs a short loop more than its arithmetic. */
#define OPAQUE(address) __asm__ volatile("" : "+r"(address))

/* Likewise keeps it from loading a vector again for each use. */
#if defined(__x86_64__)
#define IN_REGISTER(vector) __asm__("" : "+v"(vector))
#else
#define IN_REGISTER(vector) (void)(vector)
#endif

#if defined(SIMD_AVX512)
#define LANES 16
#define REGISTERS 32
#define ISA_NAME(family) family##_avx512
#elif defined(SIMD_AVX2)
#define LANES 8
#define REGISTERS 16
#define ISA_NAME(family) family##_avx2
#elif defined(SIMD_NEON)
#define LANES 4
#define REGISTERS 32
#define ISA_NAME(family) family##_neon
#else
#define LANES 4
#define REGISTERS 16
#define ISA_NAME(family) family##_generic
#endif

typedef float vec __attribute__((vector_size(4 * LANES)));
typedef int32_t ivec __attribute__((vector_size(4 * LANES))); /* also a comparison's result */
typedef uint32_t uvec __attribute__((vector_size(4 * LANES)));

typedef float loose_vec __attribute__((vector_size(4 * LANES), aligned(4), may_alias));

INLINE vec vec_load(const float *from) {
    return *(const loose_vec *)from;
}

INLINE void vec_store(float *to, vec v) {
    *(loose_vec *)to = v;
}

/* Each of these defines vec_all, vec_fma (a * b + c), vec_max and vec_min (of numbers that are not
 * NaN), vec_from_bytes, and vec_load_part and vec_store_part for the first 0 to LANES lanes. */
#if defined(SIMD_AVX512)
#include "kernels/simd_avx512.h"
#elif defined(SIMD_AVX2)
#include "kernels/simd_avx2.h"
#else
#include "kernels/simd_narrow.h"
#endif

/* For loops over `i` in steps of LANES, where `left` = count - i may exceed LANES. */
INLINE vec vec_load_left(const float *from, size_t left) {
    return left >= LANES ? vec_load(from) : vec_load_part(from, (int)left);
}

INLINE void vec_store_left(float *to, vec v, size_t left) {
    if (left >= LANES)
        vec_store(to, v);
    else
        vec_store_part(to, v, (int)left);
}

/* Runs the body for `i` = 0, LANES, ... below `count`. `left` is the constant LANES but for a
 * ragged end, so the loop proper has no test for it. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define EACH_VECTOR(i, left, count, ...)                                                           \
    do {                                                                                           \
        size_t i = 0;                                                                              \
        for (; i + LANES <= (count); i += LANES) {                                                 \
            const size_t left = LANES;                                                             \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
        if (i < (count)) {                                                                         \
            const size_t left = (count) % LANES;                                                   \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
    } while (0)
// NOLINTEND(bugprone-macro-parentheses)

/* v where the comparison holds, else 0. */
INLINE vec vec_where(ivec holds, vec v) {
    return (vec)(holds & (ivec)v);
}

/* The same for a > b and a == b, which AVX-512 does in one step fewer than compilers find. */
INLINE vec vec_where_above(vec a, vec b, vec v) {
#if defined(SIMD_AVX512)
    return _mm512_maskz_mov_ps(_mm512_cmp_ps_mask(a, b, _CMP_GT_OQ), v);
#else
    return vec_where(a > b, v);
#endif
}

INLINE vec vec_where_equal(vec a, vec b, vec v) {
#if defined(SIMD_AVX512)
    return _mm512_maskz_mov_ps(_mm512_cmp_ps_mask(a, b, _CMP_EQ_OQ), v);
#else
    return vec_where(a == b, v);
#endif
}

/* Of 16 / LANES vectors, added in halves: the same order at any width. */
INLINE float sum_of_sixteen(const vec *values) {
    typedef float four __attribute__((vector_size(16)));
    four parts[4];
    memcpy(parts, values, sizeof parts);
    const four sums = (parts[0] + parts[2]) + (parts[1] + parts[3]);
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

/* Relative error below 3e-7; the argument is clamped to where the result is a normal float. */
INLINE vec vec_exp(vec x) {
    const vec rounder = vec_all(0x1.8p23F); /* adding it leaves an integer in the low bits */
    x = vec_min(vec_all(88), vec_max(vec_all(-87), x));
    const vec shifted = vec_fma(x, vec_all(1.44269504F), rounder), twos = shifted - rounder;
    const vec rest =
        vec_fma(twos, vec_all(2.12194440e-4F), vec_fma(twos, vec_all(-0.693359375F), x));
    vec sum = vec_fma(vec_all(1.0F / 720), rest, vec_all(1.0F / 120));
    sum = vec_fma(sum, rest, vec_all(1.0F / 24));
    sum = vec_fma(sum, rest, vec_all(1.0F / 6));
    sum = vec_fma(sum, rest, vec_all(0.5F));
    sum = vec_fma(sum, rest, vec_all(1));
    sum = vec_fma(sum, rest, vec_all(1));
    return sum * (vec)(((uvec)shifted + 127) << 23);
}

INLINE vec vec_sigmoid(vec x) {
    return vec_all(1) / (vec_all(1) + vec_exp(-x));
}

#endif
