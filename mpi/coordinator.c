#include "coordinator.h"

#include "cli.h"
#include "shipping.h"

#include <limits.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

/* A rank that is needed is asked whether it lives after this long a silence. */
#define ALIVE_SECONDS 0.5
#define PATIENCE_SECONDS 120.0
/* When one rank dies, mpirun sends the others SIGTERM, and SIGKILL a second later. */
#define HURRIED_PATIENCE_SECONDS 0.4
#define WIDE_THREADS 16
#define WIDE_THREADS_ON_DEVICE 32

/* A job that has its threads, and waits for its data to arrive. */
struct booking {
    struct booking *next;
    struct message job; /* as yet without its bytes */
};

struct rank {
    const char *host;
    int threads, free_threads;
    struct booking *bookings;
    double heard_at, asked_at; /* the second is later while a PING is unanswered */
    bool stopped;
};

struct coordinator {
    struct link link;
    struct workers *workers;
    struct shipping shipping;
    struct rank *ranks;
    int rank_count, threads, free_threads;
    double patience;
    bool on_device, checkpointed, dismissed, lost_rank;
    /* Of the current dispatch: */
    saep_jobs *jobs;
    size_t first_count, booked, finished, coming;
};

static void rest(struct coordinator *self) {
    workers_wait(self->workers, link_pause(&self->link, self->ranks[0].free_threads > 0));
}

/* ---- Losing and stopping ranks ---- */

static saep_status report_lost(struct coordinator *self, int rank, saep_error *error) {
    self->lost_rank = true;
    return fail(error, SAEP_UNAVAILABLE, "rank %d on %s died or stopped answering; %s", rank,
                self->ranks[rank].host,
                self->checkpointed ? "run the same command again to resume from the checkpoint"
                                   : "with --checkpoint DIR, such a run can be resumed");
}

static saep_status check_ranks(struct coordinator *self, saep_error *error) {
    const double now = MPI_Wtime();
    for (int i = 1; i < self->rank_count; i++) {
        struct rank *rank = &self->ranks[i];
        if (rank->free_threads == rank->threads && !self->shipping.ports[i].sending)
            continue;
        if (rank->asked_at > rank->heard_at && now - rank->asked_at > self->patience)
            return report_lost(self, i, error);
        if (rank->asked_at <= rank->heard_at && now - rank->heard_at > ALIVE_SECONDS) {
            rank->asked_at = now;
            link_send(&self->link, (struct message){.kind = MESSAGE_PING, .rank = i});
        }
    }
    return SAEP_OK;
}

/* The first rank that has not stopped, or 0. */
static int first_running(const struct coordinator *self) {
    for (int rank = 1; rank < self->rank_count; rank++)
        if (!self->ranks[rank].stopped)
            return rank;
    return 0;
}

/* Stops every rank. Who answers also tells a dead rank from Ctrl-C: both arrive as SIGTERM. */
static saep_status dismiss(struct coordinator *self, saep_error *error) {
    if (self->dismissed || self->lost_rank)
        return SAEP_OK;
    self->dismissed = true;
    for (int rank = 1; rank < self->rank_count; rank++)
        link_send(&self->link, (struct message){.kind = MESSAGE_STOP,
                                                .rank = rank,
                                                .index = self->shipping.ports[rank].ordered});
    const double start = MPI_Wtime();
    for (;;) {
        for (struct message message; link_receive(&self->link, &message); free(message.bytes))
            self->ranks[message.rank].stopped |= message.kind == MESSAGE_STOPPED;
        const int running = first_running(self);
        if (!running && !link_busy(&self->link))
            return SAEP_OK;
        const double patience = console_interrupted() ? HURRIED_PATIENCE_SECONDS : self->patience;
        if (running && MPI_Wtime() - start > patience)
            return report_lost(self, running, error);
        rest(self);
    }
}

/* ---- Jobs ---- */

/* Sends the rank's booked jobs whose data it holds. Under a time limit, a GPU's jobs all run at
 * once. */
static saep_status send_booked(struct coordinator *self, int rank, saep_error *error) {
    const int at_once = self->on_device ? INT_MAX : self->threads;
    for (struct booking **place = &self->ranks[rank].bookings; *place;) {
        struct booking *booking = *place;
        struct message job = booking->job;
        if (shipping_find(&self->shipping, job.key, rank) != DATA_HELD) {
            place = &booking->next;
            continue;
        }
        *place = booking->next;
        free(booking);
        const saep_status status =
            saep_jobs_take(self->jobs, job.index, at_once, &job.bytes, &job.length, error);
        if (status != SAEP_OK)
            return status;
        shipping_post(&self->shipping, job);
    }
    return SAEP_OK;
}

