#include "base/status.h"

#include "io/bytes/feed.h"

#include <errno.h>

static la_ssize_t read_stream(struct archive *archive, void *state, const void **bytes) {
    (void)archive;
    struct feed *feed = state;
    size_t length;
    *bytes = feed->input;
    if (stream_read(feed->stream, feed->input, PACKED_STEP, &length, &feed->failure) != SAEP_OK)
        return ARCHIVE_FATAL;
    return (la_ssize_t)length;
}

int feed_open(struct feed *feed) {
    return archive_read_open(feed->archive, feed, NULL, read_stream, NULL);
}

saep_status feed_refuse(const struct feed *feed, const char *what, saep_error *error) {
    if (feed->failure.status != SAEP_OK)
        return FAIL(error, feed->failure.status, "%s", feed->failure.message);
    if (archive_errno(feed->archive) == ENOMEM)
        return FAIL_MEMORY(error);
    const char *cause = archive_error_string(feed->archive);
    return FAIL(error, SAEP_BAD_DATA, "%s is truncated or corrupt (%s); copy or download it again",
                what, cause ? cause : "no more is known");
}
