#include "train/runner.h"

#include "base/memory.h"
#include "train/checkpoint.h"
#include "train/device/device.h"
#include "train/dispatch.h"

struct runner {
    struct runner_settings settings;
    enum backend_kind backend;
    struct device *device;
    struct checkpoint checkpoint;
    struct runner_counts counts;
    bool warned_of_storing;
};

/* The jobs of one batch that the checkpoint could not answer. */
struct remainder {
    struct runner *runner;
    const struct job_batch *batch;
    const struct job **jobs;
    size_t *places, count;
    saep_error storing; /* the last failure to store a result */
};

saep_status runner_create(const struct runner_settings *settings, struct runner **runner,
                          saep_error *error) {
    *runner = NULL;
    enum backend_kind backend;
    TRY(backend_find(settings->device, &backend, error));
    const struct checkpoint checkpoint = {settings->checkpoint, backend_name(backend)};
    if (checkpoint.folder)
        TRY(checkpoint_prepare(checkpoint, error));
    /* A dispatcher's workers open their own devices, and this machine may have none. */
    struct device *device = NULL;
    if (!settings->dispatcher)
        TRY(device_open(backend, &device, error));
    if (!(*runner = NEW(struct runner, 1))) {
        device_close(device);
        return FAIL_MEMORY(error);
    }
    **runner = (struct runner){
        .settings = *settings, .backend = backend, .device = device, .checkpoint = checkpoint};
    return SAEP_OK;
}

void runner_free(struct runner *runner) {
    if (runner)
        device_close(runner->device);
    free(runner);
}

struct runner_counts runner_counts(const struct runner *runner) {
    return runner->counts;
}

static saep_status reuse(struct remainder *rest, struct run *run, saep_error *error) {
    const struct job_batch *batch = rest->batch;
    struct runner *runner = rest->runner;
    size_t unusable = 0;
    for (size_t i = 0; i < batch->count; i++) {
        TRY(run_check(run, error));
        struct job_result *result = NULL;
        const saep_status status =
            runner->checkpoint.folder
                ? checkpoint_load(runner->checkpoint, batch->jobs[i], &result, NULL)
                : SAEP_OK;
        if (status == SAEP_NO_MEMORY)
            return FAIL_MEMORY(error);
        unusable += status != SAEP_OK;
        if (result) {
            runner->counts.reused++;
            run_advance(run, (uint64_t)job_work(batch->jobs[i]));
            TRY(batch->finished(batch->context, i, result, error));
        } else {
            rest->places[rest->count++] = i;
        }
    }
    if (unusable)
        run_say(run, SAEP_EVENT_WARNING,
                "recomputing %zu damaged or foreign %s of the checkpoint in %s", unusable,
                unusable == 1 ? "entry" : "entries", runner->checkpoint.folder);
    return SAEP_OK;
}

/* A full disk should not end a search that could still finish, so failing to store only warns. */
static saep_status store_and_pass_on(void *context, size_t index, struct job_result *result,
                                     saep_error *error) {
    struct remainder *rest = context;
    rest->runner->counts.trained++;
    if (rest->runner->checkpoint.folder)
        (void)checkpoint_store(rest->runner->checkpoint, result, &rest->storing);
    return rest->batch->finished(rest->batch->context, rest->places[index], result, error);
}

static int longest_first(const void *first, const void *second, void *batch) {
    const size_t a = *(const size_t *)first, b = *(const size_t *)second;
    const struct job *const *jobs = ((const struct job_batch *)batch)->jobs;
    const double more = job_work(jobs[a]) - job_work(jobs[b]);
    return more != 0 ? (more < 0) - (more > 0) : (a > b) - (a < b);
}

static saep_status train(struct remainder *rest, struct run *run, saep_error *error) {
    struct runner *runner = rest->runner;
    qsort_r(rest->places, rest->count, sizeof *rest->places, longest_first, (void *)rest->batch);
    for (size_t i = 0; i < rest->count; i++)
        rest->jobs[i] = rest->batch->jobs[rest->places[i]];
    if (runner->device && runner->counts.trained == 0)
        run_say(run, SAEP_EVENT_NOTE, "training on %s (%s)", runner->device->name,
                backend_name(runner->backend));
    const struct job_batch batch = {.jobs = rest->jobs,
                                    .count = rest->count,
                                    .deadline = rest->batch->deadline,
                                    .finished = store_and_pass_on,
                                    .context = rest};
    const saep_status status =
        runner->settings.dispatcher
            ? dispatch_jobs(&runner->settings, runner->backend, run, &batch, error)
            : backend_run_jobs(runner->device, run, &batch, error);
    if (rest->storing.status != SAEP_OK && !runner->warned_of_storing) {
        runner->warned_of_storing = true;
        run_say(run, SAEP_EVENT_WARNING, "the checkpoint is incomplete: %s", rest->storing.message);
    }
    return status;
}

saep_status runner_run(struct runner *runner, struct run *run, const struct job_batch *batch,
                       saep_error *error) {
    OWNED const struct job **jobs = NEW(const struct job *, batch->count);
    OWNED size_t *places = NEW(size_t, batch->count);
    struct remainder rest = {runner, batch, jobs, .places = places};
    TRY(jobs && places ? reuse(&rest, run, error) : FAIL_MEMORY(error));
    return rest.count > 0 ? train(&rest, run, error) : SAEP_OK;
}
