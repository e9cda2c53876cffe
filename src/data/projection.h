/* Rows in the terms of a schema that has only some of their columns and levels. */
#ifndef SAEP_DATA_PROJECTION_H
#define SAEP_DATA_PROJECTION_H

#include "base/run.h"
#include "data/dataset.h"

/* The inputs of `to` are among those of `from`, in the same order. The result borrows from
 * `dataset`. Call dataset_free after a failure too. */
saep_status dataset_project(struct run *run, const struct dataset *dataset,
                            const struct schema *from, const struct schema *to,
                            struct dataset *projected, saep_error *error);

#endif
