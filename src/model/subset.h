/* Models made from other models. */
#ifndef SAEP_MODEL_SUBSET_H
#define SAEP_MODEL_SUBSET_H

#include "model/model.h"

/* A model of the members at these distinct `indexes`, in that order, with new `weights` (NULL: the
 * old ones, scaled to sum to 1). Layers that no kept member reads leave; the inputs stay.
 * The history's pairs and the disagreement are cut down to match, and the whole's metrics leave.
 * Scale and shift are copied: the caller may set them, like the history, afterwards. */
saep_status model_subset(const struct model *model, const int *indexes, const double *weights,
                         int count, struct model **subset, saep_error *error);

/* A copy, rounded to `precision`. */
saep_status model_convert(const struct model *model, enum precision precision,
                          struct model **converted, saep_error *error);

/* Of its heads and all that they read, so a shared layer counts for each member that reads it. */
saep_status member_parameters(const struct model *model, const struct member *member,
                              size_t *parameters, saep_error *error);

/* What a layer's outputs count for in the weighted sum of the members; 0 for all but heads. */
float model_layer_share(const struct model *model, int layer);

/* As --families names it. */
const char *member_family(const struct model *model, const struct member *member);

#endif
