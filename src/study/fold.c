#include "study/fold.h"

#include "base/machine.h"
#include "base/memory.h"

#include <math.h>

static saep_status arm_start(struct arm *arm, const struct problem *problem,
                             const struct method *method, struct study_recorder recorder,
                             saep_error *error) {
    arm->settings.selector.pruner = method->pruner;
    arm->settings.selector.learned_weights = method->learned_weights;
    arm->settings.grow_if_better = method->grow_if_better;
    if (!isnan(method->alpha))
        arm->settings.selector.alpha = method->alpha;
    struct option_list own = {0};
    saep_status status =
        recorder.record ? recorder.record(recorder.context, &arm->settings, &own, error) : SAEP_OK;
    const double start = machine_seconds();
    if (status == SAEP_OK)
        status = search_create(problem, &arm->settings, &own, &arm->search, error);
    arm->seconds += machine_seconds() - start;
    option_list_free(&own);
    return status;
}

saep_status fold_start(struct fold *fold, struct run *run, const struct search_settings *settings,
                       struct study_recorder recorder, saep_error *error) {
    fold->arms = NEW(struct arm, (size_t)fold->methods->count);
    if (!fold->arms)
        return FAIL_MEMORY(error);
    /* With one seed, PRS would toss the same coins in every fold. */
    struct search_settings own = *settings;
    own.seed += (uint64_t)fold->index;
    const struct subject *subject = fold->subject;
    const struct problem_data data = {.schema = &subject->schema,
                                      .dataset = subject->dataset,
                                      .train = subject->splits[fold->index].train};
    TRY(run_check(run, error));
    /* Silent, or every fold would repeat the same notes. */
    TRY(problem_create(NULL, &data, &own, &fold->problem, error));
    for (int i = 0; i < fold->methods->count; i++) {
        fold->arms[i].settings = own;
        TRY(arm_start(&fold->arms[i], fold->problem, &fold->methods->items[i], recorder, error));
    }
    return SAEP_OK;
}

void fold_free(struct fold *fold) {
    for (int i = 0; fold->arms && i < fold->methods->count; i++) {
        search_free(fold->arms[i].search);
        model_free(fold->arms[i].model);
    }
    for (size_t i = 0; i < fold->job_count; i++)
        job_result_release(fold->jobs[i].result);
    problem_free(fold->problem);
    free(fold->jobs);
    free(fold->arms);
    *fold = (struct fold){0};
}

/* From the end, where this step's jobs are. */
static struct shared_job *find_job(const struct fold *fold, uint64_t key) {
    for (size_t i = fold->job_count; i-- > 0;)
        if (fold->jobs[i].key == key)
            return &fold->jobs[i];
    return NULL;
}

saep_status fold_collect_jobs(struct fold *fold, saep_error *error) {
    for (int arm = 0; arm < fold->methods->count; arm++) {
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

saep_status fold_each_arm(struct fold *fold, struct run *run, run_task task, void *context,
                          saep_error *error) {
    run_each(run, (size_t)fold->methods->count, task, context);
    for (int i = 0; i < fold->methods->count; i++) {
        const saep_error *left = &fold->arms[i].error;
        if (left->status != SAEP_OK)
            return FAIL(error, left->status, "%s: %s", fold->methods->items[i].name, left->message);
    }
    return SAEP_OK;
}

struct stepping {
    struct fold *fold;
    struct run *run;
};

static void advance_arm(void *context, size_t index) {
    const struct stepping *stepping = context;
    struct arm *arm = &stepping->fold->arms[index];
    if (arm->over || run_check(stepping->run, &arm->error) != SAEP_OK)
        return;
    const struct job *const *jobs = NULL;
    const size_t count = search_jobs(arm->search, &jobs);
    for (size_t i = 0; i < count; i++) {
        struct job_result *result = find_job(stepping->fold, jobs[i]->key)->result;
        arm->seconds += result->seconds;
        search_tell(arm->search, i, result);
    }
    arm->jobs_asked += count;

    const double start = machine_seconds();
    const saep_status status = search_advance(arm->search, NULL, &arm->error);
    arm->seconds += machine_seconds() - start;
    arm->over = status == SAEP_OK;
    arm->error.status = status == SAEP_MORE ? SAEP_OK : status;
}

saep_status fold_advance(struct fold *fold, struct run *run, saep_error *error) {
    struct stepping stepping = {fold, run};
    return fold_each_arm(fold, run, advance_arm, &stepping, error);
}

bool fold_is_over(const struct fold *fold) {
    for (int i = 0; i < fold->methods->count; i++)
        if (!fold->arms[i].over)
            return false;
    return true;
}
