/* saep-mpi: the saep command, with its training spread over the ranks of an MPI job. */
#include "cli.h"
#include "coordinator.h"
#include "workers.h"

#include <mpi.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

/* How many ranks, this one included, may run on this rank's cores. */
static int ranks_on_my_cores(void) {
    MPI_Comm machine;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    int neighbours;
    MPI_Comm_size(machine, &neighbours);
    cpu_set_t mine;
    CPU_ZERO(&mine);
    (void)sched_getaffinity(0, sizeof mine, &mine);
    cpu_set_t *theirs = allocate((size_t)neighbours, sizeof mine);
    MPI_Allgather(&mine, sizeof mine, MPI_BYTE, theirs, sizeof mine, MPI_BYTE, machine);
    int count = 0;
    for (int i = 0; i < neighbours; i++)
        count += CPU_EQUAL(&mine, &theirs[i]) != 0;
    free(theirs);
    MPI_Comm_free(&machine);
    return count > 1 ? count : 1;
}

static struct introduction introduce(void) {
    const int share = saep_usable_cores() / ranks_on_my_cores();
    struct introduction introduction = {.threads = share > 1 ? share : 1};
    (void)gethostname(introduction.host, sizeof introduction.host - 1);
    return introduction;
}

struct server {
    struct link link;
    struct workers *workers;
    bool stopped;
    size_t data_received, data_due;
};

/* Once stopped, it only completes the copies of data for which another rank waits. */
static void obey(struct server *self, struct message message) {
    self->data_received += message.kind == MESSAGE_DATA;
    if (message.kind == MESSAGE_STOP) {
        self->stopped = true;
        self->data_due = message.index;
        link_send(&self->link, (struct message){.kind = MESSAGE_STOPPED});
    } else if (self->stopped && message.kind != MESSAGE_PASS_ON) {
        free(message.bytes);
    } else if (message.kind == MESSAGE_PING) {
        link_send(&self->link, (struct message){.kind = MESSAGE_ALIVE});
    } else {
        workers_accept(self->workers, message);
        if (message.kind == MESSAGE_DATA)
            link_send(&self->link, (struct message){.kind = MESSAGE_HELD, .key = message.key});
    }
}

/* Every rank but 0. Rank 0 decides when to stop, so that it can save the best ensemble so far. */
static void serve(void) {
    (void)signal(SIGINT, SIG_IGN);
    (void)signal(SIGTERM, SIG_IGN);
    struct server self = {0};
    self.workers = workers_create(&self.link);
    while (!self.stopped || self.data_received < self.data_due || link_busy(&self.link)) {
        struct message message;
        if (link_receive(&self.link, &message))
            obey(&self, message);
        else if (!self.stopped && workers_collect(self.workers, &message))
            link_send(&self.link, message);
        else
            workers_wait(self.workers, link_pause(&self.link, workers_idle(self.workers)));
    }
    workers_free(self.workers);
}

int main(int argc, char **argv) {
    int threading;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    int rank;
    int rank_count;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);

    const struct introduction mine = introduce();
    struct introduction *ranks = allocate((size_t)rank_count, sizeof mine);
    MPI_Gather(&mine, sizeof mine, MPI_BYTE, ranks, sizeof mine, MPI_BYTE, 0, MPI_COMM_WORLD);
    int exit_status = EXIT_SUCCESS;
    if (rank == 0)
        exit_status = coordinate(argc, argv, ranks, rank_count);
    else
        serve();
    free(ranks);
    MPI_Finalize();
    return exit_status;
}
