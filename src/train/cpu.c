/* The processor as a back end: whole jobs in parallel, and idle threads join those that remain. */
#include "train/backend.h"
#include "train/detectors/detector.h"
#include "train/layerwise.h"
#include "train/ridge/ridge.h"
#include "train/sgd/trainer.h"
#include "train/trees/booster.h"

#include <pthread.h>

struct queue {
    struct run *run;
    const struct job_batch *batch;
    pthread_mutex_t lock;
    _Atomic saep_status status;
    saep_error *error;
};

static saep_status train(struct run *run, const struct job *job, double deadline,
                         struct job_result **result, saep_error *error) {
    TRY(job_check(job, error));
    if (job->recipe.trainer != TRAINER_GRADIENTS)
        return layerwise_train(run, job,
                               job->recipe.trainer == TRAINER_RIDGE ? ridge_fit : detector_fit,
                               result, error);
    return (job_grows_trees(job) ? trees_train : sgd_train)(run, job, deadline, result, error);
}

static void run_one(void *context, size_t index) {
    struct queue *queue = context;
    if (queue->status != SAEP_OK)
        return;
    const double deadline = batch_deadline(queue->batch, index, 1, (size_t)run_threads(queue->run));
    struct job_result *result = NULL;
    saep_error error = {0};
    const struct job *job = queue->batch->jobs[index];
    saep_status status = train(queue->run, job, deadline, &result, &error);
    pthread_mutex_lock(&queue->lock);
    if (status == SAEP_OK)
        status = queue->batch->finished(queue->batch->context, index, result, &error);
    if (status != SAEP_OK && queue->status == SAEP_OK)
        queue->status = FAIL(queue->error, status, "%s", error.message);
    pthread_mutex_unlock(&queue->lock);
}

saep_status cpu_run_jobs(struct run *run, const struct job_batch *batch, saep_error *error) {
    struct queue queue = {run, batch, PTHREAD_MUTEX_INITIALIZER, SAEP_OK, error};
    run_each(run, batch->count, run_one, &queue);
    pthread_mutex_destroy(&queue.lock);
    return queue.status;
}
