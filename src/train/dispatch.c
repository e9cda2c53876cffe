#include "train/dispatch.h"

#include "base/machine.h"
#include "base/memory.h"
#include "train/device/device.h"
#include "train/messages.h"

/* What a job gets when the time is already up; 0 would mean no limit. */
#define LEAST_SECONDS 1e-6

saep_status dispatch_jobs(const struct runner_settings *settings, enum backend_kind backend,
                          struct run *run, const struct job_batch *batch, saep_error *error) {
    struct saep_jobs jobs = {.run = run, .backend = backend, .batch = batch, .count = batch->count};
    OWNED struct pending_job *items = NEW(struct pending_job, jobs.count);
    if (!(jobs.items = items))
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < jobs.count; i++) {
        jobs.items[i] = (struct pending_job){batch->jobs[i], .work = job_work(batch->jobs[i])};
        jobs.work_left += jobs.items[i].work;
    }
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
    TRY(jobs->batch->finished(jobs->batch->context, index, result, error));
    item->finished = true;
    jobs->finished++;
    jobs->work_left -= item->work;
    run_advance(jobs->run, (uint64_t)item->work);
    return SAEP_OK;
}

static saep_status write_reply(void *reply, size_t index, struct job_result *result,
                               saep_error *error) {
    (void)index;
    const saep_status status = result_write(result, reply, error);
    job_result_release(result);
    return status;
}

static saep_status run_on(enum backend_kind backend, struct shared_device *shared, struct run *run,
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

saep_status dispatch_serve(struct run *run, const struct examples *examples,
                           struct shared_device *shared, const void *bytes, size_t length,
                           struct buffer *reply, saep_error *error) {
    struct received_job received;
    TRY(job_read(bytes, length, examples, &received, error));
    const struct job *job = &received.job;
    const struct job_batch batch = {
        .jobs = &job,
        .count = 1,
        .deadline = received.seconds > 0 ? machine_seconds() + received.seconds : 0,
        .finished = write_reply,
        .context = reply,
    };
    run_stage(run, "training", 0, 1, (uint64_t)job_work(job));
    const saep_status status = run_on(received.backend, shared, run, &batch, error);
    received_job_free(&received);
    if (status != SAEP_OK)
        buffer_free(reply);
    return status;
}
