/* Rank 0: runs the command, and hands its jobs to every rank, itself included, as threads free up.
 */
#ifndef SAEP_MPI_COORDINATOR_H
#define SAEP_MPI_COORDINATOR_H

/* What a rank tells rank 0 at the start. */
struct introduction {
    char host[64];
    int threads;
};

/* Returns the exit status once every rank has stopped; aborts the run if one was lost. */
int coordinate(int argc, char **argv, const struct introduction *ranks, int rank_count);

#endif
