/* Finds out which kind of data DATA is and, for tables, which files of it they are. */
#ifndef SAEP_IO_SOURCE_H
#define SAEP_IO_SOURCE_H

#include "io/bytes/collection.h"
#include "io/tables/reader.h"

struct data_source {
    const struct data_kind *kind;
    struct collection files; /* listed only as far as was needed */
    /* The first part and the test part; without the first, DATA itself is the table. */
    const struct collected *tables[2];
    bool two_parts;   /* known once a table is open */
    const char *name; /* of that table, for messages */
};

/* Messages name the path. Close the source after a failure too. */
saep_status source_open(const char *path, const struct read_settings *settings, struct run *run,
                        struct data_source *source, saep_error *error);
void source_close(struct data_source *source);

/* Opens the test part if the reader asks for it and there is one, else the first; each at most
 * once, and one at a time. Messages name the file. */
saep_status source_open_table(struct data_source *source, struct table_reader *reader,
                              saep_error *error);

#endif
