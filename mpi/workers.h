/* The jobs running on one rank, and the rows that they read. Each group of jobs has a thread of its
 * own. Rank 0 has a workers too, and passes it the same messages without MPI. */
#ifndef SAEP_MPI_WORKERS_H
#define SAEP_MPI_WORKERS_H

#include "link.h"

struct workers;

struct workers *workers_create(struct link *link);
void workers_free(struct workers *workers); /* cancels what is running */

/* Takes over a DATA, PASS_ON, FORGET or JOB message. */
void workers_accept(struct workers *workers, struct message message);

/* Gives a RESULT or a FAILURE, if there is one. */
bool workers_collect(struct workers *workers, struct message *reply);

/* Sleeps until there is something to collect, for `seconds` at most. */
void workers_wait(struct workers *workers, double seconds);
bool workers_idle(const struct workers *workers);

#endif
