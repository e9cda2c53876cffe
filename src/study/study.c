#include "study/study.h"

#include "base/machine.h"
#include "base/memory.h"
#include "study/fold.h"

#include <string.h>

#define LEAST_FOLDS_AT_ONCE 10
#define MEMORY_SHARE 4 /* the folds in flight may take about one part in this many */

/* A fold in flight. */
struct flight {
    struct fold fold;
    saep_error error;
};

struct study {
    struct search_settings settings;
    struct study_recorder recorder;
    struct subjects subjects;
    struct results results;
    struct flight *flights;
    int flight_count, most_flights;
    size_t memory_limit;
    int next_data, next_fold; /* the first that has not started */
    const struct job **jobs;  /* pending */
    struct shared_job **places;
    size_t job_count, job_capacity, place_capacity;
};

/* Values in a row. The paper's spaces take a fixed number of steps, so work goes by this. */
static double row_width(const struct subject *subject) {
    const struct schema *schema = subject->source.schema;
    return (double)MAX(shape_size(schema->image), schema->input_count);
}

/* Roughly: the encoded rows, a few candidates' outputs a round, and each search's sums of them. */
static double fold_memory(const struct study *study, const struct subject *subject) {
    const double outputs = subject->is_pair ? 2 : schema_outputs(subject->source.schema);
    const double matrices = 5.0 * study->settings.rounds + 4.0 * study->results.methods.count;
    const double value_bytes = subject->source.dataset->pixels ? 1 : 2 * sizeof(float);
    return (double)subject->rows *
           (row_width(subject) * value_bytes + matrices * outputs * sizeof(float));
}

static bool has_room(const struct study *study, const struct subject *next) {
    double bytes = fold_memory(study, next);
    for (int i = 0; i < study->flight_count; i++)
        bytes += fold_memory(study, study->flights[i].fold.subject);
    return study->flight_count == 0 ||
           (study->flight_count < study->most_flights && bytes <= (double)study->memory_limit);
}

static saep_status open_data_set(struct study *study, int data, saep_error *error) {
    struct subject *subject = &study->subjects.items[data];
    struct data_summary *summary = &study->results.data[data];
    *summary = (struct data_summary){.name = text_copy(subject->name),
                                     .regression = !subject->source.schema->class_count,
                                     .rows = subject->rows,
                                     .test_folds = NEW(uint16_t, subject->rows)};
    if (!summary->name || !summary->test_folds)
        return FAIL_MEMORY(error);
    const saep_status status =
        subject_open(subject, study->results.folds, study->settings.seed, error);
    if (status != SAEP_OK)
        error_prefix(error, "%s", subject->name);
    for (int fold = 0; fold < subject->split_count; fold++)
        for (size_t i = 0; i < subject->splits[fold].held.count; i++)
            summary->test_folds[subject->splits[fold].held.items[i]] = (uint16_t)fold;
    return status;
}

struct sweep {
    struct study *study;
    struct run *run;
    struct flight *flights;
};

/* Runs the task on the folds in flight from `first` on, and reports the earliest failure. */
static saep_status each_flight(struct study *study, struct run *run, int first, run_task task,
                               saep_error *error) {
    struct sweep sweep = {study, run, study->flights + first};
    run_each(run, (size_t)(study->flight_count - first), task, &sweep);
    for (int i = first; i < study->flight_count; i++) {
        const struct flight *flight = &study->flights[i];
        if (flight->error.status == SAEP_CANCELLED)
            return FAIL(error, SAEP_CANCELLED, "cancelled");
        if (flight->error.status != SAEP_OK)
            return FAIL(error, flight->error.status, "%s, fold %d: %s", flight->fold.subject->name,
                        flight->fold.index, flight->error.message);
    }
    return SAEP_OK;
}

static void start_flight(void *context, size_t index) {
    const struct sweep *sweep = context;
    struct flight *flight = &sweep->flights[index];
    flight->error.status = fold_start(&flight->fold, sweep->run, &sweep->study->settings,
                                      sweep->study->recorder, &flight->error);
}

