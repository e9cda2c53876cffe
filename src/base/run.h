/* One call into the library: its threads, its observer and its cancellation. */
#ifndef SAEP_BASE_RUN_H
#define SAEP_BASE_RUN_H

#include "base/status.h"

#include <stdatomic.h>

struct run_settings {
    int threads; /* 0: all usable cores */
    saep_observer observer;
    void *user;
    const atomic_bool *cancel; /* optional; another thread or a signal handler may set it */
};

/* A run lives within one public call, so no thread of ours is alive when the caller forks.
 * Every function here takes NULL as a silent run of one thread that is never cancelled. */
struct run;

saep_status run_start(const struct run_settings *settings, struct run **run, saep_error *error);
void run_end(struct run *run);
RELEASES_HANDLE(run_end, struct run)
int run_threads(const struct run *run);

/* Calls task(context, index) for each index below `count`, handing them out in order, and returns
 * when all are done. A task may call run_each itself: idle threads then join in. Tasks run with
 * denormals flushed. Results must not depend on which thread ran what. */
typedef void (*run_task)(void *context, size_t index);
void run_each(struct run *run, size_t count, run_task task, void *context);

/* For work that turns up over time. Until it is offered NULL, which waits for the pieces under way,
 * every other thread that is idle calls `take`. That does one piece if one is ready, as a task of
 * run_each would, and says whether it did. Only the thread that started the run may offer. */
typedef bool (*run_taker)(void *context);
void run_offer(struct run *run, run_taker take, void *context);

/* That thread's own turn: it takes a piece, or helps with one, or waits a moment and says false. */
bool run_turn(struct run *run, run_taker take, void *context);

/* Any thread: a piece may have become ready. */
void run_wake(struct run *run);

/* The calling thread's number, below run_threads: an index for scratch memory. A thread that waits
 * for a nested loop starts no other task, so a task's scratch stays its own. */
int run_thread(const struct run *run);

/* Any thread. Call it at least ten times a second in long work: it also lets the observer run. */
bool run_cancelled(struct run *run);
saep_status run_check(struct run *run, saep_error *error); /* SAEP_CANCELLED, or SAEP_OK */

/* While shielded a run does not look cancelled: for short work that must not be left half done. */
void run_shield(struct run *run, bool shielded);

/* Progress. A stage spans `from` to `to` of the bar and has `units` of work (0: unknown), which any
 * thread reports with run_advance. `name` must outlive the stage. */
void run_stage(struct run *run, const char *name, double from, double to, uint64_t units);
void run_advance(struct run *run, uint64_t units);

/* A stage that works out for itself, from the units reported, how much of the bar is done. */
typedef double (*run_fraction)(void *context, uint64_t units_done);
void run_gauge(struct run *run, const char *name, run_fraction fraction, void *context);

/* A note, a warning or a round's account. Only from the thread that started the run. */
void run_say(struct run *run, saep_event_kind kind, const char *format, ...) PRINTF_LIKE(3, 4);

#endif
