/* Products that round their factors to bfloat16, and sum them in floats. */
#ifndef SAEP_KERNELS_BF16_H
#define SAEP_KERNELS_BF16_H

#include "kernels/product.h"

/* What a recipe's `bf16` holds. Each sums in an order of its own, so each gives a job another key.
 */
enum bf16_unit {
    BF16_OFF,
    BF16_DEVICE, /* a GPU's; the processor keeps to floats */
    BF16_DOTS,   /* AVX-512 BF16 */
    BF16_TILES   /* AMX */
};

/* As `multiply`, but `hard` is not applied, and one of `a_row` and `a_step` is 1. */
typedef void bf16_multiply(const struct product *product);

/* Both are NULL except for AVX-512, and with an assembler that lacks the instructions. */
struct bf16_kernels {
    bf16_multiply *dots, *tiles;
};

ISA_DECLARE(bf16_kernels);

/* NULL unless the processor has the unit, the system allows it, and it passes bf16_is_right. */
bf16_multiply *bf16_multiplier(enum bf16_unit unit);

/* Of those that have a multiplier; or BF16_OFF. */
enum bf16_unit bf16_best_unit(void);

const char *bf16_unit_name(enum bf16_unit unit);

/* Whether it gives the bits of plain loops, on sums that are exact in any order. */
bool bf16_is_right(bf16_multiply *multiply);

/* Rounding and packing the factors would cost a smaller product more than they save. */
static inline bool bf16_suits(const struct product *product) {
    return product->rows >= 16 && product->columns >= 32 && product->depth >= 32;
}

#endif
