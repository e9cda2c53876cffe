#include "coordinator.h"

#include "cli.h"
#include "workers.h"

#include <mpi.h>
#include <stdlib.h>

#define PATIENCE_SECONDS 120.0
/* When one rank dies, mpirun sends the others SIGTERM, and SIGKILL a second later. */
#define HURRIED_PATIENCE_SECONDS 0.4
#define WIDE_THREADS 16

struct rank {
    const char *host;
    int threads, free_threads;
    double heard_at;
    bool stopped;
};

/* One key's rows, and where they are. */
struct shipment {
    struct shipment *next;
    uint64_t key;
    void *bytes; /* only during a batch in which some rank lacked them */
    size_t length;
    bool delivered[]; /* per rank */
};

struct coordinator {
    struct link link;
    struct workers *workers;
    struct rank *ranks;
    int rank_count, threads, free_threads;
    struct shipment *shipments;
    double patience;
    bool checkpointed, dismissed, lost_rank;
};

static void post(struct coordinator *self, struct message message) {
    if (message.rank == 0)
        workers_accept(self->workers, message);
    else
        link_send(&self->link, message);
}

static void rest(struct coordinator *self) {
    workers_wait(self->workers, link_pause(&self->link, self->ranks[0].free_threads > 0));
}

/* ---- Data ---- */

static saep_status ship_data(struct coordinator *self, const saep_jobs *jobs, size_t index,
                             int rank, saep_error *error) {
    const uint64_t key = saep_jobs_data_key(jobs, index);
    struct shipment *shipment = self->shipments;
    while (shipment && shipment->key != key)
        shipment = shipment->next;
    if (!shipment) {
        shipment = allocate(1, sizeof *shipment + (size_t)self->rank_count * sizeof(bool));
        shipment->next = self->shipments;
        shipment->key = key;
        self->shipments = shipment;
    }
    if (shipment->delivered[rank])
        return SAEP_OK;
    const saep_status status =
        shipment->bytes ? SAEP_OK
                        : saep_jobs_data(jobs, index, &shipment->bytes, &shipment->length, error);
    if (status != SAEP_OK)
        return status;
    post(self, (struct message){.kind = MESSAGE_DATA,
                                .rank = rank,
                                .key = key,
                                .bytes = shipment->bytes,
                                .length = shipment->length,
                                .borrowed = true});
    shipment->delivered[rank] = true;
    return SAEP_OK;
}

static bool is_needed(const saep_jobs *jobs, uint64_t key) {
    for (size_t i = 0; i < saep_jobs_count(jobs); i++)
        if (saep_jobs_data_key(jobs, i) == key)
            return true;
    return false;
}

