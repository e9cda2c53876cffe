/* Runs a study on one thread, a fold at a time, and prints what each piece of it took, as JSON
 * Lines for bench/scaling.py. Times are the thread's own, so other programs do not count.
 *
 *     study_trace PAIRS NAME PATH [NAME PATH]...
 */
#include "run/commands.h"
#include "study/forecast.h"
#include "train/messages.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { MOST_SOURCES_GIVEN = 16 };

static saep_error error;

static void require(saep_status status) {
    if (status == SAEP_OK)
        return;
    fprintf(stderr, "study_trace: %s\n", error.message);
    exit(EXIT_FAILURE);
}

/* Since the last call. */
static double lap(void) {
    static double last;
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    const double before = last;
    last = (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
    return last - before;
}

static void trace_data(const struct examples *examples) {
    SCOPED(buffer_free) struct buffer message = {0};
    struct examples read;
    lap();
    require(examples_write(examples, &message, &error));
    const double writing = lap();
    require(examples_read(message.bytes, message.length, &read, &error));
    printf("{\"data\": %" PRIu64 ", \"size\": %zu, \"writing\": %g, \"checking\": %g}\n",
           examples->key, message.length, writing, lap());
}

/* There and back, as between two ranks. */
static struct job_result *trace_job(const struct job *job) {
    SCOPED(buffer_free) struct buffer sent = {0}, reply = {0};
    SCOPED(received_job_free) struct received_job received = {0};
    SCOPED_HANDLE(job_result_release) struct job_result *trained = NULL;
    struct job_result *result;
    lap();
    require(job_write(job, BACKEND_CPU, 0, &sent, &error));
    const double writing = lap();
    require(job_read(sent.bytes, sent.length, job->examples, &received, &error));
    double unpacking = lap();
    const struct job_batch batch = batch_into(&job, 1, &trained);
    require(cpu_run_jobs(NULL, &batch, &error));
    const double seconds = lap();
    require(result_write(trained, &reply, &error));
    unpacking += lap();
    require(result_read(reply.bytes, reply.length, job, &result, &error));
    printf("{\"job\": {\"seconds\": %g, \"data\": %" PRIu64
           ", \"size\": %zu, \"result_size\": %zu, "
           "\"writing\": %g, \"reading\": %g, \"unpacking\": %g, \"cost\": %g}}\n",
           seconds, job->examples->key, sent.length, reply.length, writing, lap(), unpacking,
           job_cost(job));
    return result;
}

static void trace_stage(const struct feed *feed, struct feed_state state) {
    static uint64_t last_key;
    for (size_t i = 0; i < state.tasks; i++) {
        lap();
        feed->work(feed->context, NULL);
        printf("{\"task\": %g}\n", lap());
    }
    for (size_t i = 0; i < state.waiting; i++) {
        const struct job *job = feed->take(feed->context);
        if (job->examples->key != last_key)
            trace_data(job->examples);
        last_key = job->examples->key;
        feed->finish(feed->context, job, trace_job(job));
    }
    printf("{\"end\": \"stage\"}\n");
}

static saep_study *start(const char *pairs, char **sources, size_t count, saep_data **data) {
    const char *const settings[][2] = {
        {"preset", "paper"}, {"pairs", pairs}, {"threads", "1"}, {"folds-at-once", "1"}};
    const char *names[MOST_SOURCES_GIVEN];
    saep_options *options;
    saep_study *study;
    require(saep_options_create(&options, &error));
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        require(saep_options_set(options, settings[i][0], settings[i][1], &error));
    for (size_t i = 0; i < count; i++) {
        names[i] = sources[2 * i];
        require(saep_data_open(sources[2 * i + 1], &data[i], &error));
    }
    require(
        saep_study_create((const saep_data *const *)data, names, count, options, &study, &error));
    saep_options_free(options);
    return study;
}

int main(int argc, char **argv) {
    const size_t count = (size_t)argc / 2 - 1;
    if (argc < 4 || argc % 2 || count > MOST_SOURCES_GIVEN)
        return fputs("usage: study_trace PAIRS NAME PATH [NAME PATH]...\n", stderr), 2;
    saep_data *data[MOST_SOURCES_GIVEN];
    lap();
    saep_study *study = start(argv[1], argv + 2, count, data);
    printf("{\"reading\": %g}\n", lap());
    const struct results *results = study_results(study->study);
    const struct feed feed = study_feed(study->study, NULL);
    for (;;) {
        const struct feed_state state = feed.poll(feed.context, NULL);
        if (!state.tasks && !state.waiting)
            break;
        const size_t jobs_of_closed_folds = results->jobs_distinct;
        const int finished = results->data_count;
        trace_stage(&feed, state);
        if (results->jobs_distinct > jobs_of_closed_folds)
            printf("{\"end\": \"%s\"}\n", results->data_count > finished ? "set" : "fold");
    }
    require(study_status(study->study, &error));
    saep_study_free(study);
    for (size_t i = 0; i < count; i++)
        saep_data_free(data[i]);
    return 0;
}
