/* Searching, and comparing methods. */
#include "api/checks.h"
#include "report/reports.h"

saep_status saep_search_create(const saep_data *data, const saep_options *options,
                               saep_search **search, saep_error *error) {
    REQUIRE_PLACE(search);
    REQUIRE(data);
    return fit_create(data, options, search, error);
}

void saep_search_free(saep_search *search) {
    fit_free(search);
}

saep_status saep_search_step(saep_search *search, saep_error *error) {
    REQUIRE(search);
    return fit_step(search, error);
}

void saep_search_cancel(saep_search *search) {
    if (search)
        atomic_store(&search->cancel, true);
}

saep_status saep_search_model(saep_search *search, saep_model **model, saep_error *error) {
    REQUIRE_PLACE(model);
    REQUIRE(search);
    struct model *best;
    TRY(fit_model(search, &best, error));
    return model_handle_create(best, model, error);
}

saep_status saep_search_report(saep_search *search, const saep_model *model, char **json,
                               saep_error *error) {
    REQUIRE_PLACE(json);
    REQUIRE(search && model);
    struct fit_result result;
    saep_status status = fit_conclude(search, model, &result, error);
    if (status == SAEP_OK)
        status = answer_json(fit_json(model->model, &result), json, error);
    evaluation_free(&result.test);
    return status;
}

saep_status saep_search_held_out(const saep_search *search, saep_batch_receiver receiver,
                                 void *user, saep_error *error) {
    REQUIRE(search && receiver);
    return fit_held_out(search, receiver, user, error);
}

saep_status saep_study_create(const saep_data *const *data, const char *const *names, size_t count,
                              const saep_options *options, saep_study **study, saep_error *error) {
    REQUIRE_PLACE(study);
    if (!data || count == 0)
        return FAIL(error, SAEP_BAD_USAGE, "a comparison needs at least one data set");
    for (size_t i = 0; i < count; i++)
        REQUIRE(data[i]);
    return compare_create(&(struct named_data){data, names, count}, options, study, error);
}

void saep_study_free(saep_study *study) {
    compare_free(study);
}

saep_status saep_study_step(saep_study *study, saep_error *error) {
    REQUIRE(study);
    return compare_step(study, error);
}

void saep_study_cancel(saep_study *study) {
    if (study)
        atomic_store(&study->cancel, true);
}

saep_status saep_study_report(const saep_study *study, char **json, saep_error *error) {
    REQUIRE_PLACE(json);
    REQUIRE(study);
    struct results results;
    TRY(compare_results(study, &results, error));
    return answer_json(study_json(&results), json, error);
}

saep_status saep_study_check_folder(const char *folder, saep_error *error) {
    REQUIRE(folder);
    return study_folder_prepare(folder, error);
}

saep_status saep_study_write(const saep_study *study, const char *folder, saep_error *error) {
    REQUIRE(study && folder);
    struct results results;
    TRY(compare_results(study, &results, error));
    return study_folder_write(&results, folder, study->options, error);
}
