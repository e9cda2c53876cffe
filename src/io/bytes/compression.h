/* The compressed formats that a stream undoes. */
#ifndef SAEP_IO_BYTES_COMPRESSION_H
#define SAEP_IO_BYTES_COMPRESSION_H

#include "io/bytes/stream.h"

enum {
    COMPRESSION_HEAD = 10,
    PACKED_STEP = 1 << 14, /* small, so that the share consumed says how far a bomb would go */
    BOMB_RATIO = 100       /* tables and pictures shrink by 3 to 30 times */
};

struct compression {
    const char *magic;
    size_t magic_length;
    /* A source of the plain bytes. It borrows `packed`. */
    saep_status (*open)(struct stream *packed, struct source *plain, saep_error *error);
};

/* NULL for bytes that are not compressed. */
const struct compression *compression_recognise(const unsigned char *head, size_t length);

#endif
