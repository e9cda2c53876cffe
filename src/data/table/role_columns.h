/* The roles, resolved to the columns of one table. */
#ifndef SAEP_DATA_TABLE_ROLE_COLUMNS_H
#define SAEP_DATA_TABLE_ROLE_COLUMNS_H

#include "base/run.h"
#include "data/dataset.h"
#include "data/table/names.h"
#include "data/table/profile.h"
#include "data/table/roles.h"

/* Each is NULL where there is none. */
struct role_columns {
    const struct column *target, *weights, *groups, *times;
    const struct column *targets[MOST_TARGETS]; /* where there are several; `target` is the first */
    int target_count;
    struct column blank; /* the target of a detector that has no labels */
};

static inline bool roles_is_target(const struct role_columns *named, const struct column *column) {
    for (int i = 0; i < named->target_count; i++)
        if (column == named->targets[i])
            return true;
    return column == named->target;
}

/* The column that the roles, the schema (optional) or the format name as the target, or NULL. */
struct column *roles_find_target(struct name_index *index, const struct roles *roles,
                                 const struct schema *schema);

/* Without a schema, every column that the roles name must be there. With one, the data is held-out
 * or new: it needs only its target, and has no use for groups and times. */
saep_status roles_resolve(struct name_index *index, const struct roles *roles,
                          const struct schema *schema, struct role_columns *named,
                          saep_error *error);

/* The rows whose weight is not 0: the others are as if absent. The data set owns their list. */
saep_status roles_select_rows(const struct role_columns *named, struct run *run,
                              struct dataset *dataset, struct selection *rows, saep_error *error);

/* Fills the data set's weights, groups and times. */
saep_status roles_encode(const struct role_columns *named, struct selection rows,
                         const struct roles *roles, struct run *run, struct dataset *dataset,
                         saep_error *error);

/* Before reading: marks the columns whose spelling matters as_text and, given a schema, those that
 * nothing reads as skipped. Names that are not found are left for roles_resolve to report. */
saep_status roles_prepare(struct table *table, const struct roles *roles,
                          const struct schema *schema, saep_error *error);

#endif
