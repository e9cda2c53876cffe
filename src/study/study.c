#include "study/study.h"

#include "base/machine.h"
#include "base/memory.h"
#include "study/forecast.h"

#include <pthread.h>

enum {
    LEAST_FOLDS_AT_ONCE = 10,
    FOLDS_FOR_A_DEVICE = 64, /* with two jobs each, they fill one of its groups */
    MEMORY_SHARE = 4         /* the open folds may take about one part in this many */
};

/* For the progress bar. Costs are a forecast's; jobs under way report job_work. */
struct progress {
    double cost_done, cost_running;
    double work_done, work_running; /* the first only within this run */
    double shown;
};

struct study {
    struct study_settings settings;
    struct study_sets sets;
    int most_folds;
    size_t memory_limit;
    int announced; /* data sets */

    pthread_mutex_t lock; /* guards the rest, and each fold's stage and list of jobs */
    struct results results;
    struct fold *folds; /* [data][fold] */
    struct forecast *forecasts;
    int first, next, end; /* the oldest open fold, the first yet to open, and the first not to */
    int open_count;
    double open_memory;
    struct feed_state state;
    atomic_bool has_task, has_job; /* so that idle threads need not take the lock */
    struct progress progress;
    saep_error failure; /* of the data set that begins at `end` */
};

/* ---- Opening and closing folds ---- */

/* Roughly: the encoded rows, a few candidates' outputs a round, and each search's sums of them. */
static double fold_memory(const struct study *study, const struct study_set *set) {
    const double outputs = set->is_pair ? 2 : schema_outputs(set->source->schema);
    const double matrices =
        5.0 * study->settings.search.rounds + 4.0 * study->results.methods.count;
    const double value_bytes = set->source->dataset->pixels ? 1 : 2 * sizeof(float);
    return (double)set->rows *
           (set_row_width(set) * value_bytes + matrices * outputs * sizeof(float));
}

static void open_folds(struct study *study) {
    for (; study->next < study->end && study->open_count < study->most_folds; study->next++) {
        const int data = study->next / study->results.folds;
        struct study_set *set = &study->sets.items[data];
        const double memory = study->open_memory + fold_memory(study, set);
        if (study->open_count && memory > (double)study->memory_limit)
            return;
        study->open_memory = memory;
        study->open_count++;
        study->folds[study->next] = (struct fold){&study->settings, &study->results, set, data,
                                                  .index = study->next % study->results.folds};
        fold_begin(&study->folds[study->next]);
    }
}

/* Every data set before that of the first open fold is finished. */
static void close_fold(struct study *study, const struct fold *fold) {
    struct results *results = &study->results;
    results->jobs_distinct += fold->job_count;
    results->jobs_asked += fold->jobs_asked;
    study->open_memory -= fold_memory(study, fold->set);
    study->open_count--;
    while (study->first < study->next && study->folds[study->first].stage == FOLD_CLOSED)
        study->first++;
    while (results->data_count < study->first / results->folds)
        set_close(&study->sets.items[results->data_count++]);
    open_folds(study);
}

/* An interrupt ends every data set. */
static void fail_fold(struct study *study, const struct fold *fold, const saep_error *cause) {
    const bool cancelled = cause->status == SAEP_CANCELLED;
    const int end = cancelled ? 0 : fold->data * study->results.folds;
    if (end >= study->end)
        return;
    study->end = end;
    study->failure = *cause;
    if (cancelled)
        error_set(&study->failure, SAEP_CANCELLED, "cancelled");
    else if (fold->stage != FOLD_OPENING)
        error_prefix(&study->failure, "%s, fold %d", fold->set->name, fold->index);
}

/* ---- Handing out pieces ---- */

static size_t pieces_ready(const struct fold *fold) {
    const bool waits_for_data = fold->index && fold[-fold->index].stage == FOLD_OPENING;
    return waits_for_data ? 0 : fold->pieces - fold->taken;
}

