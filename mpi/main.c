/* saep-mpi: the saep command, with its training spread over the ranks of an MPI job. */
#include "cli.h"
#include "coordinator.h"
#include "workers.h"

#include <mpi.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static int usable_cores(void) {
    char *text = NULL;
    json_t *info = saep_info(&text, NULL) == SAEP_OK ? json_loads(text, 0, NULL) : NULL;
    const int cores = (int)json_integer_value(json_object_get(info, "threads"));
    json_decref(info);
    saep_free(text);
    return cores;
}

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
    const int share = usable_cores() / ranks_on_my_cores();
    struct introduction introduction = {.threads = share > 1 ? share : 1};
    (void)gethostname(introduction.host, sizeof introduction.host - 1);
    return introduction;
}

/* Every rank but 0. Rank 0 decides when to stop, so that it can save the best ensemble so far. */
static void serve(void) {
    (void)signal(SIGINT, SIG_IGN);
    (void)signal(SIGTERM, SIG_IGN);
    struct link link = {0};
    struct workers *workers = workers_create();
    double spoke_at = MPI_Wtime();
    for (bool stopped = false; !stopped || link_busy(&link);) {
        struct message message;
        if (link_receive(&link, &message)) {
            if (message.kind == MESSAGE_STOP)
                link_send(&link, (struct message){.kind = MESSAGE_STOPPED});
            stopped = stopped || message.kind == MESSAGE_STOP;
            if (stopped)
                free(message.bytes);
            else
                workers_accept(workers, message);
        } else if (!stopped && workers_collect(workers, &message)) {
            link_send(&link, message);
        } else if (!stopped && (!workers_idle(workers) || link.receiving) &&
                   MPI_Wtime() - spoke_at > ALIVE_SECONDS) {
            link_send(&link, (struct message){.kind = MESSAGE_ALIVE});
            spoke_at = MPI_Wtime();
        } else {
            workers_wait(workers, link_pause(&link, workers_idle(workers)));
        }
    }
    workers_free(workers);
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
