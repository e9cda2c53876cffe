/* `saep prune`. Results are zeroed by the caller, who frees them after a failure too. */
#ifndef SAEP_RUN_PRUNE_H
#define SAEP_RUN_PRUNE_H

#include "prune/finished.h"
#include "run/handles.h"

saep_status prune_model(const saep_model *handle, const saep_data *data,
                        const saep_options *options, struct run *run, struct pruning *pruning,
                        saep_model **smaller, saep_error *error);

struct member_files {
    size_t count;
    const saep_data *const *members, *const *test_members; /* the test's are optional */
    const saep_data *labels, *test_labels;
};

/* `schema` gets the task and the classes. */
saep_status prune_files(const struct member_files *files, const saep_options *options,
                        struct run *run, struct pruning *pruning, struct schema *schema,
                        saep_error *error);

#endif
