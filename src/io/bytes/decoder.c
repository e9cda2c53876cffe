/* Turns text in another encoding into UTF-8. */
#include "base/memory.h"
#include "io/bytes/stream.h"

#include <errno.h>
#include <iconv.h>

enum { STEP = 1 << 16 };

struct decoder {
    struct stream *stream;
    iconv_t converter;
    struct span unread, ready;
    bool stopped;
    char in[STEP], out[STEP];
};

static void convert(struct decoder *decoder) {
    struct span *unread = &decoder->unread;
    /* Without input, iconv gives up a letter that it held back for its accent. */
    char *in = unread->length ? (char *)unread->text : NULL, *out = decoder->out;
    size_t left = unread->length, room = STEP;
    (void)iconv(decoder->converter, &in, &left, &out, &room);
    span_skip(unread, unread->length - left);
    decoder->ready = (struct span){decoder->out, STEP - room};
}

/* Leaves nothing ready only at the end. */
static saep_status decode_more(struct decoder *decoder, saep_error *error) {
    for (size_t before = 1; before && !decoder->ready.length && !decoder->stopped;) {
        size_t got;
        memmove(decoder->in, decoder->unread.text, decoder->unread.length);
        TRY(stream_read(decoder->stream, decoder->in + decoder->unread.length,
                        STEP - decoder->unread.length, &got, error));
        before = decoder->unread.length + got;
        decoder->unread = (struct span){decoder->in, before};
        convert(decoder);
        decoder->stopped = before && decoder->unread.length == before && !decoder->ready.length;
        if (decoder->stopped)
            decoder->ready = span_of(UNDECODABLE);
    }
    return SAEP_OK;
}

static saep_status read_decoded(void *state, void *bytes, size_t wanted, size_t *got,
                                saep_error *error) {
    struct decoder *decoder = state;
    if (!decoder->ready.length)
        TRY(decode_more(decoder, error));
    *got = MIN(wanted, decoder->ready.length);
    memcpy(bytes, decoder->ready.text, *got);
    span_skip(&decoder->ready, *got);
    return SAEP_OK;
}

static void close_decoder(void *state) {
    iconv_close(((struct decoder *)state)->converter);
    free(state);
}

saep_status stream_decode(struct stream *stream, const char *encoding, saep_error *error) {
    struct decoder *decoder = NEW(struct decoder, 1);
    if (!decoder)
        return FAIL_MEMORY(error);
    decoder->unread.text = decoder->in;
    decoder->converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)decoder->converter == -1) {
        const bool unknown = errno != ENOMEM;
        free(decoder);
        return unknown ? FAIL(error, SAEP_BAD_USAGE,
                              "--encoding '%.*s' is not known; `iconv -l` lists the names",
                              SHOWN(encoding))
                       : FAIL_MEMORY(error);
    }
    const struct source source = {read_decoded, close_decoder, .state = decoder};
    return stream_filter(stream, source, &decoder->stream, error);
}
