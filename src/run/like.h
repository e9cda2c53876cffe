/* --like: what a fit takes over from an earlier model. */
#ifndef SAEP_RUN_LIKE_H
#define SAEP_RUN_LIKE_H

#include "model/model.h"
#include "options/options.h"

/* Loads the model, if the option names one, and gives its options to those that are not set.
 * `*designs` lives as long as the model, and is NULL if it has none. */
saep_status like_adopt(saep_options *options, struct run *run, struct model **model,
                       const char **designs, saep_error *error);

#endif