static void advance_flight(void *context, size_t index) {
    const struct sweep *sweep = context;
    struct flight *flight = &sweep->flights[index];
    saep_status status = fold_advance(&flight->fold, sweep->run, &flight->error);
    if (status == SAEP_OK && fold_is_over(&flight->fold))
        status = fold_score(&flight->fold, sweep->run, &sweep->study->results, &flight->error);
    flight->error.status = status;
}

static saep_status admit_folds(struct study *study, struct run *run, saep_error *error) {
    const int first = study->flight_count;
    while (study->next_data < study->subjects.count &&
           has_room(study, &study->subjects.items[study->next_data])) {
        if (study->next_fold == 0)
            TRY(open_data_set(study, study->next_data, error));
        study->flights[study->flight_count++] =
            (struct flight){.fold = {.subject = &study->subjects.items[study->next_data],
                                     .methods = &study->results.methods,
                                     .data = study->next_data,
                                     .index = study->next_fold}};
        study->next_fold = (study->next_fold + 1) % study->results.folds;
        study->next_data += study->next_fold == 0;
    }
    return each_flight(study, run, first, start_flight, error);
}

/* Folds stay in the order in which they started, so all before the first are finished. */
static void retire_folds(struct study *study, struct run *run) {
    struct results *results = &study->results;
    int staying = 0;
    for (int i = 0; i < study->flight_count; i++) {
        struct fold *fold = &study->flights[i].fold;
        if (!fold_is_over(fold)) {
            study->flights[staying++].fold = *fold;
            continue;
        }
        results->jobs_distinct += fold->job_count;
        for (int method = 0; method < results->methods.count; method++)
            results->jobs_asked += fold->arms[method].jobs_asked;
        fold_free(fold);
    }
    study->flight_count = staying;
    const int finished = staying ? study->flights[0].fold.data : study->next_data;
    while (results->data_count < finished) {
        struct subject *subject = &study->subjects.items[results->data_count++];
        subject_close(subject);
        run_say(run, SAEP_EVENT_NOTE, "finished %s (%d of %d)", subject->name, results->data_count,
                results->planned_count);
    }
}

static saep_status list_jobs(struct study *study, struct fold *fold, saep_error *error) {
    const size_t known = fold->job_count;
    TRY(fold_collect_jobs(fold, error));
    for (size_t i = known; i < fold->job_count; i++) {
        const size_t count = study->job_count + 1;
        if (!memory_reserve(&study->jobs, &study->job_capacity, count, sizeof(void *)) ||
            !memory_reserve(&study->places, &study->place_capacity, count, sizeof(void *)))
            return FAIL_MEMORY(error);
        study->jobs[study->job_count] = fold->jobs[i].job;
        study->places[study->job_count++] = &fold->jobs[i];
    }
    return SAEP_OK;
}

static saep_status step_folds(struct study *study, struct run *run, saep_error *error) {
    TRY(each_flight(study, run, 0, advance_flight, error));
    retire_folds(study, run);
    return SAEP_OK;
}

/* A step may need only jobs that were trained earlier; then the searches simply go on. */
static saep_status plan_jobs(struct study *study, struct run *run, saep_error *error) {
    for (;;) {
        TRY(admit_folds(study, run, error));
        for (int i = 0; i < study->flight_count; i++)
            TRY(list_jobs(study, &study->flights[i].fold, error));
        if (study->job_count || !study->flight_count)
            return SAEP_OK;
        TRY(step_folds(study, run, error));
    }
}

