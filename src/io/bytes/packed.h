/* All use of libarchive: the members of a zip, tar or 7z archive, one after another, and the
 * compressions other than gzip. Nothing is unpacked to disk. */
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

/* Borrows the stream. Close the archive after a failure too. */
saep_status packed_open(struct stream *stream, struct packed **packed, saep_error *error);
void packed_close(struct packed *packed); /* takes NULL */

/* Passes over folders, and over what is unread of the member before. */
saep_status packed_next(struct packed *packed, struct packed_member *member, saep_error *error);

/* The present member's bytes. */
struct source packed_source(struct packed *packed);

/* From here on the stream gives what its bzip2, xz, zstd or lz4 data holds. */
saep_status stream_unpack(struct stream *stream, saep_error *error);

#endif
