#include "io/bytes/stream.h"

#include "base/files.h"
#include "base/machine.h"
#include "base/memory.h"
#include "io/bytes/compression.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    STEP = 1 << 16,
    TRUSTED_BYTES = 32 << 20 /* no stream is checked before it has given this much */
};

struct stream {
    struct source source;
    struct stream *packed; /* what `source` decompresses or decodes, if it does */
    unsigned char *ahead;  /* peeked bytes, from `start` to `end` */
    size_t start, end, capacity;
    uint64_t pulled;
    size_t memory; /* the limit; 0 until it is needed */
    bool ended;
};

static size_t memory_limit(struct stream *stream) {
    if (!stream->memory)
        stream->memory = machine_memory();
    return stream->memory;
}

static saep_status check_expansion(struct stream *stream, saep_error *error) {
    if (!stream->packed || stream->pulled < TRUSTED_BYTES ||
        stream->pulled / BOMB_RATIO <= stream->packed->pulled)
        return SAEP_OK;
    const double fraction = stream_fraction(stream);
    const double whole = (double)stream->pulled / (fraction > 0 ? fraction : 1);
    if (whole < (double)memory_limit(stream) / 2)
        return SAEP_OK;
    return FAIL(error, SAEP_OVER_LIMIT,
                "it would decompress to about %zu MiB, too much for the memory limit of %zu MiB",
                (size_t)(whole / (1 << 20)), stream->memory >> 20);
}

static saep_status pull(struct stream *stream, unsigned char *bytes, size_t wanted, size_t *got,
                        saep_error *error) {
    for (*got = 0; *got < wanted && !stream->ended;) {
        size_t part = 0;
        TRY(stream->source.read(stream->source.state, bytes + *got,
                                MIN(wanted - *got, TRUSTED_BYTES), &part, error));
        stream->ended = !part;
        stream->pulled += part;
        *got += part;
        TRY(check_expansion(stream, error));
    }
    return SAEP_OK;
}

saep_status stream_peek(struct stream *stream, size_t wanted, const unsigned char **bytes,
                        size_t *got, saep_error *error) {
    if (stream->start && stream->end - stream->start < wanted) {
        memmove(stream->ahead, stream->ahead + stream->start, stream->end - stream->start);
        stream->end -= stream->start;
        stream->start = 0;
    }
    /* The room grows with what arrives, as `wanted` may be a header's claim. */
    while (stream->end - stream->start < wanted && !stream->ended) {
        const size_t step = MIN(wanted - stream->end, MAX(stream->end, STEP));
        if (!memory_reserve(&stream->ahead, &stream->capacity, stream->end + step, 1))
            return FAIL_MEMORY(error);
        size_t part;
        TRY(pull(stream, stream->ahead + stream->end, step, &part, error));
        stream->end += part;
    }
    *bytes = stream->ahead ? stream->ahead + stream->start : (const unsigned char *)"";
    *got = MIN(wanted, stream->end - stream->start);
    return SAEP_OK;
}

saep_status stream_read(struct stream *stream, void *bytes, size_t wanted, size_t *got,
                        saep_error *error) {
    const size_t ready = MIN(wanted, stream->end - stream->start);
    if (ready)
        memcpy(bytes, stream->ahead + stream->start, ready);
    stream->start += ready;
    *got = 0;
    if (ready < wanted)
        TRY(pull(stream, (unsigned char *)bytes + ready, wanted - ready, got, error));
    *got += ready;
    return SAEP_OK;
}

saep_status stream_read_exactly(struct stream *stream, void *bytes, size_t length,
                                saep_error *error) {
    size_t got;
    TRY(stream_read(stream, bytes, length, &got, error));
    return got == length ? SAEP_OK
                         : FAIL(error, SAEP_BAD_DATA,
                                "it is truncated: it ends after %llu bytes, before the data that "
                                "its header announces",
                                (unsigned long long)stream->pulled);
}

saep_status stream_read_more(struct stream *stream, struct buffer *contents, size_t wanted,
                             size_t *got, saep_error *error) {
    size_t step, part;
    *got = 0;
    do {
        step = MIN(wanted - *got, MAX(*got, STEP));
        if (contents->failed ||
            !memory_reserve(&contents->bytes, &contents->capacity, contents->length + step + 1, 1))
            return FAIL_MEMORY(error);
        TRY(stream_read(stream, contents->bytes + contents->length, step, &part, error));
        *got += part;
        contents->length += part;
        contents->bytes[contents->length] = '\0';
    } while (part == step && *got < wanted);
    return SAEP_OK;
}

saep_status stream_read_rest(struct stream *stream, struct buffer *contents, saep_error *error) {
    for (size_t got = STEP; got == STEP;) {
        if (contents->length > TRUSTED_BYTES && contents->length > memory_limit(stream) / 2)
            return FAIL(error, SAEP_OVER_LIMIT, "it is too large for the memory limit of %zu MiB",
                        stream->memory >> 20);
        TRY(stream_read_more(stream, contents, STEP, &got, error));
    }
    return SAEP_OK;
}

