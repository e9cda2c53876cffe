#include "study/study.h"

#include "base/machine.h"
#include "base/memory.h"
#include "study/fold.h"

enum {
    LEAST_FOLDS_AT_ONCE = 10,
    MEMORY_SHARE = 4 /* the open folds may take about one part in this many */
};

/* Of a fold's part of the progress bar. How many models will differ is not known in advance. */
static const double TESTING_SHARE = 0.1;

struct study {
    struct study_settings settings;
    struct study_sets sets;
    struct results results;
    struct fold *folds; /* those open, in the order in which they started */
    int fold_count, most_folds;
    size_t memory_limit;
    int next_data, next_fold; /* the first that has not started */
    const struct job **jobs;  /* pending */
    struct shared_job **places;
    size_t job_count, job_capacity, place_capacity;
};

/* Values in a row. The paper's spaces take a fixed number of steps, so work goes by this. */
static double row_width(const struct study_set *set) {
    const struct schema *schema = set->source->schema;
    return (double)MAX(shape_size(schema_input_shape(schema)), schema->input_count);
}

/* Roughly: the encoded rows, a few candidates' outputs a round, and each search's sums of them. */
static double fold_memory(const struct study *study, const struct study_set *set) {
    const double outputs = set->is_pair ? 2 : schema_outputs(set->source->schema);
    const double matrices =
        5.0 * study->settings.search.rounds + 4.0 * study->results.methods.count;
    const double value_bytes = set->source->dataset->pixels ? 1 : 2 * sizeof(float);
    return (double)set->rows * (row_width(set) * value_bytes + matrices * outputs * sizeof(float));
}

static bool has_room(const struct study *study, const struct study_set *next) {
    double bytes = fold_memory(study, next);
    for (int i = 0; i < study->fold_count; i++)
        bytes += fold_memory(study, fold_set(&study->folds[i]));
    return study->fold_count == 0 ||
           (study->fold_count < study->most_folds && bytes <= (double)study->memory_limit);
}

typedef saep_status (*fold_task)(struct fold *fold, struct run *run, saep_error *error);

struct fold_loop {
    struct fold *folds;
    struct run *run;
    fold_task task;
};

static void do_fold(void *context, size_t index) {
    const struct fold_loop *loop = context;
    struct fold *fold = &loop->folds[index];
    fold->error.status = loop->task(fold, loop->run, &fold->error);
}

/* Does the task for the open folds from `first` on, and reports the earliest failure. */
static saep_status each_fold(struct study *study, struct run *run, int first, fold_task task,
                             saep_error *error) {
    run_each(run, (size_t)(study->fold_count - first), do_fold,
             &(struct fold_loop){study->folds + first, run, task});
    for (int i = first; i < study->fold_count; i++) {
        const struct fold *fold = &study->folds[i];
        if (fold->error.status == SAEP_CANCELLED)
            return FAIL(error, SAEP_CANCELLED, "cancelled");
        if (fold->error.status != SAEP_OK)
            return FAIL(error, fold->error.status, "%s, fold %d: %s", fold_set(fold)->name,
                        fold->index, fold->error.message);
    }
    return SAEP_OK;
}

static saep_status open_folds(struct study *study, struct run *run, saep_error *error) {
    const int first = study->fold_count;
    while (study->next_data < study->sets.count &&
           has_room(study, &study->sets.items[study->next_data])) {
        if (study->next_fold == 0)
            TRY(set_open(&study->sets.items[study->next_data], &study->settings, error));
        study->folds[study->fold_count++] = (struct fold){
            &study->settings, &study->results, study->next_data, .index = study->next_fold};
        study->next_fold = (study->next_fold + 1) % study->results.folds;
        study->next_data += study->next_fold == 0;
    }
    return each_fold(study, run, first, fold_start, error);
}

/* Every data set before that of the first open fold is finished. */
static void close_folds(struct study *study, struct run *run) {
    struct results *results = &study->results;
    int staying = 0;
    for (int i = 0; i < study->fold_count; i++) {
        struct fold *fold = &study->folds[i];
        if (!fold_is_over(fold)) {
            study->folds[staying++] = *fold;
            continue;
        }
        results->jobs_distinct += fold->job_count;
        for (int arm = 0; arm < fold->arm_count; arm++)
            results->jobs_asked += fold->arms[arm].jobs_asked;
        fold_free(fold);
    }
    study->fold_count = staying;
    const int finished = staying ? study->folds[0].data : study->next_data;
    while (results->data_count < finished) {
        struct study_set *set = &study->sets.items[results->data_count++];
        set_close(set);
        run_say(run, SAEP_EVENT_NOTE, "finished %s (%d of %d)", set->name, results->data_count,
                results->planned_count);
    }
}

