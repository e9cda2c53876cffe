/* What a network would take of each budget, as a member of a model. */
#ifndef SAEP_SEARCH_SIZE_H
#define SAEP_SEARCH_SIZE_H

#include "search/budget.h"

struct sizing {
    const struct budget *budget;
    const struct problem *problem;
    const struct search_settings *settings;
    const struct encoded *encoded;
};

/* Raises `size` to that of a network as it is saved; its weights may be absent. A trunk's layers
 * are shared by all members, so with a `trunk` they count among what is paid once. */
saep_status size_raise(const struct sizing *sizing, const struct network *network,
                       const struct network *trunk, const struct design *design,
                       struct spending *size, saep_error *error);

#endif
