/* The public calls for running jobs elsewhere. */
#include "base/memory.h"
#include "kernels/isa.h"
#include "train/device/device.h"
#include "train/dispatch.h"
#include "train/messages.h"

struct saep_worker {
    void *bytes;
    struct examples examples; /* points into `bytes` */
    struct shared_device shared;
};

size_t saep_jobs_count(const saep_jobs *jobs) {
    return jobs ? jobs->count : 0;
}

static saep_status check_index(const saep_jobs *jobs, size_t index, saep_error *error) {
    if (!jobs || index >= jobs->count)
        return FAIL(error, SAEP_BAD_USAGE, "there is no job %zu among %zu", index,
                    saep_jobs_count(jobs));
    return SAEP_OK;
}

/* A writer that fails leaves its message empty. */
static saep_status hand_over(saep_status status, const struct buffer *message, void **bytes,
                             size_t *length) {
    *bytes = message->bytes;
    *length = message->length;
    return status;
}

uint64_t saep_jobs_data_key(const saep_jobs *jobs, size_t index) {
    return check_index(jobs, index, NULL) == SAEP_OK ? jobs->items[index].job->examples->key : 0;
}

saep_status saep_jobs_data(const saep_jobs *jobs, size_t index, void **bytes, size_t *length,
                           saep_error *error) {
    struct buffer message = {0};
    saep_status status = check_index(jobs, index, error);
    if (status == SAEP_OK)
        status = examples_write(jobs->items[index].job->examples, &message, error);
    return hand_over(status, &message, bytes, length);
}

saep_status saep_jobs_take(saep_jobs *jobs, size_t index, int at_once, void **bytes, size_t *length,
                           saep_error *error) {
    struct buffer message = {0};
    saep_status status = check_index(jobs, index, error);
    if (status == SAEP_OK)
        status = dispatch_take(jobs, index, at_once, &message, error);
    return hand_over(status, &message, bytes, length);
}

saep_status saep_jobs_finish(saep_jobs *jobs, size_t index, const void *bytes, size_t length,
                             saep_error *error) {
    TRY(check_index(jobs, index, error));
    return dispatch_finish(jobs, index, bytes, length, error);
}

saep_status saep_jobs_check(saep_jobs *jobs, saep_error *error) {
    return run_check(jobs ? jobs->run : NULL, error);
}

saep_status saep_worker_create(const void *data, size_t length, saep_worker **worker,
                               saep_error *error) {
    *worker = NULL;
    if (!data)
        return FAIL(error, SAEP_BAD_USAGE, "a worker needs the bytes from saep_jobs_data");
    TRY(isa_check(error));
    saep_worker *made = NEW(saep_worker, 1);
    if (made)
        made->shared = (struct shared_device){PTHREAD_MUTEX_INITIALIZER, NULL};
    const saep_status status = made && (made->bytes = memory_copy(data, length, 1))
                                   ? examples_read(made->bytes, length, &made->examples, error)
                                   : FAIL_MEMORY(error);
    if (status == SAEP_OK)
        *worker = made;
    else
        saep_worker_free(made);
    return status;
}

void saep_worker_free(saep_worker *worker) {
    if (!worker)
        return;
    device_close(worker->shared.device);
    pthread_mutex_destroy(&worker->shared.lock);
    free(worker->bytes);
    free(worker);
}

saep_status saep_worker_run(const saep_worker *worker, const void *job, size_t job_length,
                            int threads, saep_observer observer, void *user, void **result,
                            size_t *result_length, saep_error *error) {
    const struct run_settings settings = {.threads = threads, .observer = observer, .user = user};
    struct buffer reply = {0};
    SCOPED_HANDLE(run_end) struct run *run = NULL;
    saep_status status =
        worker && threads >= 0
            ? run_start(&settings, &run, error)
            : FAIL(error, SAEP_BAD_USAGE, "a job needs a worker, and 0 or more threads");
    if (status == SAEP_OK)
        status = dispatch_serve(run, &worker->examples, (struct shared_device *)&worker->shared,
                                job, job_length, &reply, error);
    return hand_over(status, &reply, result, result_length);
}
