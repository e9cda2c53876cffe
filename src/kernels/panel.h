/* Products with a panel: as many columns of b as one tile of registers has. */
#ifndef SAEP_KERNELS_PANEL_H
#define SAEP_KERNELS_PANEL_H

#include "kernels/product.h"

struct panel_kernels {
    size_t width; /* 16 or 32 */
    /* Of `width` columns, with the bits that product.h gives. Either `a_row` is 1, or `a_step` is
     * and `b_row` is `width`. Meanwhile it fetches so many floats from `ahead` into the cache, as
     * the processor would not before they are needed. */
    void (*multiply)(const struct product *product, const float *ahead, size_t floats);
};

ISA_DECLARE(panel_kernels);

#endif
