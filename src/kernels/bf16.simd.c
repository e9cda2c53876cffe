/* The instructions under bf16_product.h. They are assembly because older compilers lack their
 * intrinsics, and GCC's do not say which memory a tile's load reads. */
#include "kernels/bf16.h"
#include "kernels/simd.h"

#if defined(SIMD_AVX512) && defined(SAEP_HAS_BF16)
INLINE vec round_to_halves(vec first, vec second) {
    vec halves;
    __asm__("vcvtne2ps2bf16 %1, %2, %0" : "=v"(halves) : "v"(first), "v"(second));
    return halves;
}

INLINE vec permute_halves(const uint16_t *places, vec halves) {
    return (vec)_mm512_permutexvar_epi16(_mm512_loadu_si512(places), (__m512i)halves);
}

INLINE vec dot_pairs(vec sums, vec a, vec b) {
    __asm__("vdpbf16ps %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
    return sums;
}

#define TILES_CONFIGURE(bytes) __asm__ volatile("ldtilecfg (%0)" : : "r"(bytes) : "memory")
#define TILES_RELEASE() __asm__ volatile("tilerelease")
#define TILE_LOAD(tile, from, row_bytes)                                                           \
    __asm__ volatile("tileloadd (%0,%1,1), %%tmm" #tile : : "r"(from), "r"(row_bytes) : "memory")
#define TILE_STORE(tile, to, row_bytes)                                                            \
    __asm__ volatile("tilestored %%tmm" #tile ", (%0,%1,1)"                                        \
                     :                                                                             \
                     : "r"(to), "r"(row_bytes)                                                     \
                     : "memor"                                                                     \
                       "y")
#define TILE_MULTIPLY(sums, a, b) __asm__ volatile("tdpbf16ps %tmm" #b ", %tmm" #a ", %tmm" #sums)

#include "kernels/bf16_product.h"

const struct bf16_kernels ISA_NAME(bf16_kernels) = {multiply_by_dots, multiply_by_tiles};
#else
const struct bf16_kernels ISA_NAME(bf16_kernels) = {NULL, NULL};
#endif
