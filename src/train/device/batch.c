/* A batch of jobs, in as few groups as the device's memory allows. */
#include "base/machine.h"
#include "base/memory.h"
#include "train/device/job_group.h"

/* Bounds the host's memory too, and what an interrupt loses. */
enum { MOST_AT_ONCE = 128 };

struct queue {
    struct device *device;
    struct run *run;
    const struct job_batch *batch;
    struct device_job *device_jobs;
    size_t done, created;
};

static saep_status too_large(const struct device *device, size_t words, saep_error *error) {
    const double megabytes = sizeof(word) / 1e6;
    return FAIL(error, SAEP_NO_MEMORY,
                "one network and its rows need %.0f MB, but only %.0f MB of %s can be used; free "
                "some of its memory, train on fewer rows, or use --device cpu",
                (double)words * megabytes + 0.5, (double)device->words * megabytes, device->name);
}

static saep_status admit(struct queue *queue, struct job_group *group, size_t *words,
                         saep_error *error) {
    while (group->count < MIN(MOST_AT_ONCE, queue->batch->count - queue->done)) {
        TRY(run_check(queue->run, error));
        if (queue->created == queue->done + group->count)
            TRY(device_job_create(queue->device, queue->batch->jobs[queue->created++],
                                  &group->device_jobs[group->count], error));
        const size_t more = group_words_of_last(group->device_jobs, group->count + 1);
        if (*words + more > queue->device->words)
            return group->count || queue->batch->jobs[queue->done]->recipe.tuning.from
                       ? SAEP_OK
                       : too_large(queue->device, more, error);
        *words += more;
        group->count++;
    }
    return SAEP_OK;
}

static double work_of(const struct queue *queue, size_t count) {
    double work = 0;
    for (size_t i = 0; i < count; i++)
        work += job_work(queue->batch->jobs[queue->done + i]);
    return MAX(work, 1);
}

/* Some of a batch's jobs, by their places in it. */
struct part {
    const struct job_batch *whole;
    const size_t *places;
};

static saep_status part_finished(void *context, size_t index, struct job_result *result,
                                 saep_error *error) {
    const struct part *part = context;
    return part->whole->finished(part->whole->context, part->places[index], result, error);
}

/* A backbone may outgrow any card, and its size is not the user's choice. */
static saep_status run_on_processor(struct queue *queue, saep_error *error) {
    const size_t place = queue->done++;
    const struct job_batch one = {queue->batch->jobs + place, 1,
                                  batch_deadline(queue->batch, place, 1, 1), part_finished,
                                  &(struct part){queue->batch, &place}};
    device_job_free(&queue->device_jobs[place]);
    return cpu_run_jobs(queue->run, &one, error);
}

static saep_status run_group(struct queue *queue, saep_error *error) {
    const double began = machine_seconds();
    SCOPED(group_free) struct job_group group = {.device_jobs = queue->device_jobs + queue->done};
    size_t words = 0;
    TRY(admit(queue, &group, &words, error));
    if (group.count == 0)
        return run_on_processor(queue, error);
    TRY(group_begin(&group, queue->device, words, error));
    TRY(group_train(&group, queue->run, batch_deadline(queue->batch, queue->done, group.count, 1)));
    TRY(group_finish(&group, queue->run));
    const double seconds_per_work = (machine_seconds() - began) / work_of(queue, group.count);
    saep_status status = SAEP_OK;
    for (size_t i = 0; status == SAEP_OK && i < group.count; i++, queue->done++) {
        struct job_result *result = job_result_retain(group.device_jobs[i].learner.result);
        result->seconds = seconds_per_work * job_work(queue->batch->jobs[queue->done]);
        device_job_free(&group.device_jobs[i]);
        status = queue->batch->finished(queue->batch->context, queue->done, result, error);
    }
    return status;
}

static saep_status device_run_jobs(struct device *device, struct run *run,
                                   const struct job_batch *batch, saep_error *error) {
    struct queue queue = {device, run, batch, NEW(struct device_job, batch->count), 0, 0};
    if (!queue.device_jobs)
        return FAIL_MEMORY(error);
    saep_error cause = {0};
    saep_status status = SAEP_OK;
    while (status == SAEP_OK && queue.done < batch->count)
        status = run_group(&queue, &cause);
    for (size_t i = queue.done; i < queue.created; i++)
        device_job_free(&queue.device_jobs[i]);
    free(queue.device_jobs);
    return status == SAEP_OK ? SAEP_OK : FAIL(error, status, "%s", cause.message);
}

saep_status backend_run_jobs(struct device *device, struct run *run, const struct job_batch *batch,
                             saep_error *error) {
    if (!device)
        return cpu_run_jobs(run, batch, error);
    OWNED const struct job **jobs = NEW(const struct job *, batch->count);
    OWNED size_t *places = NEW(size_t, batch->count);
    if (!jobs || !places)
        return FAIL_MEMORY(error);
    for (int here = 0; here < 2; here++) {
        struct job_batch part = {jobs, 0, batch->deadline, part_finished,
                                 &(struct part){batch, places}};
        for (size_t i = 0; i < batch->count; i++)
            if (device_can_train(batch->jobs[i]) != here) {
                jobs[part.count] = batch->jobs[i];
                places[part.count++] = i;
            }
        if (!here)
            part.deadline = batch_deadline(batch, 0, part.count, 1);
        if (part.count)
            TRY(here ? cpu_run_jobs(run, &part, error)
                     : device_run_jobs(device, run, &part, error));
    }
    return SAEP_OK;
}