/* Books the next job. */
static saep_status book(struct coordinator *self, int rank, int threads, size_t group_size,
                        saep_error *error) {
    const size_t index = self->booked++;
    struct booking **last = &self->ranks[rank].bookings;
    while (*last)
        last = &(*last)->next;
    *last = allocate(1, sizeof **last);
    (*last)->job = (struct message){MESSAGE_JOB, rank,
                                    threads,     saep_jobs_data_key(self->jobs, index),
                                    index,       .group_size = group_size};
    const saep_status status = shipping_order(&self->shipping, self->jobs, index, rank, error);
    return status == SAEP_OK ? send_booked(self, rank, error) : status;
}

static void occupy(struct coordinator *self, int rank, int threads) {
    self->ranks[rank].free_threads -= threads;
    self->free_threads -= threads;
}

/* Of the ranks with room, one that has the data. Rank 0 comes last, since it has other work. */
static int choose_rank(const struct coordinator *self, uint64_t key, int threads) {
    int best = 0;
    long best_score = -1;
    for (int rank = self->rank_count - 1; rank >= 0; rank--) {
        const int spare = self->ranks[rank].free_threads;
        const bool roomy = rank > 0 && spare >= threads;
        const bool near = roomy && shipping_find(&self->shipping, key, rank) != DATA_ABSENT;
        const long score = (long)(roomy + near) * self->threads + spare;
        if (score > best_score) {
            best = rank;
            best_score = score;
        }
    }
    return best;
}

/* A job gets one thread, and more only when there are fewer jobs than threads for them. */
static saep_status hand_out(struct coordinator *self, saep_error *error) {
    const size_t count = saep_jobs_count(self->jobs), left = count - self->booked;
    const size_t fair = (size_t)self->threads / (count - self->finished + self->coming);
    size_t share = ((size_t)self->free_threads + left - 1) / left;
    if (self->booked >= self->first_count && share > fair)
        share = fair ? fair : 1; /* leaving threads for the jobs of other folds */
    const int rank = choose_rank(self, saep_jobs_data_key(self->jobs, self->booked), (int)share);
    const int spare = self->ranks[rank].free_threads;
    const int threads = (int)share < spare ? (int)share : spare;
    occupy(self, rank, threads);
    return book(self, rank, threads, 1, error);
}

/* Jobs on a GPU share their launches, so each rank gets its part of the batch as one group. They
 * come longest first, so dealing them in turn evens out the work. */
static saep_status deal_groups(struct coordinator *self, saep_error *error) {
    const size_t count = saep_jobs_count(self->jobs), ranks = (size_t)self->rank_count;
    saep_status status = SAEP_OK;
    for (size_t i = 0; status == SAEP_OK && i < count; i++) {
        const int rank = (int)(i % ranks);
        occupy(self, rank, self->ranks[rank].free_threads);
        status = book(self, rank, self->ranks[rank].threads,
                      count / ranks + (i % ranks < count % ranks), error);
    }
    return status;
}

static saep_status take_reply(struct coordinator *self, struct message reply, saep_error *error) {
    struct rank *rank = &self->ranks[reply.rank];
    rank->heard_at = MPI_Wtime();
    occupy(self, reply.rank, -reply.threads);
    saep_status status = SAEP_OK;
    if (reply.kind == MESSAGE_RESULT) {
        self->finished++;
        status = saep_jobs_finish(self->jobs, reply.index, reply.bytes, reply.length, error);
    } else if (reply.kind == MESSAGE_HELD) {
        shipping_arrived(&self->shipping, reply);
        status = send_booked(self, reply.rank, error);
    } else if (reply.kind == MESSAGE_FAILURE) {
        const saep_error *cause = reply.bytes;
        status =
            fail(error, cause->status, "rank %d on %s: %s", reply.rank, rank->host, cause->message);
    }
    free(reply.bytes);
    return status;
}

/* Asks for one job at a time, and only when it can start, so that it is the most urgent then. */
static saep_status extend(struct coordinator *self, saep_error *error) {
    const bool wanted = self->free_threads > 0 && self->booked == saep_jobs_count(self->jobs);
    return self->on_device ? SAEP_OK : saep_jobs_extend(self->jobs, wanted, &self->coming, error);
}

