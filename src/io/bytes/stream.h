/* Bytes from a file, standard input or memory. gzip, bzip2, xz, zstd and lz4 are undone on the
 * way, and a stream that would expand past the memory limit at a bomb's ratio is refused. */
#ifndef SAEP_IO_BYTES_STREAM_H
#define SAEP_IO_BYTES_STREAM_H

#include "base/buffer.h"

struct stream;

/* Where a stream's bytes come from. `read` gives 0 bytes only at the end. */
struct source {
    saep_status (*read)(void *state, void *bytes, size_t wanted, size_t *got, saep_error *error);
    void (*close)(void *state); /* optional */
    void *state;
    uint64_t size; /* in bytes; 0: unknown */
};

/* "-" is standard input. Only a failure to open names the path: callers prefix other messages. */
saep_status stream_open(const char *path, struct stream **stream, saep_error *error);

/* The bytes must outlive the stream. */
saep_status stream_open_memory(const void *bytes, size_t length, struct stream **stream,
                               saep_error *error);

/* The stream closes the source, also when this fails. */
saep_status stream_open_source(struct source source, struct stream **stream, saep_error *error);
void stream_close(struct stream *stream); /* takes NULL */

/* Makes the stream give the bytes of `filter`, which reads the former ones from `*inner`. The
 * stream closes the filter, also when this fails. */
saep_status stream_filter(struct stream *stream, struct source filter, struct stream **inner,
                          saep_error *error);

/* Shows the next bytes without consuming them, until the next call on the stream. `*got` is below
 * `wanted` only at the end. */
saep_status stream_peek(struct stream *stream, size_t wanted, const unsigned char **bytes,
                        size_t *got, saep_error *error);

/* `*got` is below `wanted` only at the end. */
saep_status stream_read(struct stream *stream, void *bytes, size_t wanted, size_t *got,
                        saep_error *error);

/* Fails if the stream ends first. */
saep_status stream_read_exactly(struct stream *stream, void *bytes, size_t length,
                                saep_error *error);

/* Appends up to `wanted` bytes; `*got` is below it only at the end. Memory grows with what arrives,
 * so `wanted` may be a header's claim. */
saep_status stream_read_more(struct stream *stream, struct buffer *contents, size_t wanted,
                             size_t *got, saep_error *error);

/* Appends all that is left; more than fits in memory is SAEP_OVER_LIMIT. */
saep_status stream_read_rest(struct stream *stream, struct buffer *contents, saep_error *error);

/* A compressed file's checksum counts only once its end is reached, as these two do. The second
 * refuses any byte after the `claimed` items, which are `what`. */
saep_status stream_skip_rest(struct stream *stream, saep_error *error);
saep_status stream_check_end(struct stream *stream, size_t claimed, const char *what,
                             saep_error *error);

bool stream_is_compressed(const struct stream *stream);

/* The share of the source consumed so far, or -1 where its size is unknown. */
double stream_fraction(const struct stream *stream);

#endif
