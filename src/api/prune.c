#include "run/prune.h"

#include "report/json.h"
#include "report/reports.h"

saep_status saep_model_prune(const saep_model *model, const saep_data *data,
                             const saep_options *options, saep_model **smaller, char **json,
                             saep_error *error) {
    if (!model || !data || !smaller)
        return FAIL(error, SAEP_BAD_USAGE,
                    "pruning needs a model, data and a place for the result");
    *smaller = NULL;
    SCOPED_HANDLE(run_end) struct run *run = NULL;
    TRY(options_start_run(options, NULL, &run, error));
    SCOPED(pruning_free) struct pruning pruning = {0};
    saep_status status = prune_model(model, data, options, run, &pruning, smaller, error);
    if (status == SAEP_OK && json)
        status = answer_json(pruning_json(&pruning, &model->model->schema), json, error);
    if (status != SAEP_OK) {
        saep_model_free(*smaller);
        *smaller = NULL;
    }
    return status;
}

saep_status saep_prune_tested(const saep_data *const *members, const saep_data *const *test_members,
                              size_t member_count, const saep_data *labels,
                              const saep_data *test_labels, const saep_options *options,
                              char **json, saep_error *error) {
    if (!members || !member_count || !labels || !json || !test_members != !test_labels)
        return FAIL(error, SAEP_BAD_USAGE, "pruning needs at least one member, and labels");
    *json = NULL;
    if (member_count > MOST_PRUNED_MEMBERS)
        return FAIL(error, SAEP_OVER_LIMIT, "%zu members are past the limit of %d", member_count,
                    MOST_PRUNED_MEMBERS);
    for (size_t i = 0; i < member_count; i++)
        if (!members[i] || (test_members && !test_members[i]))
            return FAIL(error, SAEP_BAD_USAGE, "member %zu: the data is NULL", i);
    if (option_was_set(options, "max-bytes") || option_was_set(options, "classes"))
        return FAIL(error, SAEP_BAD_USAGE,
                    "--max-bytes and --classes apply to a model, not to files of predictions");
    SCOPED_HANDLE(run_end) struct run *run = NULL;
    TRY(options_start_run(options, NULL, &run, error));
    const struct member_files files = {member_count, members, test_members, labels, test_labels};
    SCOPED(pruning_free) struct pruning pruning = {0};
    SCOPED(schema_free) struct schema schema = {0};
    TRY(prune_files(&files, options, run, &pruning, &schema, error));
    return answer_json(pruning_json(&pruning, &schema), json, error);
}

saep_status saep_prune(const saep_data *const *members, size_t member_count,
                       const saep_data *labels, const saep_options *options, char **json,
                       saep_error *error) {
    return saep_prune_tested(members, NULL, member_count, labels, NULL, options, json, error);
}
