/* Getting jobs' data to the ranks that need it. Every rank that has a copy passes it on, one at a
 * time, so the copies double with each turn and rank 0 need send only the first. */
#ifndef SAEP_MPI_SHIPPING_H
#define SAEP_MPI_SHIPPING_H

#include "workers.h"

struct port {
    bool sending, receiving;
    int source;     /* while it is receiving */
    size_t ordered; /* the copies that were ever sent to it */
};

struct shipping {
    struct workers *workers; /* rank 0's */
    struct link *link;
    struct port *ports; /* per rank */
    int rank_count;
    struct shipment *shipments; /* oldest first */
};

enum whereabouts { DATA_ABSENT, DATA_WANTED, DATA_COMING, DATA_HELD };

enum whereabouts shipping_find(const struct shipping *shipping, uint64_t key, int rank);

/* Sees to it that the rank will hold the data of job `index`. */
saep_status shipping_order(struct shipping *shipping, const saep_jobs *jobs, size_t index, int rank,
                           saep_error *error);

/* Takes a HELD message. */
void shipping_arrived(struct shipping *shipping, struct message held);

/* Has every rank drop what these jobs no longer need. */
void shipping_forget(struct shipping *shipping, const saep_jobs *jobs);
void shipping_free(struct shipping *shipping);

/* To another rank, or to rank 0's own workers. */
void shipping_post(const struct shipping *shipping, struct message message);

#endif
