/* The members of a zip, tar or 7z archive, compressed or not, one after another. Nothing is
 * unpacked to disk. Callers put the archive's path before the messages. */
#ifndef SAEP_IO_BYTES_PACKED_H
#define SAEP_IO_BYTES_PACKED_H

#include "io/bytes/stream.h"

struct packed;

struct packed_member {
    const char *name; /* valid until the next member; NULL: there are no more */
    uint64_t size;    /* as claimed; 0: unknown */
    bool link;        /* it has no bytes of its own */
};

/* By the first bytes, once decompressed. */
bool packed_recognises(const unsigned char *head, size_t length);

saep_status packed_open(const char *path, struct packed **packed, saep_error *error);
saep_status packed_open_memory(const void *bytes, size_t length, struct packed **packed,
                               saep_error *error); /* borrows the bytes */
void packed_close(struct packed *packed);          /* takes NULL */

/* Passes over folders, and over what is unread of the member before. */
saep_status packed_next(struct packed *packed, struct packed_member *member, saep_error *error);

/* The present member's bytes. */
struct source packed_source(struct packed *packed);

/* How many of the archive's own bytes have been used. */
uint64_t packed_position(const struct packed *packed);

#endif
