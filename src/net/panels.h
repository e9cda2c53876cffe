/* Products with a matrix too large for the cache. It is stored as panels[][depth][width], the last
 * of which may be narrower, so that it is read in order and can be fetched ahead. */
#ifndef SAEP_NET_PANELS_H
#define SAEP_NET_PANELS_H

#include "kernels/kernels.h"

/* Of matrix[rows][columns], and of its transpose. */
void panels_pack(const struct kernels *kernels, const float *matrix, size_t rows, size_t columns,
                 float *panels);
void panels_pack_transposed(const struct kernels *kernels, const float *matrix, size_t rows,
                            size_t columns, float *panels);

/* With b in panels, and an `a_step` of 1. The bits are those of the plain product. */
void panels_multiply(const struct kernels *kernels, bool may_round, const struct product *product);

/* With one panel, of any size. */
static inline void panel_multiply(const struct kernels *kernels, bool may_round,
                                  const struct product *product, const float *ahead,
                                  size_t floats) {
    if (product->columns == kernels->panel->width && product->rows && product->depth &&
        !kernels_round(kernels, may_round, product))
        kernels->panel->multiply(product, ahead, floats);
    else
        kernels_multiply(kernels, may_round, product);
}

#endif
