/* Noticing an input that gives the target away. */
#ifndef SAEP_DATA_TABLE_LEAKS_H
#define SAEP_DATA_TABLE_LEAKS_H

#include "base/run.h"
#include "data/dataset.h"

/* Warns of each input that alone, on a sample of the rows, never errs about the target. */
saep_status leaks_warn(const struct schema *schema, const struct dataset *dataset, struct run *run,
                       saep_error *error);

#endif
