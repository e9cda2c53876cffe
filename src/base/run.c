#include "base/run.h"

#include "base/buffer.h"
#include "base/denormals.h"
#include "base/machine.h"
#include "base/memory.h"
#include "base/pool.h"

static const double PROGRESS_SECONDS = 0.05;

struct run {
    struct run_settings settings;
    struct pool *pool;
    float_mode callers_mode;
    atomic_bool cancelled, shielded;
    _Atomic uint64_t done;
    /* The rest is the starting thread's alone. */
    const char *stage;
    double from, to, last_shown;
    uint64_t units;
    run_fraction gauge;
    void *gauged;
};

static void observe(struct run *run, saep_event event) {
    const float_mode ours = denormals_flush();
    float_mode_set(run->callers_mode);
    if (run->settings.observer(&event, run->settings.user))
        atomic_store(&run->cancelled, true);
    float_mode_set(ours);
}

static void show_progress(void *context) {
    struct run *run = context;
    if (!run->settings.observer)
        return;
    const double now = machine_seconds();
    if (now - run->last_shown < PROGRESS_SECONDS)
        return;
    run->last_shown = now;
    const uint64_t done = atomic_load(&run->done);
    double fraction = run->gauge ? run->gauge(run->gauged, done) : -1;
    if (run->units)
        fraction = run->from + (run->to - run->from) * MIN(1, (double)done / (double)run->units);
    observe(run, (saep_event){SAEP_EVENT_PROGRESS, run->stage, fraction});
}

saep_status run_start(const struct run_settings *settings, struct run **run, saep_error *error) {
    struct run *made = NEW(struct run, 1);
    if (!made)
        return FAIL_MEMORY(error);
    made->settings = *settings;
    made->stage = "working";
    const int threads = settings->threads > 0 ? settings->threads : machine_cores();
    const saep_status status = pool_create(threads, show_progress, made, &made->pool, error);
    if (status != SAEP_OK) {
        free(made);
        return status;
    }
    made->callers_mode = denormals_flush();
    float_mode_set(made->callers_mode);
    *run = made;
    return SAEP_OK;
}

void run_end(struct run *run) {
    if (run)
        pool_free(run->pool);
    free(run);
}

int run_threads(const struct run *run) {
    return run ? pool_threads(run->pool) : 1;
}

int run_thread(const struct run *run) {
    return run ? pool_thread(run->pool) : 0;
}

void run_each(struct run *run, size_t count, run_task task, void *context) {
    const float_mode before = denormals_flush();
    if (run)
        pool_each(run->pool, count, task, context);
    else
        for (size_t index = 0; index < count; index++)
            task(context, index);
    float_mode_set(before);
}

void run_offer(struct run *run, run_taker take, void *context) {
    if (run)
        pool_offer(run->pool, take, context);
}

bool run_turn(struct run *run, run_taker take, void *context) {
    const float_mode before = denormals_flush();
    const bool took = run ? pool_turn(run->pool, take, context) : take(context);
    float_mode_set(before);
    return took;
}

void run_wake(struct run *run) {
    if (run)
        pool_wake(run->pool);
}

bool run_cancelled(struct run *run) {
    if (!run)
        return false;
    if (run_thread(run) == 0)
        show_progress(run);
    if (atomic_load(&run->shielded))
        return false;
    return atomic_load(&run->cancelled) ||
           (run->settings.cancel && atomic_load(run->settings.cancel));
}

void run_shield(struct run *run, bool shielded) {
    if (run)
        atomic_store(&run->shielded, shielded);
}

saep_status run_check(struct run *run, saep_error *error) {
    return run_cancelled(run) ? FAIL(error, SAEP_CANCELLED, "interrupted") : SAEP_OK;
}

void run_stage(struct run *run, const char *name, double from, double to, uint64_t units) {
    if (!run)
        return;
    run->stage = name;
    run->from = from;
    run->to = to;
    run->units = units;
    run->gauge = NULL;
    atomic_store(&run->done, 0);
}

void run_gauge(struct run *run, const char *name, run_fraction fraction, void *context) {
    if (!run)
        return;
    run_stage(run, name, 0, 0, 0);
    run->gauge = fraction;
    run->gauged = context;
}

void run_advance(struct run *run, uint64_t units) {
    if (run)
        atomic_fetch_add(&run->done, units);
}

void run_say(struct run *run, saep_event_kind kind, const char *format, ...) {
    if (!run || !run->settings.observer)
        return;
    SCOPED(buffer_free) struct buffer text = {0};
    BUFFER_PRINT_REST(&text, format);
    observe(run, (saep_event){
                     kind, text.failed ? "(a message was lost: out of memory)" : text.bytes, -1});
}
