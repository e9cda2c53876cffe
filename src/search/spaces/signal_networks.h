/* The networks of the signal space: separable convolutions over time, as in LITE (Ismail-Fawaz et
 * al. 2023), and for sound plain ones over time and frequency. */
#ifndef SAEP_SEARCH_SPACES_SIGNAL_NETWORKS_H
#define SAEP_SEARCH_SPACES_SIGNAL_NETWORKS_H

#include "search/spaces/builder.h"

void signal_network_start(const struct context *context, struct design *design);
/* All but the head. */
int signal_network_build(const struct context *context, const struct design *design,
                         struct builder *builder);
bool signal_network_settle(const struct context *context, struct design *design,
                           const struct network *network);
bool signal_network_shrink(struct design *design);

#endif
