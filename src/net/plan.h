/* Where a network's values lie while it runs. A back end starts a plan, says which layers it
 * computes together, and has the outputs placed. */
#ifndef SAEP_NET_PLAN_H
#define SAEP_NET_PLAN_H

#include "net/network.h"

/* One layer's output. Sizes and offsets are in floats for one row. */
struct step {
    size_t size, offset;
    int host;     /* the layer with which it is computed: itself, or an earlier one */
    bool trained; /* and so are all that read it */
    size_t span;  /* of a host: all its outputs, side by side, */
    int until;    /* and the last layer that needs any of them */
};

struct plan {
    const struct network *network;
    struct step *steps; /* by source, so the input's is at NETWORK_INPUT. It has offset 0. */
    size_t row_floats;
};

/* Which outputs keep their place after the last layer has read them. */
enum keeping { KEEP_NONE, KEEP_UNREAD, KEEP_ALL };

/* In `training`, the layers without weights are trained. Free the plan even if this fails. */
saep_status plan_start(const struct network *network, bool training, struct plan *plan,
                       saep_error *error);
void plan_free(struct plan *plan);

/* Gives each host the lowest offset that is free, a multiple of `alignment`. */
void plan_place(struct plan *plan, enum keeping keeping, size_t alignment);

#endif
