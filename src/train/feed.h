/* Jobs that turn up as others finish, with the work between them: many searches side by side, none
 * of which waits for another. */
#ifndef SAEP_TRAIN_FEED_H
#define SAEP_TRAIN_FEED_H

#include "train/runner.h"

struct feed_state {
    size_t tasks;            /* of its own work: ready, or under way */
    size_t waiting, running; /* jobs that were not taken yet, and those that were */
    size_t expected;         /* about how many jobs those tasks will lead to; 0 only without any */
};

/* Any thread may call these, and many at once. A feed keeps its own failures, and then runs dry. */
struct feed {
    void *context;
    /* Does one task, if one is ready. */
    bool (*work)(void *context, struct run *run);
    /* The most urgent job, or NULL. It is sealed, and valid until it is finished. */
    const struct job *(*take)(void *context);
    /* Takes over the reference. */
    void (*finish)(void *context, const struct job *job, struct job_result *result);
    /* Whether jobs to come are likely to read the examples with this key. */
    bool (*reads)(void *context, uint64_t key);
    /* Only from the thread that started the run, since it also passes on the feed's notes. */
    struct feed_state (*poll)(void *context, struct run *run);
};

/* Does tasks, on all threads, until there are only jobs. */
void feed_settle(const struct feed *feed, struct run *run);

/* Runs at least the jobs that are waiting, and settles. The processor goes on until the feed is
 * dry, and so may a dispatcher. A device gets them as one batch, since jobs there share launches.
 */
saep_status feed_run(const struct feed *feed, struct runner *runner, struct run *run,
                     saep_error *error);

#endif
