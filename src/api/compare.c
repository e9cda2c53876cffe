/* Comparing methods. */
#include "base/buffer.h"
#include "base/memory.h"
#include "data/table/names.h"
#include "report/study_folder.h"
#include "run/compare_sources.h"

#include <inttypes.h>

struct saep_study {
    saep_options *options;
    struct sources sources;
    struct runner *runner;
    struct study *study;
    atomic_bool cancel;
    saep_error failure; /* that ended it */
};

static saep_status read_lists(const saep_options *options, struct study_settings *settings,
                              saep_error *error) {
    const struct {
        const char *option;
        struct words *list;
    } lists[] = {{"methods", &settings->methods},
                 {"unranked", &settings->unranked},
                 {"alphas", &settings->alphas},
                 {"pairs", &settings->pairs},
                 {"names", &settings->names}};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        const char *text = saep_options_get(options, lists[i].option);
        if (text)
            TRY(list_parse(text, lists[i].list, error));
    }
    return SAEP_OK;
}

static void free_lists(struct study_settings *settings) {
    words_free(&settings->methods);
    words_free(&settings->unranked);
    words_free(&settings->alphas);
    words_free(&settings->pairs);
    words_free(&settings->names);
}

static saep_status set_method(saep_options *options, const struct search_settings *settings,
                              saep_error *error) {
    TRY(saep_options_set(options, "pruner", settings->selector.pruner, error));
    TRY(saep_options_set(options, "weights",
                         settings->selector.learned_weights ? "learned" : "uniform", error));
    TRY(saep_options_set(options, "grow", settings->grow_if_better ? "if-better" : "always",
                         error));
    struct buffer alpha = {0}, seed = {0};
    buffer_print(&alpha, "%.15g", settings->selector.alpha);
    buffer_print(&seed, "%" PRIu64, settings->seed);
    saep_status status = alpha.failed || seed.failed
                             ? FAIL_MEMORY(error)
                             : saep_options_set(options, "alpha", alpha.bytes, error);
    if (status == SAEP_OK)
        status = saep_options_set(options, "seed", seed.bytes, error);
    buffer_free(&alpha);
    buffer_free(&seed);
    return status;
}

static saep_status record_options(const void *context, const struct search_settings *settings,
                                  struct option_list *recorded, saep_error *error) {
    saep_options *options = NULL;
    TRY(options_copy(context, &options, error));
    struct search_settings unused;
    saep_status status = set_method(options, settings, error);
    if (status == SAEP_OK)
        status = options_search_settings(options, &unused, recorded, error);
    saep_options_free(options);
    return status;
}

/* Every search gets the same latency costs.
 */
static saep_status read_search_settings(saep_options *options, struct search_settings *settings,
                                        struct option_list *recorded, saep_error *error) {
    TRY(options_search_settings(options, settings, recorded, error));
    const char *costs = option_list_find(recorded, "latency-calibration");
    return costs ? saep_options_set(options, "latency-calibration", costs, error) : SAEP_OK;
}

/* All that can be refused without reading the data. */
static saep_status check_settings(saep_study *study, const struct study_settings *settings,
                                  saep_error *error) {
    if (settings->search.deadline != 0)
        return FAIL(error, SAEP_BAD_USAGE,
                    "a comparison takes no time limit, since methods share their candidates; "
                    "use --rounds, --steps or --preset");
    struct methods methods;
    const saep_status status = methods_parse(settings, &methods, error);
    free(methods.items);
    TRY(status);
    const struct runner_settings runner = options_runner_settings(study->options);
    return runner_create(&runner, &study->runner, error);
}

static saep_status start(saep_study *study, const saep_data *const *data, const char *const *names,
                         size_t count, struct run *run, saep_error *error) {
    struct study_settings settings = {.recorder = {record_options, study->options},
                                      .folds = (int)option_number(study->options, "folds"),
                                      .folds_at_once =
                                          (int)option_number(study->options, "folds-at-once")};
    struct option_list recorded = {0};
    saep_status status = read_lists(study->options, &settings, error);
    if (status == SAEP_OK)
        status = read_search_settings(study->options, &settings.search, &recorded, error);
    if (status == SAEP_OK)
        status = check_settings(study, &settings, error);
    if (status == SAEP_OK)
        status = sources_read(data, names, count, study->options, run, &study->sources, error);
    if (status == SAEP_OK)
        status = study_create(run, study->sources.items, count, &settings, &recorded, &study->study,
                              error);
    option_list_free(&recorded);
    free_lists(&settings);
    return status;
}

