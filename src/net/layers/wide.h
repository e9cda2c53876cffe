/* The usual convolution with many weights. Their Winograd planes would be four times as large, and
 * take longer to fetch than to compute, so each small block of weights is transformed as it is
 * used, and each block's gradient is transformed back at once. */
#ifndef SAEP_NET_LAYERS_WIDE_H
#define SAEP_NET_LAYERS_WIDE_H

#include "net/layer.h"

bool wide_suits(size_t inputs, size_t units);
struct needs wide_needs(const struct pass *pass, size_t saved);
void wide_pack(const struct pass *pass);
float *wide_unpack_gradient(const struct pass *pass, float *room);
void wide_forward(const struct pass *pass);
void wide_backward(const struct pass *pass);

#endif
