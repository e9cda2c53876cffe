/* Targets so far from all others that they can only be slips or placeholders. */
#ifndef SAEP_DATA_TABLE_OUTLIERS_H
#define SAEP_DATA_TABLE_OUTLIERS_H

#include "base/run.h"
#include "data/dataset.h"
#include "data/table/profile.h"

/* Takes their rows out of `rows`, whose new list the data set owns, and names them. */
saep_status outliers_leave_out(const struct column *target, struct conversion conversion,
                               struct run *run, struct dataset *dataset, struct selection *rows,
                               saep_error *error);

#endif
