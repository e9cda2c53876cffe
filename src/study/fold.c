#include "study/fold.h"

#include "base/machine.h"
#include "base/memory.h"
#include "base/random.h"
#include "model/file.h"

#include <math.h>

static saep_status start_arm(struct fold *fold, int index, struct search_settings settings,
                             saep_error *error) {
    const struct method *method = &fold->results->methods.items[index];
    const struct study_recorder recorder = fold->settings->recorder;
    settings.selector.pruner = method->pruner;
    settings.selector.learned_weights = method->learned_weights;
    settings.grow_if_better = method->grow_if_better;
    if (!isnan(method->alpha))
        settings.selector.alpha = method->alpha;
    SCOPED(option_list_free) struct option_list options = {0};
    if (recorder.record)
        TRY(recorder.record(recorder.context, &settings, &options, error));
    const double start = machine_seconds();
    TRY(search_create(fold->problem, &settings, &options, &fold->arms[index].search, error));
    fold->arms[index].seconds = machine_seconds() - start;
    return SAEP_OK;
}

static saep_status start(struct fold *fold, saep_error *error) {
    fold->arms = NEW(struct arm, (size_t)fold->results->methods.count);
    if (!fold->arms)
        return FAIL_MEMORY(error);
    fold->arm_count = fold->results->methods.count;
    const struct study_set *set = fold->set;
    struct search_settings settings = fold->settings->search;
    settings.seed = set->seed + (uint64_t)fold->index;
    const struct problem_data data = {
        .schema = &set->schema, .dataset = set->dataset, .train = set->splits[fold->index].train};
    /* Silent, or every fold would repeat the same notes. */
    TRY(problem_create(NULL, &data, &settings, &fold->problem, error));
    for (int i = 0; i < fold->arm_count; i++)
        TRY(start_arm(fold, i, settings, error));
    return SAEP_OK;
}

/* It leaves the counts, which the study reads meanwhile. */
void fold_free(struct fold *fold) {
    if (!fold->arms)
        return;
    for (int i = 0; i < fold->arm_count; i++) {
        search_free(fold->arms[i].search);
        model_free(fold->arms[i].model);
    }
    for (size_t i = 0; i < fold->job_count; i++)
        job_result_release(fold->jobs[i].result);
    problem_free(fold->problem);
    dataset_free(&fold->test_rows);
    free(fold->jobs);
    free(fold->arms);
    fold->arms = NULL;
}

/* From the end, where this step's jobs are. */
static struct shared_job *find_job(const struct fold *fold, uint64_t key) {
    for (size_t i = fold->job_count; i-- > 0;)
        if (fold->jobs[i].key == key)
            return &fold->jobs[i];
    return NULL;
}

/* Adds what the arms now ask for to `jobs`, the longest first. */
static saep_status collect_jobs(struct fold *fold, saep_error *error) {
    const size_t known = fold->job_count;
    for (int arm = 0; arm < fold->arm_count; arm++) {
        const struct job *const *jobs = NULL;
        const size_t count = search_jobs(fold->arms[arm].search, &jobs);
        for (size_t i = 0; i < count; i++) {
            if (find_job(fold, jobs[i]->key))
                continue;
            if (!memory_reserve(&fold->jobs, &fold->job_capacity, fold->job_count + 1,
                                sizeof *fold->jobs))
                return FAIL_MEMORY(error);
            const double work = job_work(jobs[i]);
            size_t place = fold->job_count++;
            for (; place > known && job_work(fold->jobs[place - 1].job) < work; place--)
                fold->jobs[place] = fold->jobs[place - 1];
            fold->jobs[place] =
                (struct shared_job){jobs[i]->key, jobs[i]->examples->key, .job = jobs[i]};
            fold->first_new = known;
        }
    }
    return SAEP_OK;
}

/* Methods often end with the same model, which is then tested once. */
static saep_status find_model_key(struct arm *arm, saep_error *error) {
    struct model bare = *arm->model;
    bare.history = NULL;
    SCOPED(buffer_free) struct buffer file = {0};
    TRY(model_encode(&bare, &file, error));
    arm->model_key = hash_bytes(0, file.bytes, file.length);
    return SAEP_OK;
}

static saep_status advance(const struct fold *fold, struct arm *arm, saep_error *error) {
    if (arm->over)
        return SAEP_OK;
    const struct job *const *jobs = NULL;
    const size_t count = search_jobs(arm->search, &jobs);
    for (size_t i = 0; i < count; i++) {
        struct job_result *result = find_job(fold, jobs[i]->key)->result;
        arm->seconds += result->seconds;
        search_tell(arm->search, i, result);
    }
    arm->jobs_asked += count;

    const double began = machine_seconds();
    saep_status status = search_advance(arm->search, NULL, error);
    if (status == SAEP_OK)
        status = search_model(arm->search, &arm->model, error);
    arm->seconds += machine_seconds() - began;
    arm->over = status == SAEP_OK;
    return arm->over ? find_model_key(arm, error) : status == SAEP_MORE ? SAEP_OK : status;
}

static saep_status close_fold(struct fold *fold, saep_error *error) {
    TRY(fold_record(fold, error));
    for (int i = 0; i < fold->arm_count; i++)
        fold->jobs_asked += fold->arms[i].jobs_asked;
    fold_free(fold);
    return SAEP_OK;
}

saep_status fold_work(struct fold *fold, size_t piece, struct run *run, saep_error *error) {
    TRY(run_check(run, error));
    const char *method = fold->results->methods.items[piece].name;
    switch (fold->stage) {
    case FOLD_OPENING:
        return set_open(fold->set, fold->settings, error);
    case FOLD_STARTING:
        return start(fold, error);
    case FOLD_ADVANCING:
        return error_blame(method, advance(fold, &fold->arms[piece], error), error);
    case FOLD_SAMPLING:
        return fold_sample(fold, error);
    case FOLD_TESTING:
        return error_blame(method, fold_test(fold, &fold->arms[piece], run, error), error);
    default:
        return close_fold(fold, error);
    }
}

static void enter(struct fold *fold, enum fold_stage stage) {
    fold->stage = stage;
    fold->taken = fold->done = 0;
    fold->pieces = stage == FOLD_TRAINING ? fold->job_count - fold->first_new
                   : stage == FOLD_ADVANCING || stage == FOLD_TESTING ? (size_t)fold->arm_count
                                                                      : stage != FOLD_CLOSED;
}

void fold_begin(struct fold *fold) {
    enter(fold, fold->index ? FOLD_STARTING : FOLD_OPENING);
}

static bool is_over(const struct fold *fold) {
    for (int i = 0; i < fold->arm_count; i++)
        if (!fold->arms[i].over)
            return false;
    return true;
}

saep_status fold_next_stage(struct fold *fold, saep_error *error) {
    if (fold->stage != FOLD_STARTING && (fold->stage != FOLD_ADVANCING || is_over(fold))) {
        enter(fold, fold->stage + 1);
        return SAEP_OK;
    }
    /* A step may need only jobs that were trained earlier; then the searches simply go on. */
    const size_t known = fold->job_count;
    TRY(collect_jobs(fold, error));
    enter(fold, fold->job_count > known ? FOLD_TRAINING : FOLD_ADVANCING);
    return SAEP_OK;
}
