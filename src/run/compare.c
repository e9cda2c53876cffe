/* Comparing methods: reads the data, then runs the study's jobs a step at a time. */
#include "base/memory.h"
#include "options/table.h"
#include "run/commands.h"

/* What `fit` would record for these settings. */
static saep_status record_options(const void *shared, const struct search_settings *settings,
                                  struct option_list *recorded, saep_error *error) {
    SCOPED(buffer_free) struct buffer alpha = {0}, seed = {0};
    buffer_print(&alpha, "%.15g", settings->selector.alpha);
    buffer_print(&seed, "%llu", (unsigned long long)settings->seed);
    const char *const own[][2] = {
        {"pruner", settings->selector.pruner},
        {"weights", settings->selector.learned_weights ? "learned" : "uniform"},
        {"grow", settings->grow_if_better ? "if-better" : "always"},
        {"alpha", alpha.bytes},
        {"seed", seed.bytes}};
    saep_options *options = NULL;
    saep_status status =
        alpha.failed || seed.failed ? FAIL_MEMORY(error) : options_copy(shared, &options, error);
    for (size_t i = 0; status == SAEP_OK && i < COUNT_OF(own); i++)
        status = option_set(options, own[i][0], own[i][1], error);
    if (status == SAEP_OK)
        status = options_record(options, OF_FIT, recorded, error);
    options_free(options);
    return status;
}

/* All that can be refused without reading the data comes first. */
static saep_status start(saep_study *study, const struct named_data *data,
                         const saep_options *given, saep_error *error) {
    TRY(options_copy(given, &study->options, error));
    saep_options *options = study->options;
    SCOPED_HANDLE(run_end) struct run *run = NULL;
    TRY(options_start_run(options, NULL, &run, error));
    struct study_settings settings = {.methods = option_text(options, "methods"),
                                      .unranked = option_text(options, "unranked"),
                                      .alphas = option_text(options, "alphas"),
                                      .pairs = option_text(options, "pairs"),
                                      .names = option_text(options, "names"),
                                      .recorder = {record_options, options},
                                      .folds = (int)option_number(options, "folds"),
                                      .folds_at_once =
                                          (int)option_number(options, "folds-at-once")};
    const char *device = option_text(options, "device");
    settings.on_device = device && strcmp(device, backend_name(BACKEND_CPU)) != 0;
    /* The pruners are on trial, so theirs is the last word. */
    TRY(option_set(options, "compact", "false", error));
    TRY(option_set(options, "distil", "false", error));
    TRY(options_search_settings(options, &settings.search, error));
    if (settings.search.deadline != 0)
        return FAIL(error, SAEP_BAD_USAGE,
                    "a comparison takes no time limit, since methods share their candidates; "
                    "use --rounds, --steps or --preset");
    options_say_arithmetic(options, run);
    TRY(study_create(&settings, &study->study, error));
    TRY(options_record(options, OF_COMPARE, &study->recorded, error));
    TRY(options_create_runner(options, &study->runner, error));
    TRY(sources_read(study, data, run, error));
    return study_start(study->study, run, study->sources, study->source_count, error);
}

saep_status compare_create(const struct named_data *data, const saep_options *options,
                           saep_study **study, saep_error *error) {
    saep_study *made = NEW(saep_study, 1);
    const saep_status status = made ? start(made, data, options, error) : FAIL_MEMORY(error);
    if (status == SAEP_OK)
        *study = made;
    else
        compare_free(made);
    return status;
}

void compare_free(saep_study *study) {
    if (!study)
        return;
    study_free(study->study);
    runner_free(study->runner);
    for (size_t i = 0; i < study->source_count; i++) {
        loaded_free(study->loaded[i]);
        free(study->sources[i].name);
    }
    free(study->loaded);
    free(study->sources);
    option_list_free(&study->recorded);
    options_free(study->options);
    free(study);
}

static saep_status step(saep_study *study, saep_error *error) {
    SCOPED_HANDLE(run_end) struct run *run = NULL;
    TRY(options_start_run(study->options, &study->cancel, &run, error));
    const struct feed feed = study_feed(study->study, run);
    TRY(feed_run(&feed, study->runner, run, error));
    return study_status(study->study, error);
}

saep_status compare_step(saep_study *study, saep_error *error) {
    saep_status status = study->failure.status;
    if (status == SAEP_OK)
        status = step(study, &study->failure);
    study->failure.status = status == SAEP_MORE ? SAEP_OK : status;
    return study->failure.status == SAEP_OK ? status
                                            : FAIL(error, status, "%s", study->failure.message);
}

saep_status compare_results(const saep_study *study, struct results *results, saep_error *error) {
    const struct runner_counts counts = runner_counts(study->runner);
    *results = *study_results(study->study);
    results->options = study->recorded;
    results->jobs_reused = counts.reused;
    results->jobs_trained = counts.trained;
    return results->data_count
               ? SAEP_OK
               : FAIL(error, SAEP_CANCELLED, "stopped before any data set was finished");
}
