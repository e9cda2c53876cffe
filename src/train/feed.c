#include "train/feed.h"

#include "base/machine.h"
#include "base/memory.h"

/* A dispatcher's only thread does the tasks too, and goes back to its messages this often. */
static const double TASK_SECONDS = 0.02;

struct feeding {
    const struct feed *feed;
    struct runner *runner;
    struct run *run;
    const struct job **jobs; /* of a batch */
    atomic_bool failed;
    saep_error error; /* of the first job to fail */
};

static bool do_task(void *context) {
    const struct feeding *feeding = context;
    const bool worked = feeding->feed->work(feeding->feed->context, feeding->run);
    if (worked)
        run_wake(feeding->run);
    return worked;
}

static void finish(const struct feeding *feeding, const struct job *job,
                   struct job_result *result) {
    feeding->feed->finish(feeding->feed->context, job, result);
    run_wake(feeding->run);
}

static struct feed_state poll_feed(const struct feeding *feeding) {
    return feeding->feed->poll(feeding->feed->context, feeding->run);
}

void feed_settle(const struct feed *feed, struct run *run) {
    struct feeding feeding = {feed, .run = run};
    run_offer(run, do_task, &feeding);
    while (poll_feed(&feeding).tasks)
        run_turn(run, do_task, &feeding);
    run_offer(run, NULL, NULL);
}

/* ---- On the processor ---- */

static saep_status run_job(struct feeding *feeding, const struct job *job, saep_error *error) {
    struct job_result *result;
    TRY(runner_recall(feeding->runner, feeding->run, job, &result, error));
    if (!result) {
        const struct job_batch batch = batch_into(&job, 1, &result);
        TRY(cpu_run_jobs(feeding->run, &batch, error));
        runner_store(feeding->runner, result);
    }
    finish(feeding, job, result);
    return SAEP_OK;
}

/* Tasks go first, since they are short and lead to more jobs. */
static bool do_task_or_job(void *context) {
    struct feeding *feeding = context;
    if (feeding->failed)
        return false;
    if (do_task(feeding))
        return true;
    const struct job *job = feeding->feed->take(feeding->feed->context);
    saep_error error;
    if (job && run_job(feeding, job, &error) != SAEP_OK && !atomic_exchange(&feeding->failed, true))
        feeding->error = error;
    return job != NULL;
}

static saep_status run_until_dry(struct feeding *feeding, saep_error *error) {
    run_offer(feeding->run, do_task_or_job, feeding);
    while (!feeding->failed) {
        const struct feed_state state = poll_feed(feeding);
        if (!state.tasks && !state.waiting && !state.running)
            break;
        run_turn(feeding->run, do_task_or_job, feeding);
        runner_warn(feeding->runner, feeding->run);
    }
    run_offer(feeding->run, NULL, NULL);
    runner_warn(feeding->runner, feeding->run);
    return feeding->failed ? FAIL(error, feeding->error.status, "%s", feeding->error.message)
                           : SAEP_OK;
}

/* ---- As a batch, which a dispatcher may extend ---- */

static void supply_begin(void *context) {
    struct feeding *feeding = context;
    run_offer(feeding->run, do_task, feeding);
}

static size_t supply_poll(void *context) {
    struct feeding *feeding = context;
    const double until = machine_seconds() + TASK_SECONDS;
    while (run_threads(feeding->run) == 1 && machine_seconds() < until &&
           run_turn(feeding->run, do_task, feeding)) {
    }
    runner_warn(feeding->runner, feeding->run);
    const struct feed_state state = poll_feed(feeding);
    return state.waiting + state.expected;
}

static saep_status supply_take(void *context, const struct job **job, saep_error *error) {
    const struct feeding *feeding = context;
    while ((*job = feeding->feed->take(feeding->feed->context))) {
        struct job_result *result;
        TRY(runner_recall(feeding->runner, feeding->run, *job, &result, error));
        if (!result)
            break;
        finish(feeding, *job, result);
    }
    return SAEP_OK;
}

static void supply_finish(void *context, const struct job *job, struct job_result *result) {
    const struct feeding *feeding = context;
    runner_store(feeding->runner, result);
    finish(feeding, job, result);
}

static bool supply_reads(void *context, uint64_t key) {
    const struct feed *feed = ((const struct feeding *)context)->feed;
    return feed->reads(feed->context, key);
}

static saep_status batch_finished(void *context, size_t index, struct job_result *result,
                                  saep_error *error) {
    (void)error;
    const struct feeding *feeding = context;
    finish(feeding, feeding->jobs[index], result);
    return SAEP_OK;
}

static saep_status run_as_batch(struct feeding *feeding, saep_error *error) {
    const size_t count = poll_feed(feeding).waiting;
    OWNED const struct job **jobs = feeding->jobs = NEW(const struct job *, count);
    if (!jobs)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < count; i++)
        jobs[i] = feeding->feed->take(feeding->feed->context);
    const struct job_batch batch = {jobs, count, .finished = batch_finished, .context = feeding};
    const struct job_supply supply = {feeding,     supply_begin,  supply_poll,
                                      supply_take, supply_finish, supply_reads};
    const saep_status status =
        runner_run_supplied(feeding->runner, feeding->run, &batch, &supply, error);
    run_offer(feeding->run, NULL, NULL);
    if (status == SAEP_OK)
        feed_settle(feeding->feed, feeding->run);
    return status;
}

saep_status feed_run(const struct feed *feed, struct runner *runner, struct run *run,
                     saep_error *error) {
    struct feeding feeding = {feed, runner, .run = run};
    const saep_status status =
        (runner_uses_own_threads(runner) ? run_until_dry : run_as_batch)(&feeding, error);
    (void)poll_feed(&feeding);
    return status;
}