saep_status saep_study_create(const saep_data *const *data, const char *const *names, size_t count,
                              const saep_options *options, saep_study **study, saep_error *error) {
    if (!study || !data || count == 0)
        return FAIL(error, SAEP_BAD_USAGE, "a comparison needs at least one data set");
    *study = NULL;
    saep_study *made = NEW(saep_study, 1);
    if (!made)
        return FAIL_MEMORY(error);
    struct run *run = NULL;
    saep_status status = options_copy(options, &made->options, error);
    if (status == SAEP_OK)
        status = options_start_run(made->options, NULL, &run, error);
    if (status == SAEP_OK)
        status = start(made, data, names, count, run, error);
    run_end(run);
    if (status == SAEP_OK)
        *study = made;
    else
        saep_study_free(made);
    return status;
}

void saep_study_free(saep_study *study) {
    if (!study)
        return;
    study_free(study->study);
    runner_free(study->runner);
    sources_free(&study->sources);
    saep_options_free(study->options);
    free(study);
}

static saep_status tell(void *study, size_t index, struct job_result *result, saep_error *error) {
    (void)error;
    study_tell(study, index, result);
    job_result_release(result);
    return SAEP_OK;
}

static saep_status step(saep_study *study, struct run *run, saep_error *error) {
    struct job_batch batch = {.finished = tell, .context = study->study};
    batch.count = study_jobs(study->study, &batch.jobs);
    if (batch.count == 0)
        return SAEP_OK;
    double work = 0, from = 0, to = 0;
    for (size_t i = 0; i < batch.count; i++)
        work += job_work(batch.jobs[i]);
    study_progress(study->study, &from, &to);
    run_stage(run, "comparing", from, to, (uint64_t)work);
    TRY(runner_run(study->runner, run, &batch, error));
    /* Only training is counted, and testing the last folds' ensembles can take minutes. */
    if (to >= 1)
        run_stage(run, "testing", 0, 1, 0);
    return study_advance(study->study, run, error);
}

saep_status saep_study_step(saep_study *study, saep_error *error) {
    if (!study)
        return FAIL(error, SAEP_BAD_USAGE, "saep_study_step needs a study");
    saep_status status = study->failure.status;
    struct run *run = NULL;
    if (status == SAEP_OK)
        status = options_start_run(study->options, &study->cancel, &run, &study->failure);
    if (status == SAEP_OK)
        status = step(study, run, &study->failure);
    run_end(run);
    if (status != SAEP_OK && status != SAEP_MORE) {
        study->failure.status = status;
        return FAIL(error, status, "%s", study->failure.message);
    }
    study->failure.status = SAEP_OK;
    return status;
}

void saep_study_cancel(saep_study *study) {
    if (study)
        atomic_store(&study->cancel, true);
}

/* The runner knows which jobs came from a checkpoint. */
static saep_status finished_results(const saep_study *study, struct results *results,
                                    saep_error *error) {
    if (!study)
        return FAIL(error, SAEP_BAD_USAGE, "there is no study");
    *results = *study_results(study->study);
    const struct runner_counts counts = runner_counts(study->runner);
    results->jobs_reused = counts.reused;
    results->jobs_trained = counts.trained;
    return results->data_count
               ? SAEP_OK
               : FAIL(error, SAEP_CANCELLED, "stopped before any data set was finished");
}

saep_status saep_study_report(const saep_study *study, char **json, saep_error *error) {
    if (!json)
        return FAIL(error, SAEP_BAD_USAGE, "saep_study_report needs a place for its text");
    *json = NULL;
    struct results results;
    json_t *report = NULL;
    TRY(finished_results(study, &results, error));
    TRY(results_json(&results, &report, error));
    return answer_json(report, json, error);
}

saep_status saep_study_check_folder(const char *folder, saep_error *error) {
    return folder ? report_prepare(folder, error)
                  : FAIL(error, SAEP_BAD_USAGE, "saep_study_check_folder needs a folder");
}

saep_status saep_study_write(const saep_study *study, const char *folder, saep_error *error) {
    if (!folder)
        return FAIL(error, SAEP_BAD_USAGE, "saep_study_write needs a folder");
    struct results results;
    struct run *run = NULL;
    TRY(finished_results(study, &results, error));
    TRY(options_start_run(study->options, NULL, &run, error));
    const saep_status status =
        report_write(&results, folder, option_is_on(study->options, "keep-formulas"), run, error);
    run_end(run);
    return status;
}
