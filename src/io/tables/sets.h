/* Finds out whether DATA is tables, and which files of a folder or an archive they are. */
#ifndef SAEP_IO_TABLES_SETS_H
#define SAEP_IO_TABLES_SETS_H

#include "io/bytes/packed.h"
#include "io/tables/reader.h"

struct table_set {
    const char *path;
    bool pictures; /* then it is for picture_set_read */
    bool folder;
    bool two_parts;     /* known once a part is open */
    char *members[2];   /* the first part and the test part; NULL, NULL: `path` is the table */
    struct buffer held; /* an archive that came through a pipe */

    /* The part that is open. */
    struct buffer name; /* for messages */
    struct packed *packed;
    struct stream *stream;
};

/* Messages name the path. Close the set after a failure too. */
saep_status table_set_find(const char *path, struct table_set *set, saep_error *error);
void table_set_close(struct table_set *set);

/* Opens the test part if that is asked for and there is one, else the first; each at most once.
 * Sets the reader's stream, which lasts until the next call. Messages name the file. */
saep_status table_set_open(struct table_set *set, bool test, struct table_reader *reader,
                           saep_error *error);

#endif
