#include "shipping.h"

#include <stdlib.h>

/* One key's rows, and where they are. */
struct shipment {
    struct shipment *next;
    uint64_t key;
    enum whereabouts at[]; /* per rank */
};

void shipping_post(const struct shipping *shipping, struct message message) {
    if (message.rank == 0)
        workers_accept(shipping->workers, message);
    else
        link_send(shipping->link, message);
}

static struct shipment *find(const struct shipping *shipping, uint64_t key) {
    struct shipment *shipment = shipping->shipments;
    while (shipment && shipment->key != key)
        shipment = shipment->next;
    return shipment;
}

enum whereabouts shipping_find(const struct shipping *shipping, uint64_t key, int rank) {
    const struct shipment *shipment = find(shipping, key);
    return shipment ? shipment->at[rank] : DATA_ABSENT;
}

/* Rank 0 is the last to be asked, since all jobs and results pass its link too. */
static void start_copies(struct shipping *shipping, struct shipment *shipment) {
    struct port *ports = shipping->ports;
    for (int to = 1, from = shipping->rank_count - 1; to < shipping->rank_count; to++) {
        if (shipment->at[to] != DATA_WANTED || ports[to].receiving)
            continue;
        while (from >= 0 && (shipment->at[from] != DATA_HELD || ports[from].sending))
            from--;
        if (from < 0)
            return;
        shipment->at[to] = DATA_COMING;
        ports[from].sending = ports[to].receiving = true;
        ports[to].source = from;
        ports[to].ordered++;
        shipping_post(shipping, (struct message){.kind = MESSAGE_PASS_ON,
                                                 .rank = from,
                                                 .key = shipment->key,
                                                 .index = (size_t)to});
    }
}

static saep_status add_shipment(struct shipping *shipping, const saep_jobs *jobs, size_t index,
                                saep_error *error) {
    shipping_forget(shipping, jobs);
    struct message data = {.kind = MESSAGE_DATA, .key = saep_jobs_data_key(jobs, index)};
    const saep_status status = saep_jobs_data(jobs, index, &data.bytes, &data.length, error);
    if (status != SAEP_OK)
        return status;
    shipping_post(shipping, data);
    struct shipment **last = &shipping->shipments;
    while (*last)
        last = &(*last)->next;
    *last = allocate(1, sizeof **last + (size_t)shipping->rank_count * sizeof(enum whereabouts));
    (*last)->key = data.key;
    (*last)->at[0] = DATA_HELD;
    return SAEP_OK;
}

saep_status shipping_order(struct shipping *shipping, const saep_jobs *jobs, size_t index, int rank,
                           saep_error *error) {
    const uint64_t key = saep_jobs_data_key(jobs, index);
    const saep_status status =
        find(shipping, key) ? SAEP_OK : add_shipment(shipping, jobs, index, error);
    struct shipment *shipment = find(shipping, key);
    if (shipment && shipment->at[rank] == DATA_ABSENT) {
        shipment->at[rank] = DATA_WANTED;
        start_copies(shipping, shipment);
    }
    return status;
}

void shipping_arrived(struct shipping *shipping, struct message held) {
    struct port *port = &shipping->ports[held.rank];
    port->receiving = shipping->ports[port->source].sending = false;
    for (struct shipment *shipment = shipping->shipments; shipment; shipment = shipment->next) {
        if (shipment->key == held.key)
            shipment->at[held.rank] = DATA_HELD;
        start_copies(shipping, shipment);
    }
}

/* A study moves on from one data set to the next, so ranks need hold only the current ones. */
void shipping_forget(struct shipping *shipping, const saep_jobs *jobs) {
    for (struct shipment **place = &shipping->shipments; *place;) {
        struct shipment *shipment = *place;
        if (saep_jobs_need_data(jobs, shipment->key)) {
            place = &shipment->next;
            continue;
        }
        for (int rank = 0; rank < shipping->rank_count; rank++)
            if (shipment->at[rank] == DATA_HELD)
                shipping_post(
                    shipping,
                    (struct message){.kind = MESSAGE_FORGET, .rank = rank, .key = shipment->key});
        *place = shipment->next;
        free(shipment);
    }
}

void shipping_free(struct shipping *shipping) {
    while (shipping->shipments) {
        struct shipment *shipment = shipping->shipments;
        shipping->shipments = shipment->next;
        free(shipment);
    }
    free(shipping->ports);
}
