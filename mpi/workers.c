#include "workers.h"

#include "cli.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#define NANOSECONDS 1000000000L

struct holding {
    struct holding *next;
    uint64_t key;
    saep_worker *worker; /* NULL if the rows could not be taken in; each job then says why */
    saep_error error;
};

struct task {
    struct task *next;
    struct workers *workers;
    const saep_worker *worker;
    struct message job, reply;
    saep_error error;
    pthread_t thread;
    bool started, done;
};

struct workers {
    struct holding *holdings;
    struct task *tasks;
    atomic_bool stopping;
    pthread_mutex_t lock; /* guards each task's `done` */
    pthread_cond_t task_done;
};

struct workers *workers_create(void) {
    struct workers *workers = allocate(1, sizeof *workers);
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_cond_init(&workers->task_done, &steady);
    pthread_condattr_destroy(&steady);
    pthread_mutex_init(&workers->lock, NULL);
    return workers;
}

static struct holding **find_holding(struct workers *workers, uint64_t key) {
    struct holding **place = &workers->holdings;
    while (*place && (*place)->key != key)
        place = &(*place)->next;
    return place;
}

static void hold(struct workers *workers, struct message data) {
    struct holding *holding = allocate(1, sizeof *holding);
    *holding = (struct holding){.next = workers->holdings, .key = data.key};
    (void)saep_worker_create(data.bytes, data.length, &holding->worker, &holding->error);
    workers->holdings = holding;
    if (!data.borrowed)
        free(data.bytes);
}

static void forget(struct holding **place) {
    struct holding *holding = *place;
    if (!holding)
        return;
    *place = holding->next;
    saep_worker_free(holding->worker);
    free(holding);
}

static int is_stopping(const saep_event *event, void *workers) {
    (void)event;
    return ((struct workers *)workers)->stopping;
}

static void *run_task(void *context) {
    struct task *task = context;
    struct workers *workers = task->workers;
    if (saep_worker_run(task->worker, task->job.bytes, task->job.length, task->job.threads,
                        is_stopping, workers, &task->reply.bytes, &task->reply.length,
                        &task->error) == SAEP_OK)
        task->reply.kind = MESSAGE_RESULT;
    pthread_mutex_lock(&workers->lock);
    task->done = true;
    pthread_cond_signal(&workers->task_done);
    pthread_mutex_unlock(&workers->lock);
    return NULL;
}

static void start_task(struct workers *workers, struct message job) {
    const struct holding *holding = *find_holding(workers, job.key);
    struct task *task = allocate(1, sizeof *task);
    *task = (struct task){
        .next = workers->tasks,
        .workers = workers,
        .worker = holding ? holding->worker : NULL,
        .job = job,
        .reply = {.kind = MESSAGE_FAILURE, .index = job.index, .threads = job.threads},
    };
    workers->tasks = task;
    if (holding && !holding->worker)
        task->error = holding->error;
    else if (pthread_create(&task->thread, NULL, run_task, task) == 0)
        task->started = true;
    else
        fail(&task->error, SAEP_NO_MEMORY, "cannot start a thread; lower --threads");
    if (!task->started)
        task->done = true;
}

void workers_accept(struct workers *workers, struct message message) {
    if (message.kind == MESSAGE_DATA)
        hold(workers, message);
    else if (message.kind == MESSAGE_FORGET)
        forget(find_holding(workers, message.key));
    else
        start_task(workers, message);
}

static struct message end_task(struct task **place) {
    struct task *task = *place;
    if (task->started)
        pthread_join(task->thread, NULL);
    struct message reply = task->reply;
    if (reply.kind == MESSAGE_FAILURE) {
        reply.length = sizeof task->error;
        reply.bytes = allocate(1, reply.length);
        *(saep_error *)reply.bytes = task->error;
    }
    *place = task->next;
    free(task->job.bytes);
    free(task);
    return reply;
}

/* With the lock held. */
static struct task **find_done(struct workers *workers) {
    struct task **place = &workers->tasks;
    while (*place && !(*place)->done)
        place = &(*place)->next;
    return place;
}

bool workers_collect(struct workers *workers, struct message *reply) {
    pthread_mutex_lock(&workers->lock);
    struct task **place = find_done(workers);
    pthread_mutex_unlock(&workers->lock);
    if (!*place)
        return false;
    *reply = end_task(place);
    return true;
}

void workers_wait(struct workers *workers, double seconds) {
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_nsec += (long)(seconds * NANOSECONDS);
    until.tv_sec += until.tv_nsec / NANOSECONDS;
    until.tv_nsec %= NANOSECONDS;
    pthread_mutex_lock(&workers->lock);
    if (!*find_done(workers))
        (void)pthread_cond_timedwait(&workers->task_done, &workers->lock, &until);
    pthread_mutex_unlock(&workers->lock);
}

bool workers_idle(const struct workers *workers) {
    return !workers->tasks;
}

void workers_free(struct workers *workers) {
    workers->stopping = true;
    while (workers->tasks)
        free(end_task(&workers->tasks).bytes);
    while (workers->holdings)
        forget(&workers->holdings);
    pthread_cond_destroy(&workers->task_done);
    pthread_mutex_destroy(&workers->lock);
    free(workers);
}