static saep_status run_jobs(struct coordinator *self, saep_error *error) {
    saep_status status = self->on_device ? deal_groups(self, error) : SAEP_OK;
    while (status == SAEP_OK && (status = extend(self, error)) == SAEP_OK) {
        const size_t count = saep_jobs_count(self->jobs);
        struct message reply;
        if (link_receive(&self->link, &reply) || workers_collect(self->workers, &reply)) {
            status = take_reply(self, reply, error);
        } else if (self->booked < count && self->free_threads > 0) {
            status = hand_out(self, error);
        } else if (self->finished == count && !self->coming && !link_busy(&self->link)) {
            break;
        } else {
            status = check_ranks(self, error);
            rest(self);
        }
        if (status == SAEP_OK)
            status = saep_jobs_check(self->jobs, error);
    }
    return status;
}

static saep_status dispatch(saep_jobs *jobs, void *user, saep_error *error) {
    struct coordinator *self = user;
    self->jobs = jobs;
    self->first_count = saep_jobs_count(jobs);
    self->booked = self->finished = self->coming = 0;
    shipping_forget(&self->shipping, jobs);
    const saep_status status = run_jobs(self, error);
    const saep_status dismissal = status == SAEP_OK ? SAEP_OK : dismiss(self, error);
    return dismissal != SAEP_OK ? dismissal : status;
}

/* By itself, a study opens only as many folds as rank 0's threads or one GPU could use. */
static void widen_study(const struct coordinator *self, saep_options *options) {
    char folds[16];
    (void)snprintf(folds, sizeof folds, "%d", 2 * self->threads);
    if (self->threads >= (self->on_device ? WIDE_THREADS_ON_DEVICE : WIDE_THREADS) &&
        !saep_options_get(options, "folds-at-once"))
        (void)saep_options_set(options, "folds-at-once", folds, NULL);
}

static void configure(saep_options *options, void *user) {
    struct coordinator *self = user;
    const char *threads = saep_options_get(options, "threads");
    const int asked = threads ? (int)strtol(threads, NULL, 10) : 0;
    for (struct rank *rank = self->ranks; rank < self->ranks + self->rank_count; rank++) {
        rank->free_threads = rank->threads = asked > 0 ? asked : rank->threads;
        self->threads += rank->threads;
    }
    self->free_threads = self->threads;
    self->checkpointed = saep_options_get(options, "checkpoint") != NULL;
    const char *device = saep_options_get(options, "device");
    self->on_device = device && strcmp(device, "cpu") != 0;
    widen_study(self, options);
    saep_options_set_dispatcher(options, dispatch, self);
    console_note("Training on %d %s, with %d %s in all.", self->rank_count,
                 self->rank_count == 1 ? "rank" : "ranks", self->threads,
                 self->threads == 1 ? "thread" : "threads");
}

static double patience_from_environment(void) {
    const char *text = getenv("SAEP_MPI_TIMEOUT");
    const double seconds = text ? strtod(text, NULL) : 0;
    if (text && !(seconds >= 2 * ALIVE_SECONDS)) {
        console_warning("ignoring SAEP_MPI_TIMEOUT, which must be %g or more seconds",
                        2 * ALIVE_SECONDS);
        return PATIENCE_SECONDS;
    }
    return text ? seconds : PATIENCE_SECONDS;
}

int coordinate(int argc, char **argv, const struct introduction *ranks, int rank_count) {
    struct coordinator self = {.ranks = allocate((size_t)rank_count, sizeof *self.ranks),
                               .rank_count = rank_count,
                               .patience = patience_from_environment()};
    self.workers = workers_create(&self.link);
    self.shipping = (struct shipping){self.workers, &self.link,
                                      allocate((size_t)rank_count, sizeof(struct port)),
                                      .rank_count = rank_count};
    for (int i = 0; i < rank_count; i++)
        self.ranks[i] = (struct rank){.host = ranks[i].host, .threads = ranks[i].threads};

    const struct cli_hooks hooks = {.program = "saep-mpi", .configure = configure, .user = &self};
    const int exit_status = cli_run(argc, argv, &hooks);
    saep_error error;
    if (dismiss(&self, &error) != SAEP_OK)
        (void)fprintf(stderr, "saep-mpi: %s\n", error.message);
    if (self.lost_rank)
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);

    for (struct rank *rank = self.ranks; rank < self.ranks + rank_count; rank++)
        for (struct booking *booking; (booking = rank->bookings); free(booking))
            rank->bookings = booking->next;
    shipping_free(&self.shipping);
    workers_free(self.workers);
    free(self.ranks);
    return exit_status;
}
