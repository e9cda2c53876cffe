/* Messages of any length between ranks. Nothing here waits, because MPI waits by spinning on a
 * core that a job could use. Only the main thread calls these. */
#ifndef SAEP_MPI_LINK_H
#define SAEP_MPI_LINK_H

#include <saep.h>
#include <stdbool.h>

enum message_kind {
    MESSAGE_DATA,    /* keep these rows under `key` */
    MESSAGE_HELD,    /* to rank 0: they have arrived */
    MESSAGE_PASS_ON, /* send the rows of `key` to rank `index` */
    MESSAGE_FORGET,  /* no job needs `key` any more */
    MESSAGE_JOB,     /* run job `index` on the rows of `key`, once its whole group has come */
    MESSAGE_RESULT,  /* of job `index`; a group's last gives back the threads */
    MESSAGE_FAILURE, /* the bytes are a saep_error */
    /* These overtake the others. */
    MESSAGE_PING,
    MESSAGE_ALIVE,
    MESSAGE_STOP, /* once `index` DATA messages have come in all */
    MESSAGE_STOPPED
};

struct message {
    enum message_kind kind;
    int rank;    /* the other end */
    int threads; /* of the group */
    uint64_t key;
    size_t index, group_size, length;
    void *bytes;   /* from malloc; whoever holds the message frees them... */
    bool borrowed; /* ...unless the sender keeps them until they have arrived */
};

struct link {
    struct transfer *sending, *receiving; /* oldest first */
    double moved_at;                      /* when a message last left or came */
};

void link_send(struct link *link, struct message message);

/* Moves transfers along, and gives a message if one is whole. Each rank's come in order. */
bool link_receive(struct link *link, struct message *message);
bool link_busy(const struct link *link);

/* How long to sleep before looking again. With a core to spare, looking often costs nothing. */
double link_pause(const struct link *link, bool spare_core);

/* Zeroed memory. Without it a rank cannot even report, so a failure ends the run. */
void *allocate(size_t count, size_t size);

#endif
