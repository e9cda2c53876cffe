/* The table space's forests. */
#ifndef SAEP_SEARCH_SPACES_TABLE_FORESTS_H
#define SAEP_SEARCH_SPACES_TABLE_FORESTS_H

#include "search/spaces/builder.h"

/* The next forest on this view, after the `count` designs that the round has already. */
struct design forest_propose(const struct context *context, const struct view *view,
                             const struct design *proposed, int count);
bool forest_ran_long(const struct candidate *candidate); /* false for a network */
void forest_build(const struct context *context, const struct design *design,
                  struct builder *builder);

/* Sets the rate and the trees that one training's `cost` allows, and the name. */
void forest_settle(const struct context *context, struct design *design, double cost);
bool forest_shrink(struct design *design);

#endif
