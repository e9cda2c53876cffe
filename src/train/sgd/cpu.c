/* The processor as a back end: whole jobs in parallel, and idle threads join those that remain. */
#include "train/backend.h"

#include "base/machine.h"
#include "base/memory.h"
#include "train/sgd/trainer.h"

#include <pthread.h>

struct waiting {
    double work;
    size_t index;
};

struct queue {
    struct run *run;
    const struct job_batch *batch;
    struct waiting *jobs;
    pthread_mutex_t lock;
    _Atomic saep_status status;
    saep_error *error;
};

static int longest_first(const void *first, const void *second) {
    const struct waiting *a = first, *b = second;
    if (a->work != b->work)
        return a->work > b->work ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

/* A job's share of the time left, given the turns that those behind it will need. */
static double deadline_for(const struct queue *queue, size_t place) {
    const double deadline = queue->batch->deadline, now = machine_seconds();
    if (!deadline || deadline <= now)
        return deadline;
    const size_t threads = (size_t)run_threads(queue->run);
    double work = 0;
    for (size_t later = place; later < queue->batch->count; later += threads)
        work += queue->jobs[later].work;
    return now + (deadline - now) * queue->jobs[place].work / MAX(work, 1);
}

static void run_one(void *context, size_t place) {
    struct queue *queue = context;
    if (queue->status != SAEP_OK)
        return;
    const size_t index = queue->jobs[place].index;
    struct job_result *result = NULL;
    saep_error error = {0};
    saep_status status = train_job(queue->run, queue->batch->jobs[index],
                                   deadline_for(queue, place), &result, &error);
    pthread_mutex_lock(&queue->lock);
    if (status == SAEP_OK)
        status = queue->batch->finished(queue->batch->context, index, result, &error);
    if (status != SAEP_OK && queue->status == SAEP_OK)
        queue->status = FAIL(queue->error, status, "%s", error.message);
    pthread_mutex_unlock(&queue->lock);
}

saep_status cpu_run_jobs(struct run *run, const struct job_batch *batch, saep_error *error) {
    struct queue queue = {
        run, batch, NEW(struct waiting, batch->count), PTHREAD_MUTEX_INITIALIZER, SAEP_OK, error};
    if (!queue.jobs)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < batch->count; i++)
        queue.jobs[i] = (struct waiting){job_work(batch->jobs[i]), i};
    qsort(queue.jobs, batch->count, sizeof *queue.jobs, longest_first);
    run_each(run, batch->count, run_one, &queue);
    pthread_mutex_destroy(&queue.lock);
    free(queue.jobs);
    return queue.status;
}