static void count_pieces(struct study *study) {
    struct feed_state state = {0};
    size_t ready_tasks = 0;
    for (int i = study->first; i < study->next; i++) {
        const struct fold *fold = &study->folds[i];
        const size_t ready = i < study->end ? pieces_ready(fold) : 0;
        const size_t under_way = fold->taken - fold->done;
        if (fold->stage == FOLD_TRAINING) {
            state.waiting += ready;
            state.running += under_way;
        } else if (ready + under_way) {
            ready_tasks += ready;
            state.tasks += ready + under_way;
            state.expected += MAX(1, fold->job_count - fold->first_new);
        }
    }
    study->state = state;
    study->has_task = ready_tasks > 0;
    study->has_job = state.waiting > 0;
}

/* The oldest fold goes first, so that data sets are finished in turn. Once so few are left that
 * cores would soon stand idle, the one with the longest way to go does. */
static struct fold *choose_fold(const struct study *study, bool for_job) {
    const size_t left = (size_t)study->open_count + (size_t)MAX(0, study->end - study->next);
    const bool near_end = left <= 2 * (study->state.running + 1);
    int best = -1;
    for (int i = study->first; i < MIN(study->next, study->end) && (near_end || best < 0); i++)
        if ((study->folds[i].stage == FOLD_TRAINING) == for_job && pieces_ready(&study->folds[i]) &&
            (best < 0 || study->forecasts[i].urgency > study->forecasts[best].urgency))
            best = i;
    return best < 0 ? NULL : &study->folds[best];
}

static void end_piece(struct study *study, struct fold *fold) {
    struct forecast *forecast = &study->forecasts[fold - study->folds];
    if (fold->stage == FOLD_TESTING)
        study->progress.cost_done += forecast->planned * forecast->testing / (double)fold->pieces;
    if (++fold->done < fold->pieces || fold - study->folds >= study->end)
        return;
    saep_error cause;
    if (fold_next_stage(fold, &cause) != SAEP_OK)
        fail_fold(study, fold, &cause);
    else if (fold->stage == FOLD_TRAINING || fold->stage == FOLD_SAMPLING)
        forecast_update(forecast, fold);
    else if (fold->stage == FOLD_CLOSED)
        close_fold(study, fold);
}

static void unlock_changed(struct study *study) {
    count_pieces(study);
    pthread_mutex_unlock(&study->lock);
}

static bool work(void *context, struct run *run) {
    struct study *study = context;
    if (!study->has_task)
        return false;
    pthread_mutex_lock(&study->lock);
    struct fold *fold = choose_fold(study, false);
    const size_t piece = fold ? fold->taken++ : 0;
    unlock_changed(study);
    if (!fold)
        return false;
    saep_error cause;
    cause.status = fold_work(fold, piece, run, &cause);
    pthread_mutex_lock(&study->lock);
    if (cause.status != SAEP_OK)
        fail_fold(study, fold, &cause);
    end_piece(study, fold);
    unlock_changed(study);
    return true;
}

static const struct job *take(void *context) {
    struct study *study = context;
    if (!study->has_job)
        return NULL;
    pthread_mutex_lock(&study->lock);
    struct fold *fold = choose_fold(study, true);
    const struct job *job = fold ? fold->jobs[fold->first_new + fold->taken++].job : NULL;
    if (job) {
        study->progress.cost_running += job_cost(job);
        study->progress.work_running += job_work(job);
    }
    unlock_changed(study);
    return job;
}

static struct shared_job *find_running(const struct fold *fold, const struct job *job) {
    for (size_t i = 0; fold->stage == FOLD_TRAINING && i < fold->taken; i++)
        if (fold->jobs[fold->first_new + i].job == job)
            return &fold->jobs[fold->first_new + i];
    return NULL;
}

static void finish(void *context, const struct job *job, struct job_result *result) {
    struct study *study = context;
    const double cost = job_cost(job), job_units = job_work(job);
    pthread_mutex_lock(&study->lock);
    struct fold *fold = &study->folds[study->first];
    while (!find_running(fold, job))
        fold++;
    find_running(fold, job)->result = result;
    study->progress.cost_running -= cost;
    study->progress.cost_done += cost;
    study->progress.work_running -= job_units;
    study->progress.work_done += job_units;
    end_piece(study, fold);
    unlock_changed(study);
}

