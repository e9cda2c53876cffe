#include "io/bytes/compression.h"

#include "base/memory.h"

#include <string.h>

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

static saep_status open_gzip(struct stream *packed, struct source *plain, saep_error *error) {
    struct gzip *gzip = NEW(struct gzip, 1);
    if (!gzip || inflateInit2(&gzip->inflater, MAX_WBITS + 16) != Z_OK) {
        free(gzip);
        return FAIL_MEMORY(error);
    }
    gzip->packed = packed;
    *plain = (struct source){read_gzip, close_gzip, gzip, 0};
    return SAEP_OK;
}

#include "io/bytes/feed.h"

static saep_status read_filter(void *state, void *bytes, size_t wanted, size_t *got,
                               saep_error *error) {
    const la_ssize_t length = archive_read_data(((struct feed *)state)->archive, bytes, wanted);
    *got = length < 0 ? 0 : (size_t)length;
    return length < 0 ? feed_refuse(state, "its compressed data", error) : SAEP_OK;
}

static void close_filter(void *state) {
    archive_read_free(((struct feed *)state)->archive);
    free(state);
}

/* Only the filters that libarchive was built with: for the others it would start a program. */
static bool enable_filters(struct archive *archive) {
    static const struct {
        const char *(*version)(void);
        int (*enable)(struct archive *archive);
    } filters[] = {{archive_liblzma_version, archive_read_support_filter_xz},
                   {archive_bzlib_version, archive_read_support_filter_bzip2},
                   {archive_libzstd_version, archive_read_support_filter_zstd},
                   {archive_liblz4_version, archive_read_support_filter_lz4}};
    for (size_t i = 0; i < COUNT_OF(filters); i++)
        if (filters[i].version() && filters[i].enable(archive) != ARCHIVE_OK)
            return false;
    return archive_read_support_format_raw(archive) == ARCHIVE_OK;
}

static saep_status start_filter(struct feed *feed, saep_error *error) {
    if (!feed->archive || !enable_filters(feed->archive))
        return FAIL_MEMORY(error);
    struct archive_entry *entry;
    if (feed_open(feed) != ARCHIVE_OK ||
        archive_read_next_header(feed->archive, &entry) != ARCHIVE_OK)
        return feed_refuse(feed, "its compressed data", error);
    return SAEP_OK;
}

static saep_status open_filter(struct stream *packed, struct source *plain, saep_error *error) {
    struct feed *feed = NEW(struct feed, 1);
    if (!feed)
        return FAIL_MEMORY(error);
    feed->stream = packed;
    feed->archive = archive_read_new();
    const saep_status status = start_filter(feed, error);
    if (status == SAEP_OK)
        *plain = (struct source){read_filter, close_filter, feed, 0};
    else
        close_filter(feed);
    return status;
}

const struct compression *compression_recognise(const unsigned char *head, size_t length) {
    static const struct compression formats[] = {
        {"\x1f\x8b\x08", 3, open_gzip},       {"\xfd\x37zXZ\0", 6, open_filter},
        {"\x28\xb5\x2f\xfd", 4, open_filter}, {"\x50\x2a\x4d\x18", 4, open_filter}, /* pzstd's */
        {"\x04\x22\x4d\x18", 4, open_filter}, {"BZh", 3, open_filter}};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (length >= formats[i].magic_length &&
            memcmp(head, formats[i].magic, formats[i].magic_length) == 0)
            return &formats[i];
    return NULL;
}
