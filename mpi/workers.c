#include "workers.h"

#include "cli.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#define NANOSECONDS 1000000000L

struct holding {
    struct holding *next;
    struct message data;
    saep_worker *worker; /* NULL if the rows could not be taken in; each job then says why */
    saep_error error;
};

/* Jobs that run together: one on the processor, or a rank's share of a batch on a GPU. */
struct group {
    struct group *next;
    struct workers *workers;
    struct message *jobs;
    saep_task *tasks;
    size_t count, replies;
    saep_error error;
    pthread_t thread;
    bool started, done;
};

struct workers {
    struct link *link;
    saep_device *device;
    struct holding *holdings;
    struct group *groups, *gathering; /* the second still lacks jobs */
    atomic_bool stopping;
    pthread_mutex_t lock; /* guards each group's `done` */
    pthread_cond_t group_done;
};

struct workers *workers_create(struct link *link) {
    struct workers *workers = allocate(1, sizeof *workers);
    workers->link = link;
    (void)saep_device_create(&workers->device, NULL); /* without one, each job fails */
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_cond_init(&workers->group_done, &steady);
    pthread_condattr_destroy(&steady);
    pthread_mutex_init(&workers->lock, NULL);
    return workers;
}

static struct holding **find_holding(struct workers *workers, uint64_t key) {
    struct holding **place = &workers->holdings;
    while (*place && (*place)->data.key != key)
        place = &(*place)->next;
    return place;
}

static void hold(struct workers *workers, struct message data) {
    struct holding *holding = allocate(1, sizeof *holding);
    *holding = (struct holding){.next = workers->holdings, .data = data};
    (void)saep_worker_borrow(data.bytes, data.length, &holding->worker, &holding->error);
    workers->holdings = holding;
}

static void pass_on(struct workers *workers, struct message order) {
    const struct holding *holding = *find_holding(workers, order.key);
    struct message data = holding ? holding->data : (struct message){.key = order.key};
    data.rank = (int)order.index;
    data.borrowed = true;
    link_send(workers->link, data);
}

static void forget(struct holding **place) {
    struct holding *holding = *place;
    if (!holding)
        return;
    *place = holding->next;
    saep_worker_free(holding->worker);
    free(holding->data.bytes);
    free(holding);
}

static int is_stopping(const saep_event *event, void *workers) {
    (void)event;
    return ((struct workers *)workers)->stopping;
}

static void *run_group(void *context) {
    struct group *group = context;
    struct workers *workers = group->workers;
    group->error.status =
        saep_device_run(workers->device, group->tasks, group->count, group->jobs->threads,
                        is_stopping, workers, &group->error);
    pthread_mutex_lock(&workers->lock);
    group->done = true;
    pthread_cond_signal(&workers->group_done);
    pthread_mutex_unlock(&workers->lock);
    return NULL;
}

static void start_group(struct workers *workers, struct group *group) {
    group->next = workers->groups;
    workers->groups = group;
    if (group->error.status == SAEP_OK &&
        !(group->started = pthread_create(&group->thread, NULL, run_group, group) == 0))
        fail(&group->error, SAEP_NO_MEMORY, "cannot start a thread; lower --threads");
    if (!group->started)
        group->done = true;
}

static void add_job(struct workers *workers, struct message job) {
    struct group *group = workers->gathering;
    if (!group) {
        group = allocate(1, sizeof *group);
        *group = (struct group){.workers = workers,
                                .jobs = allocate(job.group_size, sizeof *group->jobs),
                                .tasks = allocate(job.group_size, sizeof *group->tasks)};
    }
    const struct holding *holding = *find_holding(workers, job.key);
    if (holding && !holding->worker)
        group->error = holding->error;
    group->jobs[group->count] = job;
    group->tasks[group->count++] =
        (saep_task){holding ? holding->worker : NULL, job.bytes, .job_length = job.length};
    workers->gathering = group->count < job.group_size ? group : NULL;
    if (!workers->gathering)
        start_group(workers, group);
}

void workers_accept(struct workers *workers, struct message message) {
    if (message.kind == MESSAGE_DATA)
        hold(workers, message);
    else if (message.kind == MESSAGE_PASS_ON)
        pass_on(workers, message);
    else if (message.kind == MESSAGE_FORGET)
        forget(find_holding(workers, message.key));
    else
        add_job(workers, message);
}

static void end_group(struct group **place) {
    struct group *group = *place;
    if (group->started)
        pthread_join(group->thread, NULL);
    for (size_t i = 0; i < group->count; i++) {
        free(group->jobs[i].bytes);
        if (i >= group->replies)
            saep_free(group->tasks[i].result);
    }
    *place = group->next;
    free(group->jobs);
    free(group->tasks);
    free(group);
}

/* With the lock held. */
static struct group **find_done(struct workers *workers) {
    struct group **place = &workers->groups;
    while (*place && !(*place)->done)
        place = &(*place)->next;
    return place;
}

bool workers_collect(struct workers *workers, struct message *reply) {
    pthread_mutex_lock(&workers->lock);
    struct group **place = find_done(workers), *group = *place;
    pthread_mutex_unlock(&workers->lock);
    if (!group)
        return false;
    const size_t i = group->replies++;
    const bool failed = group->error.status != SAEP_OK;
    const bool last = failed || group->replies == group->count;
    *reply = (struct message){.kind = failed ? MESSAGE_FAILURE : MESSAGE_RESULT,
                              .threads = last ? group->jobs->threads : 0,
                              .index = group->jobs[i].index,
                              .length = group->tasks[i].result_length,
                              .bytes = group->tasks[i].result};
    if (failed) {
        reply->length = sizeof group->error;
        reply->bytes = allocate(1, reply->length);
        *(saep_error *)reply->bytes = group->error;
    }
    if (last)
        end_group(place);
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
        (void)pthread_cond_timedwait(&workers->group_done, &workers->lock, &until);
    pthread_mutex_unlock(&workers->lock);
}

bool workers_idle(const struct workers *workers) {
    return !workers->groups;
}

void workers_free(struct workers *workers) {
    workers->stopping = true;
    while (workers->groups)
        end_group(&workers->groups);
    if (workers->gathering)
        end_group(&workers->gathering);
    saep_device_free(workers->device);
    while (workers->holdings)
        forget(&workers->holdings);
    pthread_cond_destroy(&workers->group_done);
    pthread_mutex_destroy(&workers->lock);
    free(workers);
}
