#include "base/run.h"

#include <float.h>
#include <setjmp.h>
#include <stdarg.h>
#include <unistd.h>

#include <cmocka.h>

enum { OUTER = 7, INNER = 50, THREADS = 4 };

struct tally {
    struct run *run;
    int visits[OUTER][INNER];
    atomic_int busy[THREADS], clashes, flushed;
};

struct row {
    struct tally *tally;
    int *visits;
};

static void visit(void *context, size_t index) {
    const struct row *row = context;
    volatile float least = FLT_MIN;
    row->visits[index]++;
    row->tally->flushed += least / 4 == 0;
}

static void visit_row(void *context, size_t index) {
    struct tally *tally = context;
    atomic_int *busy = &tally->busy[run_thread(tally->run)];
    tally->clashes += atomic_fetch_add(busy, 1);
    run_each(tally->run, INNER, visit, &(struct row){tally, tally->visits[index]});
    atomic_fetch_sub(busy, 1);
}

static void nested_loops_do_everything_once_with_denormals_flushed(void **state) {
    (void)state;
    enum { REPEATS = 40 };
    struct tally tally = {0};
    assert_int_equal(run_start(&(struct run_settings){.threads = THREADS}, &tally.run, NULL),
                     SAEP_OK);
    for (int i = 0; i < REPEATS; i++)
        run_each(tally.run, OUTER, visit_row, &tally);
    run_end(tally.run);
    for (int i = 0; i < OUTER * INNER; i++)
        assert_int_equal(tally.visits[i / INNER][i % INNER], REPEATS);
    assert_int_equal(tally.clashes, 0);
    assert_int_equal(tally.flushed, REPEATS * OUTER * INNER);
    volatile float least = FLT_MIN;
    assert_true(least / 4 > 0);
}

enum { PIECES = 200 };

/* Each piece makes the next one ready, and has a loop inside. */
struct relay {
    struct tally tally;
    atomic_int ready, done;
};

static bool take_piece(void *context) {
    struct relay *relay = context;
    if (!atomic_exchange(&relay->ready, 0))
        return false;
    visit_row(&relay->tally, 0);
    relay->ready = ++relay->done < PIECES;
    run_wake(relay->tally.run);
    return true;
}

static void offered_work_is_done_as_it_turns_up(void **state) {
    (void)state;
    for (int joins = 0; joins < 2; joins++) {
        struct relay relay = {.ready = 1};
        struct run **run = &relay.tally.run;
        assert_int_equal(run_start(&(struct run_settings){.threads = THREADS}, run, NULL), SAEP_OK);
        run_offer(*run, take_piece, &relay);
        while (relay.done < PIECES)
            if (joins)
                run_turn(*run, take_piece, &relay);
            else
                usleep(1000);
        run_offer(*run, NULL, NULL);
        run_end(*run);
        assert_int_equal(relay.tally.clashes, 0);
        assert_int_equal(relay.tally.flushed, PIECES * INNER);
    }
}

static int cancel_on_warning(const saep_event *event, void *user) {
    *(int *)user += event->kind != SAEP_EVENT_PROGRESS;
    return event->kind == SAEP_EVENT_WARNING;
}

static void an_observer_cancels_unless_the_run_is_shielded(void **state) {
    (void)state;
    int heard = 0;
    struct run *run;
    assert_int_equal(
        run_start(&(struct run_settings){1, cancel_on_warning, &heard, NULL}, &run, NULL), SAEP_OK);
    run_say(run, SAEP_EVENT_NOTE, "go on");
    assert_false(run_cancelled(run));
    run_shield(run, true);
    run_say(run, SAEP_EVENT_WARNING, "stop");
    assert_false(run_cancelled(run));
    run_shield(run, false);
    assert_int_equal(run_check(run, NULL), SAEP_CANCELLED);
    assert_int_equal(heard, 2);
    run_end(run);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nested_loops_do_everything_once_with_denormals_flushed),
        cmocka_unit_test(offered_work_is_done_as_it_turns_up),
        cmocka_unit_test(an_observer_cancels_unless_the_run_is_shielded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
