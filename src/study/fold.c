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

saep_status fold_start(struct fold *fold, struct run *run, saep_error *error) {
    fold->arms = NEW(struct arm, (size_t)fold->results->methods.count);
    if (!fold->arms)
        return FAIL_MEMORY(error);
    fold->arm_count = fold->results->methods.count;
    const struct study_set *set = fold_set(fold);
    struct search_settings settings = fold->settings->search;
    settings.seed = set->seed + (uint64_t)fold->index;
    const struct problem_data data = {
        .schema = &set->schema, .dataset = set->dataset, .train = set->splits[fold->index].train};
    TRY(run_check(run, error));
    /* Silent, or every fold would repeat the same notes. */
    TRY(problem_create(NULL, &data, &settings, &fold->problem, error));
    for (int i = 0; i < fold->arm_count; i++)
        TRY(start_arm(fold, i, settings, error));
    return SAEP_OK;
}

void fold_free(struct fold *fold) {
    for (int i = 0; i < fold->arm_count; i++) {
        search_free(fold->arms[i].search);
        model_free(fold->arms[i].model);
    }
    for (size_t i = 0; i < fold->job_count; i++)
        job_result_release(fold->jobs[i].result);
    problem_free(fold->problem);
    free(fold->jobs);
    free(fold->arms);
}

/* From the end, where this step's jobs are. */
static struct shared_job *find_job(const struct fold *fold, uint64_t key) {
    for (size_t i = fold->job_count; i-- > 0;)
        if (fold->jobs[i].key == key)
            return &fold->jobs[i];
    return NULL;
}

saep_status fold_collect_jobs(struct fold *fold, saep_error *error) {
    for (int arm = 0; arm < fold->arm_count; arm++) {
        const struct job *const *jobs = NULL;
        const size_t count = search_jobs(fold->arms[arm].search, &jobs);
        for (size_t i = 0; i < count; i++) {
            if (find_job(fold, jobs[i]->key))
                continue;
            if (!memory_reserve(&fold->jobs, &fold->job_capacity, fold->job_count + 1,
                                sizeof *fold->jobs))
                return FAIL_MEMORY(error);
            fold->jobs[fold->job_count++] = (struct shared_job){jobs[i]->key, jobs[i], NULL};
        }
    }
    return SAEP_OK;
}

struct arm_loop {
    struct arm *arms;
    struct run *run;
    arm_task task;
    const void *context;
};

static void do_arm(void *context, size_t index) {
    const struct arm_loop *loop = context;
    struct arm *arm = &loop->arms[index];
    if (run_check(loop->run, &arm->error) == SAEP_OK)
        arm->error.status = loop->task(arm, loop->run, loop->context);
}

saep_status fold_each_arm(struct fold *fold, struct run *run, arm_task task, const void *context,
                          saep_error *error) {
    run_each(run, (size_t)fold->arm_count, do_arm,
             &(struct arm_loop){fold->arms, run, task, context});
    for (int i = 0; i < fold->arm_count; i++) {
        const saep_error *left = &fold->arms[i].error;
        if (left->status != SAEP_OK)
            return FAIL(error, left->status, "%s: %s", fold->results->methods.items[i].name,
                        left->message);
    }
    return SAEP_OK;
}

/* Methods often end with the same model, which is then tested once. */
static saep_status find_model_key(struct arm *arm) {
    struct model bare = *arm->model;
    bare.history = NULL;
    SCOPED(buffer_free) struct buffer file = {0};
    TRY(model_encode(&bare, &file, &arm->error));
    arm->model_key = hash_bytes(0, file.bytes, file.length);
    return SAEP_OK;
}

static saep_status advance_arm(struct arm *arm, struct run *run, const void *fold) {
    (void)run;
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

    const double start = machine_seconds();
    saep_status status = search_advance(arm->search, NULL, &arm->error);
    if (status == SAEP_OK)
        status = search_model(arm->search, &arm->model, &arm->error);
    arm->seconds += machine_seconds() - start;
    arm->over = status == SAEP_OK;
    return arm->over ? find_model_key(arm) : status == SAEP_MORE ? SAEP_OK : status;
}

saep_status fold_advance(struct fold *fold, struct run *run, saep_error *error) {
    TRY(fold_each_arm(fold, run, advance_arm, fold, error));
    for (int i = 0; fold_is_over(fold) && i < fold->arm_count; i++)
        while (fold->arms[fold->arms[i].tested_as].model_key != fold->arms[i].model_key)
            fold->arms[i].tested_as++;
    return SAEP_OK;
}

bool fold_is_over(const struct fold *fold) {
    for (int i = 0; i < fold->arm_count; i++)
        if (!fold->arms[i].over)
            return false;
    return true;
}
