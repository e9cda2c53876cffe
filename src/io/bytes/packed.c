#include "io/bytes/packed.h"

#include <string.h>

enum { TAR_BLOCK = 512, TAR_SIGNATURE_AT = 257 };

bool packed_recognises(const unsigned char *head, size_t length) {
    return (length >= 4 && memcmp(head, "PK\3\4", 4) == 0) ||
           (length >= 6 && memcmp(head, "7z\xbc\xaf\x27\x1c", 6) == 0) ||
           (length >= TAR_BLOCK && memcmp(head + TAR_SIGNATURE_AT, "ustar", 5) == 0);
}

#include "base/machine.h"
#include "base/memory.h"
#include "io/bytes/feed.h"

#include <archive_entry.h>
#include <errno.h>
#include <locale.h>
#include <sys/stat.h>

enum { READ_BYTES = 1 << 16 };

struct packed {
    struct feed feed; /* with a stream only if the archive is compressed */
    locale_t utf8;   /* libarchive gives names in the locale's encoding; 0 if it is not installed */
    double bytes;    /* of the archive itself */
    double expanded; /* the members so far, with their headers */
    double limit;
    uint64_t size, given; /* of the present member */
    bool size_binds;
};

static saep_status archive_failure(const struct packed *packed, saep_error *error) {
    return feed_refuse(&packed->feed, "the archive", error);
}

/* libarchive's own gzip filter ignores the checksum, and a tar file has none for its members, so a
 * stream decompresses. An archive that is not compressed goes without, so that libarchive can seek.
 */
static saep_status start_archive(struct packed *packed, const char *path, const void *bytes,
                                 size_t length, saep_error *error) {
    struct feed *feed = &packed->feed;
    TRY(path ? stream_open(path, &feed->stream, error)
             : stream_open_memory(bytes, length, &feed->stream, error));
    if (!stream_is_compressed(feed->stream)) {
        stream_close(feed->stream);
        feed->stream = NULL;
    }
    errno = 0;
    packed->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (!packed->utf8 && errno == ENOMEM)
        return FAIL_MEMORY(error);
    feed->archive = archive_read_new();
    if (!feed->archive || archive_read_support_format_tar(feed->archive) != ARCHIVE_OK ||
        archive_read_support_format_zip(feed->archive) != ARCHIVE_OK ||
        archive_read_support_format_7zip(feed->archive) != ARCHIVE_OK)
        return FAIL_MEMORY(error);
    const int result = feed->stream ? feed_open(feed)
                       : path       ? archive_read_open_filename(feed->archive, path, READ_BYTES)
                                    : archive_read_open_memory(feed->archive, bytes, length);
    return result == ARCHIVE_OK ? SAEP_OK : archive_failure(packed, error);
}

static saep_status open_either(const char *path, const void *bytes, size_t length,
                               struct packed **packed, saep_error *error) {
    struct packed *opened = NEW(struct packed, 1);
    *packed = NULL;
    if (!opened)
        return FAIL_MEMORY(error);
    struct stat about;
    opened->bytes = path && stat(path, &about) == 0 ? (double)about.st_size : (double)length;
    opened->limit = (double)machine_memory() / 4 + BOMB_RATIO * opened->bytes;
    const saep_status status = start_archive(opened, path, bytes, length, error);
    if (status == SAEP_OK)
        *packed = opened;
    else
        packed_close(opened);
    return status;
}

saep_status packed_open(const char *path, struct packed **packed, saep_error *error) {
    return open_either(path, NULL, 0, packed, error);
}

saep_status packed_open_memory(const void *bytes, size_t length, struct packed **packed,
                               saep_error *error) {
    return open_either(NULL, bytes, length, packed, error);
}

void packed_close(struct packed *packed) {
    if (!packed)
        return;
    archive_read_free(packed->feed.archive);
    stream_close(packed->feed.stream);
    if (packed->utf8)
        freelocale(packed->utf8);
    free(packed);
}

uint64_t packed_position(const struct packed *packed) {
    if (packed->feed.stream)
        return (uint64_t)(MAX(stream_fraction(packed->feed.stream), 0) * packed->bytes);
    const la_int64_t position = archive_filter_bytes(packed->feed.archive, -1);
    return (uint64_t)MAX(position, 0);
}

static saep_status expand(struct packed *packed, double bytes, saep_error *error) {
    packed->expanded += bytes;
    if (packed->expanded <= packed->limit)
        return SAEP_OK;
    return FAIL(error, SAEP_OVER_LIMIT,
                "the archive expands to over %.0f MB, past the memory limit; unpack it and give "
                "the folder",
                packed->expanded / 1e6);
}

/* A header's warnings are about its name's encoding or its attributes, never its bytes. */
static saep_status next_file(struct packed *packed, struct packed_member *member,
                             saep_error *error) {
    struct archive_entry *entry = NULL;
    do {
        const int result = archive_read_next_header(packed->feed.archive, &entry);
        if (result == ARCHIVE_EOF)
            return packed->feed.stream ? stream_skip_rest(packed->feed.stream, error) : SAEP_OK;
        if (result != ARCHIVE_OK && result != ARCHIVE_WARN)
            return archive_failure(packed, error);
        packed->size = (uint64_t)MAX(archive_entry_size(entry), 0);
        TRY(expand(packed, TAR_BLOCK + (double)packed->size, error));
    } while (archive_entry_filetype(entry) == AE_IFDIR);
    if (archive_entry_is_data_encrypted(entry))
        return FAIL(error, SAEP_BAD_DATA,
                    "the archive is encrypted; unpack it and give the folder");
    packed->given = 0;
    /* Some programs write only the low 32 bits of a large member's size. */
    packed->size_binds = archive_entry_size_is_set(entry) && BOMB_RATIO * packed->bytes < 0x1p32;
    member->name = archive_entry_pathname(entry);
    member->size = packed->size;
    member->link = archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry);
    return member->name ? SAEP_OK
                        : FAIL(error, SAEP_BAD_DATA,
                               "a name in the archive is in an unknown encoding; unpack it and "
                               "give the folder");
}

saep_status packed_next(struct packed *packed, struct packed_member *member, saep_error *error) {
    *member = (struct packed_member){0};
    locale_t callers = uselocale(packed->utf8);
    const saep_status status = next_file(packed, member, error);
    uselocale(callers);
    return status;
}

/* Here a warning, such as a wrong checksum, does concern the bytes. libarchive compares a member
 * with its claimed size only at its end, which a bomb may put off for long. */
static saep_status read_member(void *state, void *bytes, size_t wanted, size_t *got,
                               saep_error *error) {
    struct packed *packed = state;
    const la_ssize_t length = archive_read_data(packed->feed.archive, bytes, wanted);
    *got = (size_t)MAX(length, 0);
    if (length < 0)
        return archive_failure(packed, error);
    packed->given += *got;
    if (packed->given <= packed->size)
        return SAEP_OK;
    if (!packed->size_binds)
        return expand(packed, (double)*got, error);
    return FAIL(error, SAEP_BAD_DATA,
                "the archive is corrupt: a member goes on after the %llu bytes that its header "
                "promises",
                (unsigned long long)packed->size);
}

struct source packed_source(struct packed *packed) {
    return (struct source){.read = read_member, .state = packed, .size = packed->size};
}
