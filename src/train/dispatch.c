#include "train/dispatch.h"

#include "base/machine.h"
#include "base/memory.h"
#include "train/device/device.h"
#include "train/messages.h"

/* What a job gets when the time is already up; 0 would mean no limit. */
#define LEAST_SECONDS 1e-6

static saep_status append(struct saep_jobs *jobs, const struct job *job, saep_error *error) {
    if (!memory_reserve(&jobs->items, &jobs->capacity, jobs->count + 1, sizeof *jobs->items))
        return FAIL_MEMORY(error);
    jobs->items[jobs->count] = (struct pending_job){job, job->examples->key, .work = job_work(job)};
    jobs->work_left += jobs->items[jobs->count++].work;
    return SAEP_OK;
}

static void jobs_free(struct saep_jobs *jobs) {
    free(jobs->items);
}

saep_status dispatch_jobs(const struct runner_settings *settings, enum backend_kind backend,
                          struct run *run, const struct job_batch *batch,
                          const struct job_supply *supply, saep_error *error) {
    SCOPED(jobs_free) struct saep_jobs jobs = {run, backend, batch, .supply = supply};
    for (size_t i = 0; i < batch->count; i++)
        TRY(append(&jobs, batch->jobs[i], error));
    saep_error reported = {.message = "the dispatcher failed"};
    const saep_status status = settings->dispatcher(&jobs, settings->dispatcher_user, &reported);
    if (status != SAEP_OK && status != SAEP_MORE)
        return FAIL(error, status, "%.*s", (int)sizeof reported.message - 1, reported.message);
    if (jobs.finished < jobs.count)
        return FAIL(error, SAEP_BAD_USAGE, "the dispatcher finished only %zu of %zu jobs",
                    jobs.finished, jobs.count);
    return SAEP_OK;
}

/* The job's part of the time left, if the other unfinished jobs are to end by the deadline too. */
static double seconds_allowed(const struct saep_jobs *jobs, double work, int at_once) {
    if (jobs->batch->deadline == 0)
        return 0;
    const double share = work * at_once / MAX(jobs->work_left, 1);
    return MAX((jobs->batch->deadline - machine_seconds()) * MIN(share, 1), LEAST_SECONDS);
}

saep_status dispatch_take(struct saep_jobs *jobs, size_t index, int at_once, struct buffer *message,
                          saep_error *error) {
    const struct pending_job *item = &jobs->items[index];
    return job_write(item->job, jobs->backend, seconds_allowed(jobs, item->work, MAX(at_once, 1)),
                     message, error);
}

saep_status dispatch_finish(struct saep_jobs *jobs, size_t index, const void *bytes, size_t length,
                            saep_error *error) {
    struct pending_job *item = &jobs->items[index];
    if (item->finished)
        return SAEP_OK;
    struct job_result *result;
    TRY(result_read(bytes, length, item->job, &result, error));
    if (index < jobs->batch->count)
        TRY(jobs->batch->finished(jobs->batch->context, index, result, error));
    else
        jobs->supply->finish(jobs->supply->context, item->job, result);
    item->finished = true;
    jobs->finished++;
    jobs->work_left -= item->work;
    run_advance(jobs->run, (uint64_t)item->work);
    return SAEP_OK;
}

saep_status dispatch_extend(struct saep_jobs *jobs, size_t wanted, size_t *coming,
                            saep_error *error) {
    const struct job_supply *supply = jobs->supply;
    if (!supply)
        return SAEP_OK;
    if (!jobs->extended)
        supply->begin(supply->context);
    jobs->extended = true;
    for (const struct job *job; wanted > 0; wanted--) {
        TRY(supply->take(supply->context, &job, error));
        if (!job)
            break;
        TRY(append(jobs, job, error));
    }
    *coming = supply->poll(supply->context);
    return SAEP_OK;
}

bool dispatch_needs_data(const struct saep_jobs *jobs, uint64_t key) {
    if (jobs->supply)
        return jobs->supply->reads(jobs->supply->context, key);
    for (size_t i = 0; i < jobs->count; i++)
        if (jobs->items[i].data_key == key)
            return true;
    return false;
}

/* ---- The worker ---- */

static saep_status write_reply(void *tasks, size_t index, struct job_result *result,
                               saep_error *error) {
    saep_task *task = (saep_task *)tasks + index;
    struct buffer reply = {0};
    const saep_status status = result_write(result, &reply, error);
    job_result_release(result);
    task->result = reply.bytes;
    task->result_length = reply.length;
    return status;
}

static saep_status run_on(enum backend_kind backend, struct saep_device *shared, struct run *run,
                          const struct job_batch *batch, saep_error *error) {
    if (backend == BACKEND_CPU)
        return cpu_run_jobs(run, batch, error);
    pthread_mutex_lock(&shared->lock);
    saep_status status = SAEP_OK;
    if (!shared->device || shared->device->kind != backend) {
        device_close(shared->device);
        status = device_open(backend, &shared->device, error);
    }
    if (status == SAEP_OK)
        status = backend_run_jobs(shared->device, run, batch, error);
    pthread_mutex_unlock(&shared->lock);
    return status;
}

/* Jobs that run together have the longest time that any of them was given. */
static saep_status serve(struct run *run, struct saep_device *device, saep_task *tasks,
                         struct received_job *received, size_t count, saep_error *error) {
    OWNED const struct job **jobs = NEW(const struct job *, count);
    if (!jobs || !received)
        return FAIL_MEMORY(error);
    double work = 0, seconds = 0;
    for (size_t i = 0; i < count; i++) {
        TRY(job_read(tasks[i].job, tasks[i].job_length, &tasks[i].worker->examples, &received[i],
                     error));
        if (received[i].backend != received->backend)
            return FAIL(error, SAEP_BAD_USAGE, "jobs that run together must name one device");
        jobs[i] = &received[i].job;
        work += job_work(jobs[i]);
        seconds = MAX(seconds, received[i].seconds);
    }
    const struct job_batch batch = {jobs, count, seconds > 0 ? machine_seconds() + seconds : 0,
                                    write_reply, tasks};
    run_stage(run, "training", 0, 1, (uint64_t)work);
    return run_on(received->backend, device, run, &batch, error);
}

saep_status dispatch_serve(struct run *run, struct saep_device *device, saep_task *tasks,
                           size_t count, saep_error *error) {
    OWNED struct received_job *received = NEW(struct received_job, count);
    const saep_status status = serve(run, device, tasks, received, count, error);
    for (size_t i = 0; received && i < count; i++)
        received_job_free(&received[i]);
    for (size_t i = 0; status != SAEP_OK && i < count; i++) {
        free(tasks[i].result);
        tasks[i].result = NULL;
        tasks[i].result_length = 0;
    }
    return status;
}
