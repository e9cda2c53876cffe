/* libarchive reading from a stream. Only for builds that have libarchive. */
#ifndef SAEP_IO_BYTES_FEED_H
#define SAEP_IO_BYTES_FEED_H

#include "io/bytes/compression.h"

#include <archive.h>

struct feed {
    struct archive *archive;
    struct stream *stream;
    saep_error failure; /* of the stream */
    unsigned char input[PACKED_STEP];
};

/* Opens the archive on the stream, and gives libarchive's result. */
int feed_open(struct feed *feed);

/* After libarchive has failed: the cause, as "WHAT is truncated or corrupt" unless more is known.
 */
saep_status feed_refuse(const struct feed *feed, const char *what, saep_error *error);

#endif