static double fold_share(const struct study *study, const struct study_set *set) {
    double all = 0;
    for (int data = 0; data < study->sets.count; data++)
        all += row_width(&study->sets.items[data]) * study->results.folds;
    return row_width(set) / all;
}

void study_progress(const struct study *study, double *from, double *to) {
    *from = 0;
    for (int data = 0; data < MIN(study->next_data + 1, study->sets.count); data++)
        *from += fold_share(study, &study->sets.items[data]) *
                 (data < study->next_data ? study->results.folds : study->next_fold);
    *to = *from;
    for (int i = 0; i < study->fold_count; i++) {
        const struct fold *fold = &study->folds[i];
        const double share = fold_share(study, fold_set(fold)) / fold->arm_count;
        for (int arm = 0; arm < fold->arm_count; arm++) {
            double begin = 1, end = 1;
            if (!fold->arms[arm].over)
                search_progress(fold->arms[arm].search, &begin, &end);
            *from -= share * (1 - begin * (1 - TESTING_SHARE));
            *to -= share * (1 - end * (1 - TESTING_SHARE));
        }
    }
    *from = MAX(*from, 0);
}

static saep_status step_folds(struct study *study, struct run *run, saep_error *error) {
    TRY(each_fold(study, run, 0, fold_advance, error));
    double from, to, share = 0;
    size_t rows = 0;
    study_progress(study, &from, &to);
    for (int i = 0; i < study->fold_count; i++) {
        const struct fold *fold = &study->folds[i];
        rows += fold_test_rows(fold);
        share += fold_is_over(fold) ? TESTING_SHARE * fold_share(study, fold_set(fold)) : 0;
    }
    if (rows)
        run_stage(run, STUDY_STAGE, from, MIN(from + share, 1), rows);
    TRY(each_fold(study, run, 0, fold_test, error));
    close_folds(study, run);
    return SAEP_OK;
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

/* A step may need only jobs that were trained earlier; then the searches simply go on. */
static saep_status plan_jobs(struct study *study, struct run *run, saep_error *error) {
    for (;;) {
        TRY(open_folds(study, run, error));
        for (int i = 0; i < study->fold_count; i++)
            TRY(list_jobs(study, &study->folds[i], error));
        if (study->job_count || !study->fold_count)
            return SAEP_OK;
        TRY(step_folds(study, run, error));
    }
}

saep_status study_create(const struct study_settings *settings, struct study **study,
                         saep_error *error) {
    *study = NEW(struct study, 1);
    if (!*study)
        return FAIL_MEMORY(error);
    (*study)->settings = *settings;
    (*study)->results.folds = settings->folds;
    return methods_parse(settings, &(*study)->results.methods, error);
}

saep_status study_start(struct study *study, struct run *run, const struct study_source *sources,
                        size_t count, saep_error *error) {
    TRY(sets_plan(sources, count, &study->settings, &study->sets, error));
    TRY(results_allocate(&study->results, &study->sets, error));
    const int wanted = study->settings.folds_at_once;
    const int64_t all = (int64_t)study->sets.count * study->settings.folds;
    study->most_folds =
        (int)MIN(all, wanted > 0 ? wanted : MAX(LEAST_FOLDS_AT_ONCE, 2 * run_threads(run)));
    study->memory_limit = wanted > 0 ? SIZE_MAX : machine_memory() / MEMORY_SHARE;
    study->folds = NEW(struct fold, (size_t)study->most_folds);
    return study->folds ? plan_jobs(study, run, error) : FAIL_MEMORY(error);
}

void study_free(struct study *study) {
    if (!study)
        return;
    for (int i = 0; i < study->fold_count; i++)
        fold_free(&study->folds[i]);
    results_free(&study->results);
    sets_free(&study->sets);
    free(study->folds);
    free(study->jobs);
    free(study->places);
    free(study);
}

static saep_status keep_result(void *context, size_t index, struct job_result *result,
                               saep_error *error) {
    (void)error;
    struct shared_job *job = ((struct study *)context)->places[index];
    job_result_release(job->result);
    job->result = result;
    return SAEP_OK;
}

struct job_batch study_jobs(struct study *study) {
    return (struct job_batch){
        .jobs = study->jobs, .count = study->job_count, .finished = keep_result, .context = study};
}

saep_status study_advance(struct study *study, struct run *run, saep_error *error) {
    for (size_t i = 0; i < study->job_count; i++)
        if (!study->places[i]->result)
            return FAIL(error, SAEP_BAD_USAGE, "job %zu of the study has no result yet", i);
    study->job_count = 0;
    TRY(step_folds(study, run, error));
    TRY(plan_jobs(study, run, error));
    return study->job_count ? SAEP_MORE : SAEP_OK;
}

const struct results *study_results(const struct study *study) {
    return &study->results;
}