/* A study moves on from one data set to the next, so ranks need hold only the current ones. */
static void forget_unneeded(struct coordinator *self, const saep_jobs *jobs) {
    for (struct shipment **place = &self->shipments; *place;) {
        struct shipment *shipment = *place;
        if (is_needed(jobs, shipment->key)) {
            place = &shipment->next;
            continue;
        }
        for (int rank = 0; rank < self->rank_count && !self->dismissed; rank++)
            if (shipment->delivered[rank])
                post(self,
                     (struct message){.kind = MESSAGE_FORGET, .rank = rank, .key = shipment->key});
        *place = shipment->next;
        free(shipment->bytes);
        free(shipment);
    }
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
        const struct rank *rank = &self->ranks[i];
        if (rank->free_threads < rank->threads && now - rank->heard_at > self->patience)
            return report_lost(self, i, error);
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
        post(self, (struct message){.kind = MESSAGE_STOP, .rank = rank});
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

/* Ties go to the highest rank, since rank 0 has other work. */
static int freest_rank(const struct coordinator *self) {
    int best = 0;
    for (int rank = 1; rank < self->rank_count; rank++)
        if (self->ranks[rank].free_threads >= self->ranks[best].free_threads)
            best = rank;
    return best;
}

/* A job gets one thread, and more only when there are fewer jobs left than free threads. */
static saep_status hand_out(struct coordinator *self, saep_jobs *jobs, size_t index,
                            saep_error *error) {
    struct message job = {.kind = MESSAGE_JOB,
                          .rank = freest_rank(self),
                          .key = saep_jobs_data_key(jobs, index),
                          .index = index};
    struct rank *rank = &self->ranks[job.rank];
    const size_t left = saep_jobs_count(jobs) - index;
    const int share = (int)(((size_t)self->free_threads + left - 1) / left);
    job.threads = share < rank->free_threads ? share : rank->free_threads;
    saep_status status = ship_data(self, jobs, index, job.rank, error);
    if (status == SAEP_OK)
        status = saep_jobs_take(jobs, index, self->threads, &job.bytes, &job.length, error);
    if (status != SAEP_OK)
        return status;
    if (rank->free_threads == rank->threads)
        rank->heard_at = MPI_Wtime();
    rank->free_threads -= job.threads;
    self->free_threads -= job.threads;
    post(self, job);
    return SAEP_OK;
}

static saep_status take_reply(struct coordinator *self, saep_jobs *jobs, struct message reply,
                              saep_error *error) {
    struct rank *rank = &self->ranks[reply.rank];
    rank->heard_at = MPI_Wtime();
    rank->free_threads += reply.threads;
    self->free_threads += reply.threads;
    saep_status status = SAEP_OK;
    if (reply.kind == MESSAGE_RESULT) {
        status = saep_jobs_finish(jobs, reply.index, reply.bytes, reply.length, error);
    } else if (reply.kind == MESSAGE_FAILURE) {
        const saep_error *cause = reply.bytes;
        status =
            fail(error, cause->status, "rank %d on %s: %s", reply.rank, rank->host, cause->message);
    }
    free(reply.bytes);
    return status;
}

static saep_status run_batch(struct coordinator *self, saep_jobs *jobs, saep_error *error) {
    saep_status status = SAEP_OK;
    for (size_t next = 0; status == SAEP_OK;) {
        const bool more = next < saep_jobs_count(jobs);
        struct message reply;
        if (more && self->free_threads > 0) {
            status = hand_out(self, jobs, next++, error);
        } else if (link_receive(&self->link, &reply) || workers_collect(self->workers, &reply)) {
            status = take_reply(self, jobs, reply, error);
        } else if (!more && self->free_threads == self->threads && !link_busy(&self->link)) {
            break;
        } else {
            status = check_ranks(self, error);
            rest(self);
        }
        if (status == SAEP_OK)
            status = saep_jobs_check(jobs, error);
    }
    return status;
}

static saep_status dispatch(saep_jobs *jobs, void *user, saep_error *error) {
    struct coordinator *self = user;
    forget_unneeded(self, jobs);
    const saep_status status = run_batch(self, jobs, error);
    if (status != SAEP_OK) {
        const saep_status dismissal = dismiss(self, error);
        return dismissal != SAEP_OK ? dismissal : status;
    }
    for (struct shipment *shipment = self->shipments; shipment; shipment = shipment->next) {
        free(shipment->bytes);
        shipment->bytes = NULL;
    }
    return SAEP_OK;
}

/* By itself, a study opens only as many folds as rank 0's threads could use. */
static void widen_study(const struct coordinator *self, saep_options *options) {
    char folds[16];
    (void)snprintf(folds, sizeof folds, "%d", self->threads);
    if (self->threads >= WIDE_THREADS && !saep_options_get(options, "folds-at-once"))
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
    struct coordinator self = {.workers = workers_create(),
                               .ranks = allocate((size_t)rank_count, sizeof *self.ranks),
                               .rank_count = rank_count,
                               .patience = patience_from_environment()};
    for (int i = 0; i < rank_count; i++)
        self.ranks[i] = (struct rank){.host = ranks[i].host, .threads = ranks[i].threads};

    const struct cli_hooks hooks = {.program = "saep-mpi", .configure = configure, .user = &self};
    const int exit_status = cli_run(argc, argv, &hooks);
    saep_error error;
    if (dismiss(&self, &error) != SAEP_OK)
        (void)fprintf(stderr, "saep-mpi: %s\n", error.message);
    if (self.lost_rank)
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);

    forget_unneeded(&self, NULL);
    workers_free(self.workers);
    free(self.ranks);
    return exit_status;
}