static saep_status prepare(struct study *study, struct run *run, const struct study_source *sources,
                           size_t count, const struct study_settings *settings, saep_error *error) {
    if (count == 0)
        return FAIL(error, SAEP_BAD_USAGE, "a comparison needs at least one data set");
    if (settings->folds < 2 || settings->folds > UINT16_MAX)
        return FAIL(error, SAEP_BAD_USAGE, "--folds must be from 2 to %d", UINT16_MAX);
    study->settings = settings->search;
    study->recorder = settings->recorder;
    study->results.folds = settings->folds;
    TRY(methods_parse(settings, &study->results.methods, error));
    TRY(subjects_plan(sources, count, settings, &study->subjects, error));
    TRY(results_allocate(&study->results, study->subjects.count, error));

    const int wanted = settings->folds_at_once;
    const int64_t all = (int64_t)study->subjects.count * settings->folds;
    study->most_flights =
        (int)MIN(all, wanted > 0 ? wanted : MAX(LEAST_FOLDS_AT_ONCE, 2 * run_threads(run)));
    study->memory_limit = wanted > 0 ? SIZE_MAX : machine_memory() / MEMORY_SHARE;
    study->flights = NEW(struct flight, (size_t)study->most_flights);
    return study->flights ? plan_jobs(study, run, error) : FAIL_MEMORY(error);
}

static saep_status keep_shared_options(const struct option_list *options, struct results *results,
                                       saep_error *error) {
    for (size_t i = 0; i < options->count; i++) {
        const struct option_value *item = &options->items[i];
        if (strcmp(item->name, "pruner") != 0 && strcmp(item->name, "weights") != 0 &&
            !option_list_add(&results->options, item->name, item->value))
            return FAIL_MEMORY(error);
    }
    return SAEP_OK;
}

saep_status study_create(struct run *run, const struct study_source *sources, size_t count,
                         const struct study_settings *settings, const struct option_list *options,
                         struct study **study, saep_error *error) {
    *study = NEW(struct study, 1);
    if (!*study)
        return FAIL_MEMORY(error);
    saep_status status = keep_shared_options(options, &(*study)->results, error);
    if (status == SAEP_OK)
        status = prepare(*study, run, sources, count, settings, error);
    if (status != SAEP_OK) {
        study_free(*study);
        *study = NULL;
    }
    return status;
}

void study_free(struct study *study) {
    if (!study)
        return;
    for (int i = 0; i < study->flight_count; i++)
        fold_free(&study->flights[i].fold);
    subjects_free(&study->subjects);
    results_free(&study->results);
    free(study->flights);
    free(study->jobs);
    free(study->places);
    free(study);
}

size_t study_jobs(const struct study *study, const struct job *const **jobs) {
    *jobs = study->jobs;
    return study->job_count;
}

void study_tell(struct study *study, size_t index, struct job_result *result) {
    if (!study_was_told(study, index))
        study->places[index]->result = job_result_retain(result);
}

bool study_was_told(const struct study *study, size_t index) {
    return study->places[index]->result != NULL;
}

saep_status study_advance(struct study *study, struct run *run, saep_error *error) {
    for (size_t i = 0; i < study->job_count; i++)
        if (!study_was_told(study, i))
            return FAIL(error, SAEP_BAD_USAGE, "job %zu of the study has no result yet", i);
    study->job_count = 0;
    TRY(step_folds(study, run, error));
    TRY(plan_jobs(study, run, error));
    return study->job_count ? SAEP_MORE : SAEP_OK;
}

void study_progress(const struct study *study, double *from, double *to) {
    double all = 0, started = 0;
    for (int data = 0; data < study->subjects.count; data++) {
        const double width = row_width(&study->subjects.items[data]);
        all += width * study->results.folds;
        if (data <= study->next_data)
            started += width * (data < study->next_data ? study->results.folds : study->next_fold);
    }
    *from = *to = started / all;
    for (int i = 0; i < study->flight_count; i++) {
        const struct fold *fold = &study->flights[i].fold;
        const double share = row_width(fold->subject) / all / fold->methods->count;
        for (int method = 0; method < fold->methods->count; method++) {
            double begin = 1, end = 1;
            if (!fold->arms[method].over)
                search_progress(fold->arms[method].search, &begin, &end);
            *from -= share * (1 - begin);
            *to -= share * (1 - end);
        }
    }
    *from = MAX(*from, 0);
}

const struct results *study_results(const struct study *study) {
    return &study->results;
}
