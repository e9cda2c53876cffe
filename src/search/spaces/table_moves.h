/* From a table design to its neighbours. */
#ifndef SAEP_SEARCH_SPACES_TABLE_MOVES_H
#define SAEP_SEARCH_SPACES_TABLE_MOVES_H

#include "search/spaces/builder.h"

/* A network that was best early in its training went on to fit noise. */
static inline bool network_overfitted(const struct candidate *network) {
    return network->best_at < 0.75;
}

enum detail { DETAIL_SMOOTH, DETAIL_MEDIUM, DETAIL_SHARP };

/* A neighbour of `parent` that neither the search nor `proposed[count]` has; failing that, the
 * parent's design itself, to be trained from another seed. */
struct design table_neighbour(const struct context *context, const struct candidate *parent,
                              const struct design *proposed, int count);

/* Where some moves at random lead from `design`. */
struct design table_random(const struct context *context, struct design design, size_t number);

#endif
