/* A convolution with any window, as a product with its unfolded patches (im2col). */
#ifndef SAEP_NET_LAYERS_UNFOLDED_H
#define SAEP_NET_LAYERS_UNFOLDED_H

#include "net/layer.h"

void unfolded_cost(const struct layer *layer, struct cost *cost);
struct needs unfolded_needs(const struct pass *pass);
void unfolded_pack(const struct pass *pass);
void unfolded_forward(const struct pass *pass); /* with the activation */
void unfolded_backward(const struct pass *pass);

#endif