/* Going by each open fold's latest jobs. */
static bool reads(void *context, uint64_t key) {
    struct study *study = context;
    bool found = false;
    pthread_mutex_lock(&study->lock);
    for (const struct fold *fold = &study->folds[study->first]; fold < &study->folds[study->next];
         fold++)
        for (size_t i = fold->first_new; fold->stage <= FOLD_ADVANCING && i < fold->job_count; i++)
            found |= fold->jobs[i].data_key == key;
    pthread_mutex_unlock(&study->lock);
    return found;
}

static struct feed_state poll_study(void *context, struct run *run) {
    struct study *study = context;
    pthread_mutex_lock(&study->lock);
    const struct feed_state state = study->state;
    const int finished = study->results.data_count;
    pthread_mutex_unlock(&study->lock);
    for (; study->announced < finished; study->announced++)
        run_say(run, SAEP_EVENT_NOTE, "finished %s (%d of %d)",
                study->sets.items[study->announced].name, study->announced + 1, study->sets.count);
    return state;
}

/* Where the forecast rises the bar waits, rather than go back. */
static double fraction_done(void *context, uint64_t work_reported) {
    struct study *study = context;
    struct progress *progress = &study->progress;
    pthread_mutex_lock(&study->lock);
    const double part =
        ((double)work_reported - progress->work_done) / MAX(progress->work_running, 1);
    const double done = progress->cost_done + CLAMP(part, 0, 1) * progress->cost_running;
    const double total = MAX(1, forecast_total(&study->results, study->forecasts));
    const double shown = progress->shown = CLAMP(done / total, progress->shown, 1);
    pthread_mutex_unlock(&study->lock);
    return shown;
}

static struct feed feed_of(struct study *study) {
    return (struct feed){study, work, take, finish, reads, poll_study};
}

struct feed study_feed(struct study *study, struct run *run) {
    study->progress.work_done = 0;
    run_gauge(run, "comparing", fraction_done, study);
    return feed_of(study);
}

/* ---- The whole ---- */

saep_status study_create(const struct study_settings *settings, struct study **study,
                         saep_error *error) {
    *study = NEW(struct study, 1);
    if (!*study)
        return FAIL_MEMORY(error);
    pthread_mutex_init(&(*study)->lock, NULL);
    (*study)->settings = *settings;
    (*study)->results.folds = settings->folds;
    return methods_parse(settings, &(*study)->results.methods, error);
}

saep_status study_start(struct study *study, struct run *run, const struct study_source *sources,
                        size_t count, saep_error *error) {
    const struct study_settings *settings = &study->settings;
    TRY(sets_plan(sources, count, settings, &study->sets, error));
    TRY(results_allocate(&study->results, &study->sets, error));
    const size_t all = (size_t)study->sets.count * (size_t)settings->folds;
    if (all > INT32_MAX || !(study->folds = NEW(struct fold, all)) ||
        !(study->forecasts = NEW(struct forecast, all)))
        return FAIL_MEMORY(error);
    const int usual =
        MAX(settings->on_device ? FOLDS_FOR_A_DEVICE : LEAST_FOLDS_AT_ONCE, 2 * run_threads(run));
    study->most_folds = settings->folds_at_once > 0 ? settings->folds_at_once : usual;
    study->memory_limit = settings->folds_at_once > 0 ? SIZE_MAX : machine_memory() / MEMORY_SHARE;
    study->end = (int)all;
    open_folds(study);
    count_pieces(study);
    const struct feed feed = feed_of(study);
    feed_settle(&feed, run);
    const saep_error *failure = &study->failure;
    return failure->status == SAEP_OK ? SAEP_OK
                                      : FAIL(error, failure->status, "%s", failure->message);
}

void study_free(struct study *study) {
    if (!study)
        return;
    for (int i = study->first; i < study->next; i++)
        fold_free(&study->folds[i]);
    results_free(&study->results);
    sets_free(&study->sets);
    pthread_mutex_destroy(&study->lock);
    free(study->folds);
    free(study->forecasts);
    free(study);
}

saep_status study_status(const struct study *study, saep_error *error) {
    const saep_error *failure = &study->failure;
    if (study->state.waiting)
        return SAEP_MORE;
    return failure->status == SAEP_OK ? SAEP_OK
                                      : FAIL(error, failure->status, "%s", failure->message);
}

const struct results *study_results(const struct study *study) {
    return &study->results;
}