saep_status stream_skip_rest(struct stream *stream, saep_error *error) {
    unsigned char skipped[PACKED_STEP];
    for (size_t got = sizeof skipped; got == sizeof skipped;)
        TRY(stream_read(stream, skipped, sizeof skipped, &got, error));
    return SAEP_OK;
}

saep_status stream_check_end(struct stream *stream, size_t claimed, const char *what,
                             saep_error *error) {
    char byte = 0;
    size_t got = 0;
    TRY(stream_read(stream, &byte, 1, &got, error));
    if (got == 0)
        return SAEP_OK;
    return FAIL(error, SAEP_BAD_DATA,
                "the file goes on after the %zu %s that its header promises; fetch or write it "
                "again",
                claimed, what);
}

bool stream_is_compressed(const struct stream *stream) {
    return stream->packed;
}

double stream_fraction(const struct stream *stream) {
    while (stream->packed)
        stream = stream->packed;
    const double used = (double)(stream->pulled - (stream->end - stream->start));
    return stream->source.size ? MIN(used / (double)stream->source.size, 1) : -1;
}

void stream_close(struct stream *stream) {
    while (stream) {
        struct stream *packed = stream->packed;
        if (stream->source.close)
            stream->source.close(stream->source.state);
        free(stream->ahead);
        free(stream);
        stream = packed;
    }
}

/* Puts a new stream on top of `*stream`, which may be NULL. */
static saep_status push_source(struct source source, struct stream **stream, saep_error *error) {
    struct stream *top = NEW(struct stream, 1);
    if (!top) {
        if (source.close)
            source.close(source.state);
        return FAIL_MEMORY(error);
    }
    *top = (struct stream){.source = source, .packed = *stream};
    *stream = top;
    return SAEP_OK;
}

saep_status stream_filter(struct stream *stream, struct source filter, struct stream **inner,
                          saep_error *error) {
    *inner = memory_copy(stream, 1, sizeof *stream);
    if (!*inner) {
        filter.close(filter.state);
        return FAIL_MEMORY(error);
    }
    *stream = (struct stream){.source = filter, .packed = *inner};
    return SAEP_OK;
}

static saep_status stack_up(struct source source, struct stream **stream, saep_error *error) {
    TRY(push_source(source, stream, error));
    const unsigned char *head;
    size_t length;
    TRY(stream_peek(*stream, COMPRESSION_HEAD, &head, &length, error));
    const struct compression *compression = compression_recognise(head, length);
    if (!compression)
        return SAEP_OK;
    TRY(compression->open(*stream, &source, error));
    return push_source(source, stream, error);
}

saep_status stream_open_source(struct source source, struct stream **stream, saep_error *error) {
    *stream = NULL;
    const saep_status status = stack_up(source, stream, error);
    if (status != SAEP_OK) {
        stream_close(*stream);
        *stream = NULL;
    }
    return status;
}

struct memory_source {
    const unsigned char *bytes;
    size_t left;
};

static saep_status read_memory(void *state, void *bytes, size_t wanted, size_t *got,
                               saep_error *error) {
    (void)error;
    struct memory_source *memory = state;
    *got = MIN(wanted, memory->left);
    if (*got) {
        memcpy(bytes, memory->bytes, *got);
        memory->bytes += *got;
        memory->left -= *got;
    }
    return SAEP_OK;
}

saep_status stream_open_memory(const void *bytes, size_t length, struct stream **stream,
                               saep_error *error) {
    struct memory_source *memory = NEW(struct memory_source, 1);
    *stream = NULL;
    if (!memory)
        return FAIL_MEMORY(error);
    *memory = (struct memory_source){bytes, length};
    return stream_open_source((struct source){read_memory, free, memory, length}, stream, error);
}

static saep_status read_file(void *state, void *bytes, size_t wanted, size_t *got,
                             saep_error *error) {
    ssize_t length;
    do
        length = read(*(int *)state, bytes, wanted);
    while (length < 0 && errno == EINTR);
    *got = length < 0 ? 0 : (size_t)length;
    return length < 0 ? file_failure("read", "it", errno, error) : SAEP_OK;
}

static void close_file(void *state) {
    close(*(int *)state);
    free(state);
}

saep_status stream_open(const char *path, struct stream **stream, saep_error *error) {
    *stream = NULL;
    int *file = NEW(int, 1);
    if (!file)
        return FAIL_MEMORY(error);
    *file = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                   : open(path, O_RDONLY | O_CLOEXEC);
    if (*file < 0) {
        const saep_status status = file_failure("open", path, errno, error);
        free(file);
        return status;
    }
    struct stat facts;
    const bool sized = fstat(*file, &facts) == 0 && S_ISREG(facts.st_mode);
    const struct source source = {read_file, close_file, file, sized ? (uint64_t)facts.st_size : 0};
    const saep_status status = stream_open_source(source, stream, error);
    if (status != SAEP_OK)
        error_prefix(error, "%s", path);
    return status;
}
