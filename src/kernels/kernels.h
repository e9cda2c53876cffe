/* The families of kernels that networks run on, for one instruction set. */
#ifndef SAEP_KERNELS_KERNELS_H
#define SAEP_KERNELS_KERNELS_H

#include "kernels/bf16.h"
#include "kernels/depthwise.h"
#include "kernels/direct.h"
#include "kernels/elementwise.h"
#include "kernels/panel.h"
#include "kernels/product.h"
#include "kernels/signal.h"
#include "kernels/spatial.h"
#include "kernels/update.h"
#include "kernels/winograd.h"

struct kernels {
    const struct product_kernels *product;
    const struct winograd_kernels *winograd;
    const struct elementwise_kernels *elementwise;
    const struct spatial_kernels *spatial;
    const struct update_kernels *update;
    const struct direct_kernels *direct;
    const struct signal_kernels *signal;
    const struct panel_kernels *panel;
    const struct depthwise_kernels *depthwise;
    bf16_multiply *bf16; /* NULL, unless a recipe asks for it */
};

static inline struct kernels kernels_for(enum isa isa) {
    return (struct kernels){ISA_SELECT(product_kernels, isa),     ISA_SELECT(winograd_kernels, isa),
                            ISA_SELECT(elementwise_kernels, isa), ISA_SELECT(spatial_kernels, isa),
                            ISA_SELECT(update_kernels, isa),      ISA_SELECT(direct_kernels, isa),
                            ISA_SELECT(signal_kernels, isa),      ISA_SELECT(panel_kernels, isa),
                            ISA_SELECT(depthwise_kernels, isa),   .bf16 = NULL};
}

/* Whether a product that `may_round` its factors does. */
static inline bool kernels_round(const struct kernels *kernels, bool may_round,
                                 const struct product *product) {
    return kernels->bf16 && may_round && bf16_suits(product);
}

static inline void kernels_multiply(const struct kernels *kernels, bool may_round,
                                    const struct product *product) {
    (kernels_round(kernels, may_round, product) ? kernels->bf16
                                                : kernels->product->multiply)(product);
}

/* To sums[columns], from rows that are `stride` apart. */
static inline void kernels_add_rows(const struct kernels *kernels, const float *values,
                                    size_t stride, size_t rows, size_t columns,
                                    float *sums) { // NOLINT: written
    const float one = 1;
    kernels->product->multiply(
        &(struct product){1, columns, rows, &one, 0, 0, values, stride, sums, .accumulate = true});
}

#endif
