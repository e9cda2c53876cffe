/* Vectors of LANES integers, for `.simd.c` files. A lane may hold a pair of 16 bits each. */
#ifndef SAEP_KERNELS_SIMD_INTEGER_H
#define SAEP_KERNELS_SIMD_INTEGER_H

#include "kernels/simd.h"

#include <stdbool.h>

typedef int16_t half_vec __attribute__((vector_size(2 * LANES)));

#if defined(SIMD_AVX512)
#define X86(name) _mm512_##name
typedef __m512i x86_vec;
#elif defined(SIMD_AVX2)
#define X86(name) _mm256_##name
typedef __m256i x86_vec;
#endif

INLINE ivec ivec_all(int32_t x) {
    return (ivec){0} + x;
}

INLINE ivec ivec_load(const int32_t *from) {
    ivec v;
    memcpy(&v, from, sizeof v);
    return v;
}

INLINE ivec ivec_max(ivec a, ivec b) {
#if defined(X86)
    return (ivec)X86(max_epi32)((x86_vec)a, (x86_vec)b);
#else
    return ((a > b) & a) | ((a <= b) & b);
#endif
}

INLINE ivec ivec_min(ivec a, ivec b) {
#if defined(X86)
    return (ivec)X86(min_epi32)((x86_vec)a, (x86_vec)b);
#else
    return ((a < b) & a) | ((a >= b) & b);
#endif
}

/* As vec_load_left and vec_store_left. */
INLINE ivec ivec_from_halves(const int16_t *from, size_t left) {
    half_vec halves = {0};
    if (left >= LANES)
        memcpy(&halves, from, sizeof halves);
    else
        memcpy(&halves, from, left * sizeof *from);
#if defined(SIMD_AVX512)
    return (ivec)_mm512_cvtepi16_epi32((__m256i)halves);
#elif defined(SIMD_AVX2)
    return (ivec)_mm256_cvtepi16_epi32((__m128i)halves);
#else
    return __builtin_convertvector(halves, ivec);
#endif
}

INLINE void ivec_to_halves(int16_t *to, ivec v, size_t left) {
    const half_vec halves = __builtin_convertvector(v, half_vec);
    if (left >= LANES)
        memcpy(to, &halves, sizeof halves);
    else
        memcpy(to, &halves, left * sizeof *to);
}

INLINE ivec pairs_all(const int16_t *pair) {
    int32_t both;
    memcpy(&both, pair, sizeof both);
    return ivec_all(both);
}

INLINE ivec pairs_from_bytes(const int8_t *from) {
#if defined(SIMD_AVX512)
    return (ivec)_mm512_cvtepi8_epi16(_mm256_loadu_si256((const __m256i_u *)from));
#elif defined(SIMD_AVX2)
    return (ivec)_mm256_cvtepi8_epi16(_mm_loadu_si128((const __m128i_u *)from));
#else
    typedef int16_t pairs __attribute__((vector_size(4 * LANES)));
    int8_t bytes __attribute__((vector_size(2 * LANES)));
    memcpy(&bytes, from, sizeof bytes);
    return (ivec) __builtin_convertvector(bytes, pairs);
#endif
}

/* Not every processor with AVX-512 has it. */
INLINE bool has_vnni(void) {
#if defined(SIMD_AVX512)
    return __builtin_cpu_supports("avx512vnni");
#else
    return false;
#endif
}

/* Adds both products of each lane's pairs. A sum may wrap. */
INLINE ivec pairs_dot(ivec sums, ivec a, ivec b, bool vnni) {
    (void)vnni;
#if defined(SIMD_AVX512)
    if (vnni) {
        __asm__("vpdpwssd %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
        return sums;
    }
#endif
#if defined(X86)
    const ivec products = (ivec)X86(madd_epi16)((x86_vec)a, (x86_vec)b);
#elif defined(SIMD_NEON)
    const int16x8_t x = (int16x8_t)a, y = (int16x8_t)b;
    const ivec products =
        vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y));
#else
    const ivec products =
        ((ivec)((uvec)a << 16) >> 16) * ((ivec)((uvec)b << 16) >> 16) + (a >> 16) * (b >> 16);
#endif
    return (ivec)((uvec)sums + (uvec)products);
}

#endif
