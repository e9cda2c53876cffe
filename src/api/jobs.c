/* The public calls for running jobs elsewhere. */
#include "api/checks.h"
#include "base/memory.h"
#include "kernels/isa.h"
#include "train/device/device.h"
#include "train/dispatch.h"
#include "train/messages.h"

size_t saep_jobs_count(const saep_jobs *jobs) {
    return jobs ? jobs->count : 0;
}

static saep_status check_index(const saep_jobs *jobs, size_t index, saep_error *error) {
    if (!jobs || index >= jobs->count)
        return FAIL(error, SAEP_BAD_USAGE, "there is no job %zu among %zu", index,
                    saep_jobs_count(jobs));
    return SAEP_OK;
}

static saep_status check_job(const saep_jobs *jobs, size_t index, saep_error *error) {
    TRY(check_index(jobs, index, error));
    if (jobs->extended && jobs->items[index].finished)
        return FAIL(error, SAEP_BAD_USAGE, "job %zu is finished, and no longer kept", index);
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
    return check_index(jobs, index, NULL) == SAEP_OK ? jobs->items[index].data_key : 0;
}

saep_status saep_jobs_data(const saep_jobs *jobs, size_t index, void **bytes, size_t *length,
                           saep_error *error) {
    struct buffer message = {0};
    saep_status status = check_job(jobs, index, error);
    if (status == SAEP_OK)
        status = examples_write(jobs->items[index].job->examples, &message, error);
    return hand_over(status, &message, bytes, length);
}

saep_status saep_jobs_take(saep_jobs *jobs, size_t index, int at_once, void **bytes, size_t *length,
                           saep_error *error) {
    struct buffer message = {0};
    saep_status status = check_job(jobs, index, error);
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

saep_status saep_jobs_extend(saep_jobs *jobs, size_t wanted, size_t *coming, saep_error *error) {
    REQUIRE(coming);
    *coming = 0;
    REQUIRE(jobs);
    return dispatch_extend(jobs, wanted, coming, error);
}

int saep_jobs_need_data(const saep_jobs *jobs, uint64_t key) {
    return jobs && dispatch_needs_data(jobs, key);
}

static void close_device(struct saep_device *device) {
    device_close(device->device);
    pthread_mutex_destroy(&device->lock);
}

static saep_status make_worker(const void *data, size_t length, bool copies, saep_worker **worker,
                               saep_error *error) {
    REQUIRE_PLACE(worker);
    if (!data)
        return FAIL(error, SAEP_BAD_USAGE, "a worker needs the bytes from saep_jobs_data");
    if (!copies && (uintptr_t)data % sizeof(uint64_t))
        return FAIL(error, SAEP_BAD_USAGE, "borrowed bytes must begin at a multiple of 8");
    TRY(isa_check(error));
    saep_worker *made = NEW(saep_worker, 1);
    if (!made)
        return FAIL_MEMORY(error);
    pthread_mutex_init(&made->device.lock, NULL);
    if (copies)
        data = made->copy = memory_copy(data, length, 1);
    const saep_status status =
        data ? examples_read(data, length, &made->examples, error) : FAIL_MEMORY(error);
    if (status == SAEP_OK)
        *worker = made;
    else
        saep_worker_free(made);
    return status;
}

saep_status saep_worker_create(const void *data, size_t length, saep_worker **worker,
                               saep_error *error) {
    return make_worker(data, length, true, worker, error);
}

saep_status saep_worker_borrow(const void *data, size_t length, saep_worker **worker,
                               saep_error *error) {
    return make_worker(data, length, false, worker, error);
}

void saep_worker_free(saep_worker *worker) {
    if (!worker)
        return;
    close_device(&worker->device);
    free(worker->copy);
    free(worker);
}

saep_status saep_worker_run(const saep_worker *worker, const void *job, size_t job_length,
                            int threads, saep_observer observer, void *user, void **result,
                            size_t *result_length, saep_error *error) {
    saep_task task = {worker, job, .job_length = job_length};
    const saep_status status =
        saep_device_run(worker ? &worker->device : NULL, &task, 1, threads, observer, user, error);
    *result = task.result;
    *result_length = task.result_length;
    return status;
}

saep_status saep_device_create(saep_device **device, saep_error *error) {
    REQUIRE_PLACE(device);
    if (!(*device = NEW(saep_device, 1)))
        return FAIL_MEMORY(error);
    pthread_mutex_init(&(*device)->lock, NULL);
    return SAEP_OK;
}

void saep_device_free(saep_device *device) {
    if (device)
        close_device(device);
    free(device);
}

saep_status saep_device_run(const saep_device *device, saep_task *tasks, size_t count, int threads,
                            saep_observer observer, void *user, saep_error *error) {
    REQUIRE(tasks && count);
    bool sound = threads >= 0;
    for (size_t i = 0; i < count; i++) {
        tasks[i].result = NULL;
        tasks[i].result_length = 0;
        sound = sound && tasks[i].worker;
    }
    if (!sound)
        return FAIL(error, SAEP_BAD_USAGE, "a job needs a worker, and 0 or more threads");
    REQUIRE(device);
    const struct run_settings settings = {.threads = threads, .observer = observer, .user = user};
    SCOPED_HANDLE(run_end) struct run *run = NULL;
    TRY(run_start(&settings, &run, error));
    return dispatch_serve(run, (saep_device *)device, tasks, count, error);
}
