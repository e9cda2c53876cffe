/* gzip goes through zlib, because libarchive does not verify its checksum. */
#include "base/memory.h"
#include "io/bytes/stream.h"

#include <zlib.h>

struct gzip {
    struct stream *packed;
    z_stream inflater;
    bool whole; /* between two members, or after the last */
    unsigned char input[PACKED_STEP];
};

static saep_status read_gzip(void *state, void *bytes, size_t wanted, size_t *got,
                             saep_error *error) {
    struct gzip *gzip = state;
    z_stream *inflater = &gzip->inflater;
    inflater->next_out = bytes;
    inflater->avail_out = (uInt)wanted;
    for (*got = 0; !*got; *got = wanted - inflater->avail_out) {
        if (!inflater->avail_in) {
            size_t length;
            TRY(stream_read(gzip->packed, gzip->input, sizeof gzip->input, &length, error));
            inflater->next_in = gzip->input;
            inflater->avail_in = (uInt)length;
        }
        /* As gzip does, take what follows the last member for padding. */
        if (gzip->whole && (!inflater->avail_in || *inflater->next_in != 0x1f))
            break;
        const int result = inflate(inflater, Z_NO_FLUSH);
        gzip->whole = result == Z_STREAM_END;
        if (gzip->whole)
            inflateReset(inflater);
        else if (result == Z_MEM_ERROR)
            return FAIL_MEMORY(error);
        else if (result != Z_OK)
            return FAIL(error, SAEP_BAD_DATA, "its gzip data is %s; copy or download it again",
                        result == Z_BUF_ERROR ? "truncated" : "corrupt");
    }
    return SAEP_OK;
}

static void close_gzip(void *state) {
    inflateEnd(&((struct gzip *)state)->inflater);
    free(state);
}

saep_status stream_gunzip(struct stream *stream, saep_error *error) {
    struct gzip *gzip = NEW(struct gzip, 1);
    if (!gzip || inflateInit2(&gzip->inflater, MAX_WBITS + 16) != Z_OK) {
        free(gzip);
        return FAIL_MEMORY(error);
    }
    return stream_filter(stream, (struct source){read_gzip, close_gzip, .state = gzip},
                         &gzip->packed, error);
}
